package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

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

func TestTheSnapshotHoldsTrackedAndUntrackedFilesButNotIgnoredOnes(t *testing.T) {
	r := newMachine(t).repo("my ünï app", config("checks: {list: 'find . -name .git -prune -o ! -type d -print | sort; cat edited'}").
		and(files{".gitignore": "*.tmp\n", "deleted": "", "edited": "old\n", "dir/was-folder/x": ""}))
	r.sh("rm -r deleted dir/was-folder && ln -s ../edited dir/was-folder").exits(0)
	r.write(files{"edited": "new\n", "ignored.tmp": "", "dir/sp ace/日本語.txt": "", "-dash": ""})
	equal(t, r.log(jobOf(t, r.in("dir").check(pass), "list")), "./-dash\n./.actiond.yml\n./.gitignore\n./dir/sp ace/日本語.txt\n./dir/was-folder\n./edited\nnew\n")
}

func TestAnIgnoredConfigurationIsRefusedAndNotPassedOver(t *testing.T) {
	r := newMachine(t).repo("app", files{".gitignore": ".*.yml\n"})
	r.write(oneCheck("false"))
	r.actiond("check").exits(2).says("git ignores .actiond.yml (.gitignore:1:.*.yml)", "git add -f")
	r.actiond("check", "--rev", "HEAD").exits(2).says("git ignores .actiond.yml")
	r.write(files{".gitignore": ".*.yml\n!.actiond.yml\n"})
	r.check(fail)
	r.check(unknown, "--rev", "HEAD")
}

