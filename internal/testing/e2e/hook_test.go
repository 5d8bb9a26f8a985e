package e2e

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"actiond/internal/door/api"
)

// pushable gives a repository an empty remote named origin.
func (s shell) pushable() shell {
	s.t.Helper()
	s.git("init", "-q", "--bare", s.scratch("remote.git"))
	s.git("remote", "add", "origin", s.scratch("remote.git"))
	return s
}

func (s shell) hooked(flags ...string) shell {
	s.t.Helper()
	s.pushable().actiond(append([]string{"hook", "install"}, flags...)...).exits(0)
	return s
}

func (s shell) push(args string) result {
	s.t.Helper()
	return s.sh("git push -q origin " + args)
}

func TestThePushedCommitIsCheckedAndNotTheWorkingTree(t *testing.T) {
	r := newMachine(t).repo("app", needsGood("bad")).hooked()
	r.write(files{"source": "good\n"})
	r.push("main").exits(1).says("push refused", "refs/heads/main")
	r.git("add", "source")
	r.push("main").exits(1)

	r.git("checkout", "-qb", "fixed")
	r.commit(nil)
	r.push("main").exits(1)
	r.git("checkout", "-q", "main")
	r.push("fixed").exits(0)

	r.commit(config("checks: {test: test -f never-added}"))
	r.write(files{"never-added": ""})
	r.check(pass)
	r.push("main").exits(1)
	equal(t, r.git("ls-remote", "--heads", "origin", "main"), "")
}

func TestCheckThenCommitThenPushCostsOneRun(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", config("checks: {test: {run: echo >> %s, pass_env: ['*']}}", m.scratch("runs"))).hooked()
	r.write(files{"source": "edit"})
	r.check(pass)
	r.commit(nil)
	r.push("main").exits(0).says("cached")
	equal(t, m.lines("runs"), 1)
}

