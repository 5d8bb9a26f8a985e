package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"

	"actiond/internal/sys/disk"
)

// needsGood passes only where the file "source" says "good".
func needsGood(source string) files {
	return config("checks: {test: grep -qx good source}").and(files{"source": source + "\n"})
}

// fingerprint covers the names, modes and content of everything under the shell's folder.
func (s shell) fingerprint() string {
	s.t.Helper()
	hash := sha256.New()
	must(s.t, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		fmt.Fprintln(hash, path, disk.LinkStampOf(path).Mode, s.read(path))
		return err
	}))
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// workspaces returns the checkouts that the machine's runs have used.
func (s shell) workspaces() []string {
	s.t.Helper()
	roots, err := filepath.Glob(s.home().Path("workspaces", "*", "*", "tree", "*"))
	must(s.t, err)
	return roots
}

func TestCheckingNeverTouchesTheUsersRepository(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("formatter")
	r := m.repo("app", config("checks: {format: 'echo formatted > source; git add -A; git stash; git tag oops; %s'}", gate.command()).and(files{"source": "1\n"}))
	r.git("config", "core.splitIndex", "true")
	r.write(files{"source": "staged\n"})
	r.git("add", "source")
	r.write(files{"source": "half staged\n", "untracked": "x", ".git/hooks/post-index-change": "#!/bin/sh\ntouch " + r.path("hook-ran") + "\n"})
	before := r.fingerprint()

	check := r.startCheck()
	pid := gate.await()
	must(t, check.Process.Signal(syscall.SIGINT))
	equal(t, outcomes(check.wait().verdict(unknown)), "format:cancelled")
	equal(t, alive(pid), false)
	equal(t, r.fingerprint(), before)
}

func TestEditsHiddenFromGitStatusAreSeen(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--assume-unchanged", "--skip-worktree"} {
		t.Run(flag, func(t *testing.T) {
			r := newMachine(t).repo("app", needsGood("good"))
			r.git("update-index", flag, "source")
			r.check(pass)
			r.write(files{"source": "evil\n"})
			r.check(fail)
			r.write(files{"source": "good\n"})
			equal(t, outcomes(r.check(pass)), "test:cached")
		})
	}
}

func TestEditsHiddenInSubmodulesAreSeen(t *testing.T) {
	t.Parallel()
	for _, hide := range []string{
		"git -C lib/deep update-index --assume-unchanged source",
		"git -C lib/deep update-index --skip-worktree source",
		"git -C lib config submodule.deep.ignore all && git config diff.ignoreSubmodules all",
		"git update-index --assume-unchanged lib && git -C lib update-index --skip-worktree deep",
	} {
		t.Run(hide, func(t *testing.T) {
			m := newMachine(t)
			m.repo("deep", files{"source": "good\n"})
			library := m.repo("library", nil)
			library.git("submodule", "add", "-q", m.scratch("deep"), "deep")
			library.commit(nil)
			r := m.repo("app", config("checks: {test: grep -qx good lib/deep/source}"))
			r.git("submodule", "add", "-q", m.scratch("library"), "lib")
			r.git("submodule", "update", "-q", "--init", "--recursive")
			r.commit(nil)
			r.sh(hide).exits(0)
			r.check(pass)
			r.write(files{"lib/deep/source": "evil\n"})
			r.check(fail)
			r.write(files{"lib/deep/source": "good\n"})
			equal(t, outcomes(r.check(pass)), "test:cached")
		})
	}
}

func TestEditsHiddenBySettingsAreSeen(t *testing.T) {
	t.Parallel()
	for name, scripts := range map[string][2]string{
		"fsmonitor":  {"git config core.fsmonitor $PWD/../silent && git status && git status", "echo evil > source"},
		"ignoreStat": {"git config core.ignoreStat true && git rm -q --cached source && git add source", "echo evil > source"},
		"fileMode":   {"git config core.fileMode false", "chmod +x source"},
		"untracked cache": {
			"git config core.untrackedCache true && git config core.fsmonitor $PWD/../silent && git config status.showUntrackedFiles all && git status && git status",
			"touch new",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.write(files{"silent": "#!/bin/sh\nprintf 'token\\0'\n"})
			r := m.repo("app", config("checks: {test: 'grep -qx good source && test ! -x source && test ! -e new'}").and(files{"source": "good\n"}))
			r.sh(scripts[0]).exits(0)
			r.check(pass)
			r.sh(scripts[1]).exits(0)
			r.check(fail)
		})
	}
}

func TestUnusualRepositoriesGetAVerdict(t *testing.T) {
	m := newMachine(t)
	origin := m.repo("origin", config("checks: {test: grep -qx good deep/source}").and(files{"deep/source": "good\n", "near/file": ""}))
	origin.commit(nil)
	for name, script := range map[string]string{
		"no commits": "git init -q . && cp -r ../origin/.actiond.yml ../origin/deep .",
		"shallow":    "git clone -q --depth 1 file://$PWD/../origin .",
		"sparse":     "git clone -q ../origin . && git sparse-checkout set --sparse-index near && echo x > near/file && test ! -e deep",
		"sha256":     "git init -q --object-format=sha256 . && cp -r ../origin/.actiond.yml ../origin/deep . && git add . && git commit -qm x && touch new",
		"detached":   "git clone -q ../origin . && git checkout -q HEAD~",
	} {
		m.write(files{name + "/.keep": ""})
		m.in(name).sh("rm .keep && " + script).exits(0)
		equal(t, name+" "+outcomes(m.in(name).check(pass, "--force")), name+" test:passed")
	}
}

func TestAPathThatIsNotUTF8IsRefusedForThatReason(t *testing.T) {
	newMachine(t).repo("caf\xe9", config("checks: {a: 'true'}")).actiond("check").exits(2).says("must be UTF-8")
}
