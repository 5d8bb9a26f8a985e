package evidence

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"actiond/internal/core/check"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/observe"
	"actiond/internal/sys/proc"
	"actiond/internal/testing/testkit"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	m.Run()
}

// rig is a repository whose working tree is also the workspace. Its home is outside the tree.
type rig struct {
	t          *testing.T
	root, home string
	repo       *git.Repo
	procs      proc.Pool
}

func newRig(t *testing.T, furnishing string) *rig {
	r := &rig{t: t, root: disk.Resolved(t.TempDir()), home: disk.Resolved(t.TempDir())}
	t.Cleanup(r.procs.Close)
	r.sh("git init -q && touch .keep; " + furnishing)
	var err error
	r.repo, err = git.NewLibrary(t.TempDir()).Find(t.Context(), r.root, r.env())
	must(t, err)
	return r
}

func (r *rig) env() environ.Env {
	return environ.Env{"PATH": "/usr/bin:/bin", "HOME": r.home, "GIT_CONFIG_NOSYSTEM": "1"}
}

func (r *rig) sh(script string) {
	command := exec.Command("/bin/sh", "-ec", script)
	command.Dir, command.Env = r.root, r.env().List()
	if out, err := command.CombinedOutput(); err != nil {
		r.t.Fatalf("%s: %v: %s", script, err, out)
	}
}

func (r *rig) site() Site {
	snapshot, err := r.repo.Snapshot(r.t.Context())
	must(r.t, err)
	return Site{Tree: NewTree(r.t.Context(), r.repo, snapshot), Root: r.root, Ready: time.Now()}
}

func (r *rig) observe(site Site, script string) (*observe.Scope, string) {
	var out bytes.Buffer
	observer := observe.New(site.Options())
	_, err := r.procs.Run(r.t.Context(), proc.Command{
		Argv: []string{"/bin/sh", "-c", script}, Dir: r.root, Env: r.env().List(), Stdout: &out, Observer: observer,
	})
	must(r.t, err)
	if !observer.Saw() && os.Getenv("ACTIOND_TEST_NO_SKIP") == "" {
		r.t.Skip("this system allows no observer")
	}
	return observer.Whole(), out.String()
}

// record runs a script, and then removes what that has added.
func (r *rig) record(site Site, script string) (*Record, string) {
	whole, out := r.observe(site, script)
	record, _ := site.Record(whole, nil, check.Retained{})
	record.Facts = Sorted(record.Facts)
	site.Undo(whole)
	return record, out
}

func TestARecordSaysWhatHasChanged(t *testing.T) {
	for _, c := range []struct{ script, edit, want string }{
		{"cat file", "echo 2 > dir/file; touch new", ""},
		{"cat file", "echo 2 > file", "file changed"},
		{"test -r file", "echo 2 > file", ""},
		{"test -r file", "chmod +x file", "file changed"},
		{"cat new", "touch new", "new was added"},
		{"echo dir/*", "echo 2 > dir/file", ""},
		{"echo dir/*", "touch dir/new", "the folder dir has other entries"},
		{"echo > dir/new", "rm -r dir", "dir changed"},
		{"cat .git/index", "touch new", "it asks git about all files, and one has changed"},
		{"cat ~/dir/file", "echo 22 > ~/dir/file", "~/dir/file changed"},
		{"cat ~/new", "touch ~/new", "~/new was added"},
		{"echo ~/dir/*", "touch ~/dir/new", "the folder ~/dir has other entries"},
		{"echo >> ~/dir/file", "echo 22 > ~/dir/file", ""},
		{"echo > ~/dir/new", "rm -r ~/dir", "~/dir changed"},
		{"cat ~/dir/file; echo >> ~/dir/file", "touch new", ""},
		{"cat ~/dir/file; echo >> ~/dir/file", "echo >> ~/dir/file", "~/dir/file changed"},
		{`own=$(mktemp -dp ~); echo > $own/a; cat $own/a; rm -r $own`, "touch new", ""},
	} {
		r := newRig(t, "mkdir dir ~/dir; echo 1 | tee file dir/file ~/dir/file")
		record, _ := r.record(r.site(), c.script)
		r.sh(c.edit)
		if got := strings.ReplaceAll(record.Blind+record.Broken(r.site().Tree), r.home, "~"); got != c.want {
			t.Errorf("%q, then %q: got %q, want %q", c.script, c.edit, got, c.want)
		}
	}
}

