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

const recordingHook = "#!/bin/sh\n. \"$(dirname \"$0\")/helper\"\n{ basename \"$0\"; echo \"$1\"; cat; } > \"$HOME/seen\"\ntest ! -e \"$HOME/veto\"\n"

func TestAnExistingHookIsChainedAndRestored(t *testing.T) {
	t.Parallel()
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

func (s shell) jobs(flags ...string) []api.Action {
	s.t.Helper()
	return decode[[]api.Action](s.actiond(append([]string{"list", "--json"}, flags...)...).exits(0))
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