func TestRevChecksTheCommitWhateverTheWorkingTreeHolds(t *testing.T) {
	r := newMachine(t).repo("app", needsGood("bad"))
	r.write(files{"source": "good\n"})
	r.check(pass)
	r.check(fail, "--rev", "HEAD")
	r.actiond("check", "--rev", "nowhere").exits(2).says(`no commit "nowhere"`)
	r.actiond("check", "--rev=--output=x").exits(2).says("not a revision")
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

func TestASameSizeEditInTheSecondOfTheLastAddIsSeen(t *testing.T) {
	r := newMachine(t).repo("app", needsGood("good"))
	// A file and an index of one age, as when both are written within a clock tick.
	moment := time.Now().Add(-time.Hour)
	r.git("config", "core.trustctime", "false")
	must(t, os.Chtimes(r.path("source"), moment, moment))
	r.git("add", "source")
	r.check(pass)
	r.write(files{"source": "evil\n"})
	must(t, os.Chtimes(r.path("source"), moment, moment))
	must(t, os.Chtimes(r.path(".git/index"), moment, moment))
	r.check(fail)
}

func TestEditsHiddenFromGitStatusAreSeen(t *testing.T) {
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

func TestAWorkspaceIsARealRepositoryWithHistoryAndTags(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {describe: 'git describe --dirty; git rev-list --count HEAD; git remote'}").and(files{"source": "1"}))
	r.git("tag", "-a", "v1.0", "-m", "release")
	r.git("remote", "add", "origin", r.scratch("elsewhere"))
	equal(t, r.log(jobOf(t, r.check(pass), "describe")), "v1.0\n1\n")
	r.write(files{"source": "2"})
	equal(t, r.log(jobOf(t, r.check(pass), "describe")), "v1.0-dirty\n1\n")
}

func TestSubmodulesComeFromLocalObjectsWithTheirUncommittedWork(t *testing.T) {
	m := newMachine(t)
	m.repo("library", files{"source": "good\n"})
	r := m.repo("app", config("checks: {test: grep -qx good lib/source}"))
	r.git("submodule", "add", "-q", m.scratch("library"), "lib")
	r.commit(nil)
	r.check(pass)
	r.write(files{"lib/source": "evil\n"})
	before := r.fingerprint()
	r.check(fail)
	r.check(pass, "--rev", "HEAD", "--force")
	equal(t, r.fingerprint(), before)

	m.git("clone", "-q", r.dir, "shallow-of-submodules")
	run := m.in("shallow-of-submodules").check(unknown, "--force")
	equal(t, outcomes(run), "test:error")
	contains(t, run.Summary, "git submodule update --init")
}

func TestEditsHiddenInSubmodulesAreSeen(t *testing.T) {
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

// The filters stand in for a program that writes whenever git reads the file.
func TestAFileThatNeverSettlesGivesUnknownUnlessItIsAGrowingLog(t *testing.T) {
	r := newMachine(t).repo("app", needsGood("good").and(files{".gitattributes": "*.log filter=append\nsource filter=rewrite\n"}))
	r.git("config", "filter.append.clean", "cat; echo more >> %f")
	r.write(files{"server.log": "started\n"})
	r.check(pass)
	r.git("config", "filter.rewrite.clean", "cat; echo good $$ > %f")
	r.write(files{"source": "good\n\n"})
	summary := r.check(unknown).Summary
	contains(t, summary, "source kept changing")
	lacks(t, summary, "server.log")
}

func TestRepositoriesAndWorktreesInsideTheTreeAreLeftOut(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {test: test ! -e inner -a ! -e trees/topic/.actiond.yml}"))
	r.git("init", "-q", "inner")
	r.git("worktree", "add", "-q", "trees/topic")
	first := r.check(pass)
	contains(t, fmt.Sprint(first.Notes), "inner/", "trees/topic/")
	equal(t, first.Dirty, false)
	r.in("inner").commit(files{"source": "1\n"})
	r.in("trees/topic").commit(files{"source": "2\n"})
	r.write(files{"trees/topic/draft": ""})
	equal(t, outcomes(r.check(pass)), "test:cached")

	r.git("add", "trees/topic") // as `git add -A` does, with a warning
	r.git("commit", "-qm", "by accident")
	r.in("trees/topic").commit(nil)
	equal(t, r.check(pass, "--force").Dirty, false)
	r.check(pass, "--force", "--rev", "HEAD")
}

func TestFiltersApplyAndAMissingOneIsNotBlamedOnTheCode(t *testing.T) {
	m := newMachine(t)
	m.write(files{"bin/rot13": "#!/bin/sh\ntr a-z n-za-m\n"})
	r := m.repo("app", files{".gitattributes": "source filter=big\n"})
	for key, value := range (files{"clean": "rot13", "smudge": "rot13", "required": "true"}) {
		r.git("config", "filter.big."+key, value)
	}
	r.commit(needsGood("good"))
	r.check(pass)
	r.commit(files{"source": "good\n\n"})
	must(t, os.Remove(m.scratch("bin/rot13")))
	r.write(files{"source": "good\n\n\n"})
	contains(t, r.check(unknown).Summary, "filter", "rot13")
	contains(t, r.check(unknown, "--rev", "HEAD").Summary, "filter", "rot13")
}

func TestLineEndingRulesAreNotTakenForChanges(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {touch: 'touch *.txt; grep -q \"$(printf \"\\r\")\" converted.txt'}").and(files{"committed-crlf.txt": "a\r\n", "converted.txt": "b\n"}))
	r.check(fail)
	r.write(files{".gitattributes": "*.txt text eol=crlf\n"})
	r.git("add", ".gitattributes")
	r.git("commit", "-qm", "attributes")
	r.check(pass, "--rev", "HEAD")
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

func TestASparsePartialCloneIsCheckedAsFarAsItGoes(t *testing.T) {
	m := newMachine(t)
	origin := m.repo("origin", config(`checks:
  near: {run: 'grep -qx good near/source && test -z "$(git status --porcelain deep)"'}
  far: {run: ./far.sh, profiles: [release]}`).and(files{"far.sh": "#!/bin/sh\ncat deep/source\n", "near/source": "good\n", "deep/source": "deep\n", "deep/twin": "good\n"}))
	origin.git("config", "uploadpack.allowFilter", "true")
	m.git("clone", "-q", "--filter=blob:none", "--sparse", "file://"+m.scratch("origin"), "partial")
	r := m.in("partial")
	r.git("sparse-checkout", "set", "--sparse-index", "near")
	before := r.fingerprint()
	run := r.check(pass)
	contains(t, run.Summary, "left out 2 files", "deep/")
	equal(t, run.Partial, true)
	contains(t, r.check(pass, "--rev", "HEAD").Summary, "1 cached", "left out 2 files")
	contains(t, r.check(unknown, "far").Summary, "git sparse-checkout add deep")
	equal(t, r.fingerprint(), before)

	r.write(files{"near/source": "evil\n"})
	before = r.fingerprint()
	r.check(fail)
	equal(t, r.fingerprint(), before)
	r.git("commit", "-qam", "evil")
	r.check(fail, "--rev", "HEAD")

	r.git("sparse-checkout", "disable")
	lacks(t, r.check(pass, "far").Summary, "left out")
}

func TestACommitWhoseFilesAPartialCloneLacksSaysWhatToDo(t *testing.T) {
	m := newMachine(t)
	origin := m.repo("origin", needsGood("old"))
	origin.commit(needsGood("good"))
	origin.git("config", "uploadpack.allowFilter", "true")
	m.git("clone", "-q", "--filter=blob:none", "file://"+m.scratch("origin"), "partial")
	r := m.in("partial")
	before := r.fingerprint()
	contains(t, r.check(unknown, "--rev", "HEAD~").Summary, "partial clone", "git fetch")
	equal(t, r.fingerprint(), before)
}

func TestAMergeInProgressIsCheckedAsItStands(t *testing.T) {
	r := newMachine(t).repo("app", needsGood("base"))
	r.sh("git checkout -qb side && echo side > source && git commit -qam side && git checkout -q main && echo main > source && git commit -qam main && git merge side").exits(1)
	contains(t, fmt.Sprint(r.check(fail).Notes), "1 path unresolved")
	r.write(files{"source": "good\n"})
	r.check(pass)
	contains(t, r.git("status", "--short"), "UU source")
}

func TestOutsideARepositoryIsAUsageError(t *testing.T) {
	m := newMachine(t)
	m.actiond("check").exits(2).says("not in a git repository", "git init")
	contains(t, m.actiond("check", "--json").exits(2).stdout, `"verification": "unknown"`)
	m.git("init", "-q", "--bare", "bare.git")
	m.in("bare.git").actiond("check").exits(2).says("--rev")
}

func TestAPathThatIsNotUTF8IsRefusedForThatReason(t *testing.T) {
	newMachine(t).repo("caf\xe9", config("checks: {a: 'true'}")).actiond("check").exits(2).says("must be UTF-8")
}

func TestAnEditDoesNotHaveGitReadALargeUntrackedFileAgain(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {a: 'test $(wc -c < data) = $(cat size)'}").and(files{".gitattributes": "data filter=count\n"}))
	reads := r.scratch("reads")
	r.git("config", "filter.count.clean", "test $PWD != "+r.path(".")+" || echo >> "+reads+"; cat")
	r.write(files{"data": strings.Repeat("x", 3_000_000), "size": "3000000"})
	r.check(pass)
	before := r.lines(reads)
	r.write(files{"size": "3000001"})
	r.check(fail)
	equal(t, r.lines(reads), before)
	r.write(files{"data": strings.Repeat("x", 3_000_001)})
	r.check(pass)
	equal(t, r.lines(reads) > before, true)
}

func TestAHomeInsideTheRepositoryStaysOutOfTheSnapshot(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", needsGood("good"))
	r = r.with("ACTIOND_HOME=" + r.path("state"))
	r.check(pass, "--no-daemon")
	equal(t, outcomes(r.check(pass, "--no-daemon")), "test:cached")
	equal(t, r.git("status", "--short"), "")
}