func TestAFileThatIsNotTheTreesMustComeFromANeedASetUpOrACache(t *testing.T) {
	r := newRig(t, "touch source")
	site := r.site()
	making, _ := r.observe(site, "mkdir out; cp source out/made")
	need, _ := site.Record(making, nil, check.Retained{})
	using, _ := r.observe(site, "cat out/made")
	out := []string{filepath.Join(r.root, "out")}

	if stray, _ := site.Record(using, nil, check.Retained{}); !strings.Contains(stray.Blind, "it reads out/made") {
		t.Errorf("without a need: %q", stray.Blind)
	}
	cached, usesCaches := site.Record(using, nil, check.Retained{Caches: []string{"/out/*"}})
	if cached.Blind != "" || !usesCaches {
		t.Errorf("from a cache: %q, %t", cached.Blind, usesCaches)
	}
	if beside, _ := site.Record(using, nil, check.Retained{Caches: []string{"/out/*/deps/"}}); beside.Blind == "" {
		t.Error("a file beside a cache is taken for a part of it")
	}
	heir, _ := site.Record(using, []*Record{need}, check.Retained{})
	heir.Facts = Sorted(heir.Facts)
	site.Installed, site.Ready = out, time.Now()
	installed, _ := r.record(site, "cat out/made out/missing")

	r.sh("rm -r out; echo 2 > source")
	edited := r.site().Tree
	if got := heir.Blind + heir.Broken(edited); got != "source changed" {
		t.Errorf("from a need: %q", got)
	}
	if got := installed.Blind + installed.Broken(edited); got != "" {
		t.Errorf("from a set-up: %q", got)
	}
	r.sh("mkdir out; touch out/missing")
	if got := installed.Broken(r.site().Tree); got != "out was added" {
		t.Errorf("from a set-up, and then from the tree: %q", got)
	}
}

func TestAPartThatLeavesAFileChangedIsUnsteady(t *testing.T) {
	for script, want := range map[string]string{
		"cat file": "", "echo > new; rm new": "", "echo > new": "new", "cat file; echo >> file": "file",
	} {
		r := newRig(t, "echo 1 > file")
		site := r.site()
		scope, _ := r.observe(site, script)
		if _, unsteady := site.Workspace(r.repo.HoldsBlob).Facts(scope.Touches); unsteady != want {
			t.Errorf("%s: got %q, want %q", script, unsteady, want)
		}
	}
}

// entry is a file of a made-up tree.
type entry struct{ Path, Kind, Text string }

// plant makes the working tree hold those entries that do not get in the way of earlier ones.
func (r *rig) plant(entries []entry) {
	for _, name := range []string{"a", "b", "c"} {
		must(r.t, os.RemoveAll(filepath.Join(r.root, name)))
	}
	taken := map[string]bool{}
	for _, e := range entries {
		path, folder := filepath.Join(r.root, e.Path), filepath.Dir(e.Path)
		if taken[folder] || disk.LinkStampOf(path).Exists() {
			continue
		}
		taken[e.Path] = true
		must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
		if e.Kind == "link" {
			target, _ := filepath.Rel(folder, e.Text)
			must(r.t, os.Symlink(target, path))
		} else {
			must(r.t, os.WriteFile(path, []byte(e.Text), map[string]os.FileMode{"file": 0o644, "program": 0o755}[e.Kind]))
		}
	}
}

func TestARecordHoldsOnlyWhereTheCommandWouldDoTheSame(t *testing.T) {
	r := newRig(t, "")
	paths := rapid.SampledFrom(strings.Fields("a b c a/a a/b b/a b/b"))
	entries := rapid.Custom(func(t *rapid.T) entry {
		kind := rapid.SampledFrom([]string{"file", "file", "program", "link"}).Draw(t, "kind")
		return entry{paths.Draw(t, "path"), kind, paths.Draw(t, "text")}
	})
	steps := rapid.Custom(func(t *rapid.T) string {
		return strings.ReplaceAll(rapid.SampledFrom([]string{
			"read line < P; echo $line", "test -e P", "test -d P", "test -x P", "test -L P", "echo P/*", "echo */a",
			"readlink P", "(cd P/. && echo *)", "read line < P/../a; echo $line", "(echo > P/new)",
		}).Draw(t, "step"), "P", "$p") + "; echo $?"
	})
	held := 0
	testkit.Property(t, func(t *rapid.T) {
		var script string
		for _, step := range rapid.SliceOfN(steps, 1, 3).Draw(t, "steps") {
			script += "p=" + paths.Draw(t, "path") + "; " + step + "\n"
		}
		before := rapid.SliceOfN(entries, 1, 6).Draw(t, "tree")
		r.plant(before)
		site := r.site()
		whole, then := r.observe(site, script)
		record, _ := site.Record(whole, nil, check.Retained{})
		record.Facts = Sorted(record.Facts)
		site.Undo(whole)
		partFacts, _ := site.Workspace(r.repo.HoldsBlob).Facts(whole.Touches)

		dropped := rapid.IntRange(0, len(before)).Draw(t, "dropped")
		r.plant(slices.Concat(rapid.SliceOfN(entries, 0, 1).Draw(t, "added"),
			before[:dropped], before[min(dropped+1, len(before)):]))
		site = r.site()
		_, partIsBroken := Broken(partFacts, site.Workspace(r.repo.HoldsBlob))
		holds := record.Blind == "" && record.Broken(site.Tree) == ""
		if holds {
			held++
		}
		if _, now := r.observe(site, script); now != then && (holds || !partIsBroken) {
			t.Fatalf("the record holds (%t) or a part's facts do (%t), but %q became %q", holds, !partIsBroken, then, now)
		}
	})
	if held == 0 {
		t.Error("no record ever held")
	}
}
