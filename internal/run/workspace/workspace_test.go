package workspace

import (
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

func TestAReusedWorkspaceAlwaysEqualsTheWorkingTree(t *testing.T) {
	for _, padding := range []int{1, largeTree} {
		t.Run(strconv.Itoa(padding), func(t *testing.T) { followRandomEdits(t, padding) })
	}
}

func followRandomEdits(t *testing.T, padding int) {
	source, scratch := t.TempDir(), t.TempDir()
	env := environ.Env{"PATH": os.Getenv("PATH"), "HOME": scratch, "GIT_CONFIG_NOSYSTEM": "1"}
	sh := func(dir, script string, args ...string) string {
		cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
		cmd.Dir, cmd.Env = dir, env.List()
		out, _ := cmd.Output() // many random steps do not apply
		return string(out)
	}
	const describe = `find . -name .git -prune -o -name padding -prune -o -print | sort | while read -r f; do
		if [ -L "$f" ]; then echo "$f -> $(readlink "$f")"; elif [ -f "$f" ]; then echo "$f $(cat "$f") $(test -x "$f"; echo $?)"; else echo "$f/"; fi; done`
	random := rand.New(rand.NewPCG(5, 6))
	disturb := func(dir string) {
		steps := []string{`mkdir -p "$(dirname "$1")"; echo "$2" > "$1"`, `rm -rf "$1"`, `test -f "$1" && chmod +x "$1"`, `rm -rf "$1"; ln -s "$2" "$1"`}
		paths := []string{"a", "a/b", "a/b/c", "a.b", "a0", "d/e f", "d/é"}
		sh(dir, steps[max(0, random.IntN(len(steps)+2)-2)], paths[random.IntN(len(paths))], []string{"one", "two"}[random.IntN(2)])
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sh(source, `git init -q; mkdir padding; cd padding; touch $(seq "$1"); git add .`, strconv.Itoa(padding))
	repo, err := git.NewLibrary(scratch).Find(t.Context(), source, env)
	must(err)
	pool := NewPool(slog.New(slog.DiscardHandler))
	defer pool.Close()
	for round := range 60 {
		disturb(source)
		disturb(source)
		sh(source, "find . -name .git -prune -o -type d -empty -print | xargs -r rmdir -p") // git stores no empty folder
		snapshot, err := repo.Snapshot(t.Context())
		must(err)
		workspace, err := pool.Acquire(t.Context(), repo, Ordinary, 1)
		must(err)
		must(workspace.Sync(t.Context(), snapshot, check.Retained{}))
		want := sh(source, describe)
		if got := sh(workspace.Root, describe); got != want {
			t.Fatalf("round %d: got\n%s\nwant\n%s", round, got, want)
		}
		if changed, err := workspace.Changed(t.Context()); err != nil || len(changed) > 0 {
			t.Fatalf("round %d: changed %v, %v", round, changed, err)
		}
		if round%3 == 0 {
			disturb(workspace.Root) // as a check might
		}
		pool.Release(workspace, nil)
	}
}