func TestGitsRepositoryVariablesReachNoCheckOrDaemon(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", config(`checks:
  init: {run: 'env > %s; cd "$(mktemp -d)" && git init -q --bare', pass_env: ['GIT_*']}`, m.scratch("env"))).hooked()
	r.git("worktree", "add", "-qb", "side", m.scratch("linked"))
	m.in("linked").push("side").exits(0)
	lacks(t, m.read("env"), "GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_PREFIX=")
	lacks(t, m.read("/proc/"+fmt.Sprint(m.daemon().PID)+"/environ"), "GIT_DIR=")
	equal(t, r.git("config", "core.bare"), "false")
}

func TestEachPushedRefGetsItsOwnResult(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", config(`checks:
  test: {run: 'echo >> %[1]s; grep -qx good source', cache: false}
  release: {run: touch %[2]s, on: [tag]}
  deploy: {run: touch %[2]s, approval: true}
`, m.scratch("runs"), m.scratch("effect")).and(files{"source": "good\n"})).hooked()
	r.git("tag", "-am", "release", "v1")
	r.git("checkout", "-qb", "broken")
	r.commit(files{"source": "bad\n"})
	r.git("tag", "-am", "release", "v2")
	r.push("main broken").exits(1).says("refs/heads/main: 1 check passed", "FAIL")
	r.push("v2").exits(1)
	r.push("main main:other v1").exits(0)

	runs := m.lines("runs")
	r.git("notes", "add", "-m", "remark")
	r.push(":other refs/notes/commits").exits(0)
	r.git("tag", "signing-key", "HEAD:source")
	r.push("signing-key").exits(0).says("not a commit")
	equal(t, m.lines("runs"), runs)
	equal(t, m.read("effect")+r.sh("ls "+m.scratch("effect")).stdout, "")
}

func TestAPushThatCannotBeJudgedIsRefusedButOneWithoutChecksIsNot(t *testing.T) {
	r := newMachine(t).repo("app", files{"README": ""}).hooked()
	r.push("main").exits(0).says("warning", "no check applies")
	r.commit(config("checks: {test: no-such-tool}"))
	r.push("main").exits(1).says("no-such-tool was not found")
	r.commit(config("cheks: {}"))
	r.push("main").exits(1).says("push refused", ".actiond.yml:1")
}

const recordingHook = "#!/bin/sh\n. \"$(dirname \"$0\")/helper\"\n{ basename \"$0\"; echo \"$1\"; cat; } > \"$HOME/seen\"\ntest ! -e \"$HOME/veto\"\n"

func TestAnExistingHookIsChainedAndRestored(t *testing.T) {
	for name, setting := range map[string]struct{ dir, config string }{
		"own folder":    {".git/hooks", ":"},
		"global folder": {"../user/hooks", "git config --global core.hooksPath '~/hooks'"},
		"hook manager":  {".husky/_", "git config core.hooksPath .husky/_"},
		"linked folder": {"scripts", "rm -rf .git/hooks && ln -s ../scripts .git/hooks"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			r := m.repo("app", needsGood("good")).pushable()
			r.write(files{setting.dir + "/pre-push": recordingHook, setting.dir + "/helper": "", setting.dir + "/pre-commit": "#!/bin/sh\necho >> \"$HOME/commits\"\n"})
			r.sh(setting.config).exits(0)
			hooks := r.in(setting.dir)
			before, settings := hooks.fingerprint(), r.git("config", "--list")
			for range 2 {
				r.actiond("hook", "install").exits(0)
			}
			if name != "own folder" {
				equal(t, hooks.fingerprint(), before)
			}

			head := r.commit(nil)
			equal(t, m.lines("user/commits"), 1)
			r.push("main").exits(0).says("1 check passed")
			contains(t, m.read("user/seen"), "pre-push\norigin\nrefs/heads/main "+head)
			m.write(files{"user/veto": ""})
			r.push("main:vetoed").exits(1)

			r.actiond("hook", "uninstall").exits(0).says("Removed")
			equal(t, hooks.fingerprint(), before)
			equal(t, r.git("config", "--list"), settings)
			r.actiond("hook", "uninstall").exits(0).says("no hook of ours")
		})
	}
}

func TestAHookManagersHooksRunWhateverHappensToTheRepositoryOrItsSetting(t *testing.T) {
	m := newMachine(t)
	hook := func(name string) string { return "#!/bin/sh\necho " + name + ` > "$HOME/ran"` }
	r := m.repo("app [1]", needsGood("good").and(files{"first/pre-commit": hook("first"), "second/pre-commit": hook("second")})).pushable()
	commitRuns := func(r shell, name string) {
		t.Helper()
		m.write(files{"user/ran": ""})
		r.commit(nil)
		equal(t, m.read("user/ran"), name+"\n")
	}
	r.sh("git config core.hooksPath first && actiond hook install && git worktree add -q -b side ../side").exits(0)
	commitRuns(m.in("side"), "first")
	m.in("side").push("side").exits(0).says("1 check passed")

	r.git("config", "core.hooksPath", "second") // as a manager does when it installs itself
	commitRuns(r, "second")
	r.push("main").exits(0).says("1 check passed")

	m.sh("mv 'app [1]' moved").exits(0)
	r = m.in("moved")
	commitRuns(r, "second")
	r.actiond("hook", "install").exits(0)
	commitRuns(r, "second")
	r.push("main").exits(0).says("1 check passed")
	r.actiond("hook", "uninstall").exits(0)
	lacks(t, r.read(".git/config"), "includeIf", "actiond")
}

func TestAHookThatIsKilledStillEarnsItsPass(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("slow")
	r := m.repo("app", config("checks: {slow: '%s'}", gate.command())).hooked()
	push := r.start("sh", "-c", "echo \"refs/heads/main $(git rev-parse HEAD) refs/heads/main 0\" > ../input; exec .git/hooks/pre-push origin url < ../input")
	gate.await()
	must(t, push.Process.Signal(syscall.SIGHUP))
	push.wait()
	gate.open()
	r.actiond("wait", r.jobs("--check", "slow")[0].ID).exits(0)
	r.push("main").exits(0).says("cached")
}

func TestABackgroundHookLetsThePushThrough(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("slow")
	r := m.repo("app", config("checks: {slow: '%s; false'}", gate.command())).hooked("--background")
	r.push("main").exits(0).says("actiond wait")
	gate.await()
	gate.open()
	r.actiond("wait", r.jobs()[0].RunID).exits(1)
}

func (s shell) jobs(flags ...string) []api.Job {
	s.t.Helper()
	return decode[[]api.Job](s.actiond(append([]string{"list", "--json"}, flags...)...).exits(0))
}

func TestAHookManagerThatCallsOurHookMakesNoLoop(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", config("checks: {test: {run: 'echo >> %s; false', cache: false}}", m.scratch("runs"))).hooked()
	r.sh("mv .git/hooks/pre-push .git/hooks/pre-push.legacy").exits(0)
	r.write(files{".git/hooks/pre-push": "#!/bin/sh\necho >> ../calls\ntest $(wc -l < ../calls) -lt 5 && \"$0.legacy\" \"$@\"\n"})
	r.actiond("hook", "install").exits(0)
	r.push("main").exits(1).says("push refused")
	equal(t, m.lines("calls"), 1)
	equal(t, m.lines("runs"), 1)
}

func TestAnEditedHookIsNeitherReplacedNorDeleted(t *testing.T) {
	m := newMachine(t)
	for path, setting := range map[string]string{".git/hooks/pre-push": ":", ".git/actiond-hooks/pre-commit": "git config core.hooksPath .husky/_"} {
		r := m.repo(filepath.Base(path), oneCheck("true"))
		r.sh(setting + " && actiond hook install && sed -i.old '1a\\\n./my-own-step\n' " + path + " && rm " + path + ".old").exits(0)
		r.actiond("hook", "install").exits(2).says(path + " was edited")
		r.actiond("hook", "uninstall").exits(2).says(path + " was edited")
		contains(t, r.read(path), "./my-own-step")
		r.sh("rm " + path + " && actiond hook install").exits(0)
	}
}

func TestAHookThatWouldNotFireIsNotCalledInstalled(t *testing.T) {
	r := newMachine(t).repo("app", oneCheck("true"))
	r.sh("git config extensions.worktreeConfig true && git config --worktree core.hooksPath mine").exits(0)
	before := r.git("config", "--list")
	r.actiond("hook", "install").exits(2).says("mine/pre-push", "--show-origin")
	equal(t, r.git("config", "--list"), before)
	r.sh("test ! -e .git/actiond-hooks").exits(0)
}
