package workspace

import (
	"io/fs"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// contents returns the bytes of each file at the top of dir, after an "x" if it can be run.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	names, _ := fs.Glob(os.DirFS(dir), "*")
	for _, name := range without(names, []string{".git"}) {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		found[name] = map[bool]string{true: "x", false: "-"}[disk.StampOf(filepath.Join(dir, name)).IsProgram()] + string(content)
	}
	return found
}

// The oracles are the working tree itself and, for a commit, git's own checkout of it.
func TestAWorkspaceHasTheUsersBytesWhateverGitConverts(t *testing.T) {
	source, scratch := t.TempDir(), t.TempDir()
	env := environ.Env{"PATH": os.Getenv("PATH"), "HOME": scratch, "GIT_CONFIG_NOSYSTEM": "1"}
	sh := func(script string, args ...string) {
		cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
		cmd.Dir, cmd.Env = source, env.List()
		_ = cmd.Run() // many random steps do not apply
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sh(`git init -q; git config user.name Test; git config user.email test@example.com; git config core.safecrlf false
		git config filter.lossy.clean 'sed s/one/two/'; git config filter.rot.clean 'tr a-z n-za-m'
		git config filter.rot.smudge 'test -e "$(git rev-parse --git-common-dir)/key" && tr a-z n-za-m'; touch .git/key
		git commit -q --allow-empty -m start`)
	random := rand.New(rand.NewPCG(7, 8))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	step := func() []string {
		name, write := pick("a", "b", `c "c`), `printf "$2" > "$1"`
		text := pick(`one\n`, `two\n`, `one\r\n`, `two\r\n`, `one\r\ntwo\n`, `one\ntwo\r\n`, `$Id$ one\n`, `\351\n`)
		rule := pick("text", "text=auto", "-text", "text eol=crlf", "eol=lf", "ident", "filter=lossy", "filter=rot",
			"working-tree-encoding=ISO-8859-1")
		steps := [][]string{
			{write, name, text}, {write, name, text}, {write, name, text}, {`rm "$1"`, name}, {`chmod "$2" "$1"`, name, pick("+x", "-x")},
			{`git add -A; git commit -qm work`}, {`git add -A; git commit -qm work`}, {`rm "$1"; git checkout -- "$1"`, name},
			{`echo "$2" > "$1"`, pick(".gitattributes", ".gitattributes", ".git/info/attributes"), pick("a ", "[abc]* ") + rule},
			{`git config $1 core.autocrlf $2`, pick("--local", "--global"), pick("true", "input", "false")},
			{`git config $1`, pick("core.eol crlf", "core.eol lf", "core.fileMode false", "core.fileMode true", "core.ignoreStat true")},
			{`git update-index $1 -- "$2"`, pick("--assume-unchanged", "--no-assume-unchanged"), name},
		}
		return steps[random.IntN(len(steps))]
	}
	library, pool := git.NewLibrary(scratch), NewPool(slog.New(slog.DiscardHandler))
	defer pool.Close()
	var history [][]string
	expect := func(repo *git.Repo, snapshot git.Snapshot, want map[string]string) {
		t.Helper()
		workspace, err := pool.Acquire(t.Context(), repo, Ordinary, 1)
		must(err)
		defer pool.Release(workspace, nil)
		must(workspace.Sync(t.Context(), snapshot, check.Retained{}))
		if got := contents(t, workspace.Root); !maps.Equal(got, want) {
			t.Fatalf("got %q, want %q after %q", got, want, history)
		}
		if changed, err := workspace.Changed(t.Context()); err != nil || len(changed) > 0 {
			t.Fatalf("changed %v, %v after %q", changed, err, history)
		}
	}
	var last git.Snapshot
	var lastFiles map[string]string
	for round := range 80 {
		for range 2 {
			next := step()
			history = append(history, next)
			sh(next[0], next[1:]...)
		}
		if round%7 == 0 {
			library = git.NewLibrary(scratch) // as after a restart
		}
		repo, err := library.Find(t.Context(), source, env)
		must(err)
		want := contents(t, source)
		if round > 0 {
			changed, err := repo.ChangedSince(t.Context(), last)
			if must(err); !slices.Equal(changed, differing(lastFiles, want)) {
				t.Fatalf("changed since: %q, from %q to %q, after %q", changed, lastFiles, want, history)
			}
		}
		snapshot, err := repo.Snapshot(t.Context())
		must(err)
		expect(repo, snapshot, want)
		if round > 0 && (snapshot.Files() == last.Files()) != maps.Equal(want, lastFiles) {
			t.Fatalf("the keys of %q and %q are %s and %s", lastFiles, want, last.Files(), snapshot.Files())
		}
		if last, lastFiles = snapshot, want; round%4 == 0 {
			fresh := filepath.Join(scratch, "fresh")
			sh(`git worktree add -q --detach "$1" HEAD`, fresh)
			commit, err := repo.Resolve(t.Context(), "HEAD")
			must(err)
			expect(repo, commit, contents(t, fresh))
			sh(`rm -rf "$1"; git worktree prune`, fresh)
		}
		repo.Close()
	}
}

func differing(a, b map[string]string) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(names, strings.Compare)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return a[name] == b[name] })
}
