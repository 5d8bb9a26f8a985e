package git

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"actiond/internal/sys/environ"
)

// The oracle is git itself: `add -A` on a copy of the index.
func TestASnapshotIsWhatCommittingEverythingWouldStore(t *testing.T) {
	dir, scratch := t.TempDir(), t.TempDir()
	env := environ.Env{"PATH": os.Getenv("PATH"), "HOME": scratch, "GIT_CONFIG_NOSYSTEM": "1", "EMAIL": "test@example.com", "GIT_AUTHOR_NAME": "Test", "GIT_COMMITTER_NAME": "Test"}
	sh := func(script string, args ...string) string {
		cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
		cmd.Dir, cmd.Env = dir, env.List()
		out, _ := cmd.Output() // many random steps do not apply
		return strings.TrimSpace(string(out))
	}
	sh("git init -q; echo '*.tmp' > .gitignore; git add .gitignore; git config core.safecrlf false")
	sh(`printf 'line\r\n' > large; truncate -s 3M large`) // large enough for its object to be reused
	steps := []string{
		`mkdir -p "$(dirname "$1")"; echo "$2" > "$1"`, `mkdir -p "$(dirname "$1")"; echo "$2" > "$1"`, `rm -rf "$1"`, `test -f "$1" && chmod +x "$1"`,
		`rm -rf "$1"; ln -s "$2" "$1"`, `git add -f -- "$1"`, `git add -N -- "$1"`, `git rm -rq --cached -- "$1"`, `git commit -qm work`,
		`if [ "$2" = one ]; then echo "large text" > .gitattributes; else rm .gitattributes; fi`,
	}
	paths := []string{"a", "a/b", "a/b/c", "a.b", "sp ace", "new\nline", "é/ü", "x.tmp", "d/x.tmp", `q"uote`}
	library, random := NewLibrary(scratch+"/library"), rand.New(rand.NewPCG(3, 4))
	var history []string
	for range 150 {
		step, path := steps[random.IntN(len(steps))], paths[random.IntN(len(paths))]
		history = append(history, step+" with "+path)
		sh(step, path, []string{"one", "two"}[random.IntN(2)])
		repo, err := library.Find(t.Context(), dir, env)
		if err != nil {
			t.Fatal(err)
		}
		snapshot, err := repo.Snapshot(t.Context())
		if err != nil {
			t.Fatalf("%v after %q", err, history)
		}
		tree, err := repo.Tree(t.Context(), snapshot.Tree)
		repo.Close()
		want := sh(`cp -p .git/index "$HOME/index"; export GIT_INDEX_FILE="$HOME/index"; git add -A && git write-tree`)
		if err != nil || snapshot.Tree != want {
			t.Fatalf("got %s, %v; want %s after %q", snapshot.Tree, err, want, history)
		}
		if len(tree.Files) > 0 {
			gone := tree.Files[random.IntN(len(tree.Files))].Path
			less, err := repo.Without(t.Context(), snapshot, []string{gone})
			want := sh(`export GIT_INDEX_FILE="$HOME/index"; git update-index --force-remove -- "$1" && git write-tree`, gone)
			if repo.Close(); err != nil || less.Tree != want || less.View.Of != want {
				t.Fatalf("without %q: got %+v, %v; want %s", gone, less, err, want)
			}
		}
		for _, name := range Records(sh("git ls-tree -rz --name-only " + want)) {
			if !tree.Has(name) {
				t.Fatalf("%q is not in %v", name, tree.Files)
			}
		}
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("# branch.oid abc\x001 .M N... 100644 100644 100644 a b some path\x00? new/\x00")
	f.Add("100644 name\x0001234567890123456789")
	f.Add("h 100644 abc 0\tsome path\x00  ctime: 1:2\n  size: 3\tflags: 0\nH 160000 abc 0\tlib\x00  size: 0\tflags: 0\n")
	f.Fuzz(func(t *testing.T, input string) {
		listed, err := parseStatus(input)
		state := sortOut(listed)
		if err == nil && len(state.edited)+len(state.deleted)+len(state.links) > len(state.records) {
			t.Fatalf("more paths than records: %+v", state)
		}
		if entries, err := parseIndex(input); err == nil && len(entries) > strings.Count(input, "\t") {
			t.Fatalf("more entries than paths: %+v", entries)
		}
		if parsed, err := parseFolder([]byte(input), 20); err == nil {
			for _, entry := range parsed {
				if entry.Path == ".." || strings.Contains(entry.Path, "/") {
					t.Fatalf("%q leaves its folder", entry.Path)
				}
			}
		}
		if subject := parseCommit("id", input).Subject; strings.Contains(subject, "\n") {
			t.Fatalf("subject %q", subject)
		}
	})
}
