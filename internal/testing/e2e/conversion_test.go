package e2e

import (
	"os"
	"testing"

	"actiond/internal/fix/fixer"
	"actiond/internal/testing/testkit"
)

func TestAnEncryptedRepositoryIsCheckedAsItIsAndStaysHere(t *testing.T) {
	testkit.Need(t, "git-crypt")
	tm := newMachine(t).team()
	tm.worker("one")
	r := tm.repo("app", nil)
	r.sh("git-crypt init && git-crypt export-key ../key && echo 'settings filter=git-crypt' > .git/info/attributes").exits(0)
	r.commit(config("checks: {test: 'grep -q blue settings && git diff --quiet'}").and(files{"settings": "colour=blue\n"}))
	before := r.fingerprint()
	equal(t, r.job(jobOf(t, r.check(pass), "test").ID).Worker, "")
	equal(t, outcomes(r.check(pass, "--rev", "HEAD")), "test:cached")
	equal(t, r.fingerprint(), before)

	const everyObject = "for dir in $ACTIOND_HOME/workspaces/*/objects; do GIT_OBJECT_DIRECTORY=$dir git cat-file --batch-all-objects --batch; done"
	r.write(files{"settings": "colour=red\n"})
	r.check(fail)
	objects := r.sh(everyObject).exits(0).stdout
	contains(t, objects, "GITCRYPT")
	lacks(t, objects, "colour=")

	r.sh("git checkout -q settings && git-crypt lock").exits(0)
	locked := r.actiond("check").exits(1).says("filter git-crypt", "unlock")
	lacks(t, locked.stdout+locked.stderr, "install the program")
	r.sh("git-crypt unlock ../key").exits(0)
	r.check(pass)
	must(t, os.RemoveAll(r.path(".git/git-crypt")))
	r.write(files{"settings": "colour=blue, still\n"})
	summary := r.check(unknown).Summary
	contains(t, summary, "unlock")
	lacks(t, summary, "install the program")
}

func TestAFixKeepsLineEndingsAndPatchesWhatGitStores(t *testing.T) {
	r := newMachine(t).brokenRepo()
	r.commit(files{"notes": "one\n", "verify.sh": "#!/bin/sh\ngrep -qx hello greeting && grep -q two notes\n"}.and(oneCheck("./verify.sh")))
	r.git("config", "core.autocrlf", "true")
	r.sh("rm notes && git checkout -q notes").exits(0)
	result := r.fix(0, fixer.Fixed, "--apply", "--agent-command", "sed -i s/helo/hello/ greeting; sed -i s/one/two/ notes")
	patch := r.read(result.Patch)
	contains(t, patch, "-helo\n+hello\n", "-one\n+two\n")
	lacks(t, patch, "\r", "verify.sh")
	equal(t, r.read("greeting")+r.read("notes"), "hello\ntwo\r\n")
	r.check(pass)
}

func TestAFixNeitherShowsNorLosesWhatAFilterKeepsFromGit(t *testing.T) {
	r := newMachine(t).brokenRepo()
	r.git("config", "filter.strip.clean", "sed /private/d")
	r.commit(files{".gitattributes": "greeting filter=strip\n", "greeting": "helo\nprivate words\n"})
	const agent = "{ cat greeting; git cat-file --batch-all-objects --batch; } | grep -q 'private word[s]' || echo hello > greeting"
	r.actiond("fix", "--apply", "--agent-command", agent).exits(1).says("✓ fixed", "not applied", "git filter")
	equal(t, r.read("greeting"), "helo\nprivate words\n")
}

func TestAWorkerGetsConvertedFilesAsTheUserHasThem(t *testing.T) {
	tm := newMachine(t).team()
	tm.worker("one")
	tm.repo("library", files{".gitattributes": "*.bat eol=crlf\n", "run.bat": "one\n"})
	r := tm.repo("app", config("checks: {show: 'where; cat a.bat b.bat lib/run.bat'}").
		and(files{".gitattributes": "*.bat eol=crlf\n", "a.bat": "a\r\n", "b.bat": "b\n"}))
	r.git("submodule", "add", "-q", tm.scratch("library"), "lib")
	r.commit(nil)
	equal(t, r.log(jobOf(t, r.check(pass), "show")), "one\na\r\nb\none\r\n")
}
