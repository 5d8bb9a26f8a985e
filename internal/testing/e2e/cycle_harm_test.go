package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/fix/cycle"
)

// halfStaged is a repository whose index holds the only copy of one version of a file.
func halfStaged(m shell) shell {
	repo := m.repo("app", merged(oneCheck("test ! -e broken"), files{"half": "one\n", "in/a": "", "out/a": ""}))
	repo.sh("echo two >half; git add half; echo three >half; touch planned; git add -N planned").exits(0)
	return repo
}

func TestCycleThatMakesNoCommitLeavesTheIndexAsItWas(t *testing.T) {
	const hook = "printf '#!/bin/sh\\n%s\\n' >.git/hooks/%s; chmod +x .git/hooks/*"
	for name, c := range map[string]struct{ prepare, says string }{
		"a path outside a sparse checkout": {"git sparse-checkout set in; mkdir -p out; touch out/new", "git add failed"},
		"a filter that fails": {
			"git config filter.x.clean false; git config filter.x.required true; echo 'z filter=x' >.gitattributes; echo >z",
			"git add failed",
		},
		"a hook that stages and refuses": {fmt.Sprintf(hook, "git rm -qf --cached half; exit 1", "pre-commit"), "git commit failed"},
		"a hook that kills git":          {fmt.Sprintf(hook, "kill -9 $PPID", "commit-msg"), "git commit failed"},
		"a signature that fails":         {"git config commit.gpgSign true; git config gpg.program false", "git commit failed"},
		"another git at work":            {"touch .git/index.lock", "another git command"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := halfStaged(newMachine(t))
			repo.sh(c.prepare).exits(0)
			before := repo.gitState()
			repo.mcp().refuses("dev_cycle_run", withMessage(arguments{}), c.says)
			equal(t, repo.gitState(), before)
			equal(t, repo.git("show", ":half"), "two")
		})
	}
}

func TestCycleThatIsKilledInAHookLeavesTheIndexAsItWasOrAWholeCommit(t *testing.T) {
	m := newMachine(t)
	hook, repo := m.gate("hook"), halfStaged(m)
	repo.write(files{".git/hooks/pre-commit": "#!/bin/sh\n" + hook.command()})
	killServer := func() (held int) {
		agent := repo.mcp()
		agent.call("dev_cycle_run", withMessage(arguments{"timeout": 0.01}))
		held = hook.await()
		must(t, agent.process.Kill())
		_ = agent.Wait() // it ends with the server
		return held
	}
	index := repo.read(".git/index")
	held := killServer()
	group, err := syscall.Getpgid(held)
	must(t, err)
	must(t, syscall.Kill(-group, syscall.SIGKILL))
	eventually(t, "git is gone", func() bool { return !alive(held) && !alive(group) })
	equal(t, repo.read(".git/index") == index, true)

	// Git outlives the server, and must then finish.
	group, err = syscall.Getpgid(killServer())
	must(t, err)
	hook.open()
	eventually(t, "git has ended", func() bool { return !alive(group) })
	equal(t, repo.commits()+repo.git("status", "--porcelain")+repo.git("show", ":half"), "2three")
}

func TestCycleWhoseGitDiesAfterTheCommitGoesOn(t *testing.T) {
	repo := halfStaged(newMachine(t))
	repo.write(files{".git/hooks/post-commit": "#!/bin/sh\nkill -9 $PPID"})
	repo.mcp().call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Pass)
	equal(t, repo.commits()+repo.git("status", "--porcelain"), "2")
}

func TestCycleCommitsInALinkedWorktreeAndBesideAHookThatUsesAnotherRepository(t *testing.T) {
	m := newMachine(t)
	repo := halfStaged(m)
	repo.git("worktree", "add", "-q", m.scratch("linked"))
	linked := m.in("linked")
	linked.write(files{"new": ""})
	linked.mcp().call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Pass)
	equal(t, linked.commits()+linked.git("status", "--porcelain")+repo.git("show", ":half"), "2two")

	repo.write(files{".git/hooks/pre-commit": "#!/bin/sh\ncd $(mktemp -d) && git init -q && touch other && git add -A"})
	repo.mcp().call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Pass)
	equal(t, repo.git("show", "--name-only", "--format=")+repo.git("status", "--porcelain"), "half\nplanned")
}

func TestCycleRollsBackNoRuleThatHidesAFile(t *testing.T) {
	for name, c := range map[string]struct{ committed, change, private string }{
		"a new file":         {"true", "echo private >.gitignore", "private"},
		"an edited rule":     {"echo '*.log' >.gitignore", "echo '*.key' >.gitignore", "a/b/my.key"},
		"a deep file":        {"echo '*.log' >.gitignore", "echo /c >a/b/.gitignore", "a/b/c/:odd [name]"},
		"a dropped negation": {"printf '*.key\\n!my.key\\n' >.gitignore", "echo '*.key' >.gitignore", "my.key"},
		"a deleted file":     {"echo '*.key' >.gitignore; echo '!*.key' >a/.gitignore", "rm a/.gitignore", "a/my.key"},
		"the user's list":    {"touch rules; git config core.excludesFile $PWD/rules", "echo private >rules", "private"},
		"a tracked file":     {"echo old >private", "git rm -q --cached private; echo private >.gitignore", "private"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newMachine(t).repo("app", merged(oneCheck("test ! -e broken"), files{"a/b/code": ""}))
			repo.sh(c.committed).exits(0)
			repo.commit(nil)
			lgh, agent, rolling := repo.addRemote("lgh"), repo.mcp(), withMessage(arguments{"auto_rollback": true})
			repo.sh(c.change).exits(0)
			repo.write(files{c.private: "pin 4711", "broken": ""})
			equal(t, agent.call("dev_cycle_run", rolling).verdict(verdict.Fail).Rollback.Status, cycle.Skipped)
			repo.sh("rm broken").exits(0)
			agent.call("dev_cycle_run", rolling).verdict(verdict.Pass)
			lacks(t, lgh.git("log", "-p", "main"), "pin 4711")
			equal(t, repo.read(c.private), "pin 4711")
		})
	}
}

func TestCycleRollsBackRulesThatHideNothingNewAndLeavesWhatWasIgnored(t *testing.T) {
	repo := halfStaged(newMachine(t))
	repo.write(files{".gitignore": "local\nforced\nbuild/\n"})
	repo.sh("git add .gitignore; git commit -qm Ignore .gitignore").exits(0)
	start := repo.git("rev-parse", "HEAD")
	repo.write(files{
		".gitignore": "forced\nbuild/\n*.tmp\n", "local": "mine", "forced": "mine too", "broken": "",
		"build/deep/x.tmp": "", "venv/.gitignore": "*\n", "venv/lib": "",
	})
	repo.git("add", "-f", "forced")
	rollback := repo.mcp().call("dev_cycle_run", withMessage(arguments{"auto_rollback": true})).verdict(verdict.Fail).Rollback
	equal(t, rollback.Status, cycle.Done)
	equal(t, repo.git("rev-parse", "HEAD")+repo.git("status", "--porcelain"), start)
	equal(t, repo.read("local")+", "+repo.read("forced")+", "+repo.read("half"), "mine, mine too, one\n")
	equal(t, repo.git("show", rollback.StagedRef+":half"), "two")
	repo.git("merge", "--ff-only", rollback.Ref)
	equal(t, repo.read("half"), "three\n")
}

func TestCycleRefusesNewCredentialsButNotThoseThatAreTracked(t *testing.T) {
	const password = "Xy7Qw9Zp2Lk8"
	repo := newMachine(t).repo("app", merged(oneCheck("true"), files{
		"demo.yml": "password: Rb4Tn6Vc8Hd2\n", "tests/.netrc": "machine a login b password madeupone\n",
		"old": "token = " + madeUpToken("AAb1") + "\n",
	}))
	agent := repo.mcp()
	for name, content := range (files{
		".npmrc":   "//registry.example/:_authToken=" + password,
		".envrc":   "export DB_PASSWORD=" + password,
		"demo.yml": "password: Rb4Tn6Vc8Hd2\nurl: https://me:" + password + "@db.example\n",
		"wide.ini": "\xff\xfet\x00o\x00k\x00e\x00n\x00=\x00X\x00y\x007\x00Q\x00w\x009\x00Z\x00p\x002\x00",
	}) {
		repo.write(files{name: content})
		before := repo.gitState()
		lacks(t, agent.refuses("dev_cycle_run", withMessage(arguments{}), name+`" holds a secret`).text, password)
		equal(t, repo.gitState(), before)
		repo.sh("git checkout -q .; git clean -fq").exits(0)
	}
	repo.sh("mv old moved; git config filter.crypt.clean 'tr a-zA-Z n-za-mN-ZA-M'").exits(0)
	repo.write(files{
		".npmrc": "//registry.example/:_authToken=${NPM_TOKEN}\n", ".envrc": "use flake\n",
		"copy.yml": "db:\n  password: 'Rb4Tn6Vc8Hd2'\n", "tests/.netrc": "machine a login b password madeuptwo\n",
		".gitattributes": "vault.yml filter=crypt\n", "vault.yml": "password: " + password,
	})
	agent.call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Pass)
	equal(t, repo.git("status", "--porcelain"), "")
	lacks(t, repo.git("cat-file", "blob", "HEAD:vault.yml"), password)
}

func TestCycleWhoseDaemonDiesInAHookMakesOneWholeCommit(t *testing.T) {
	m := newMachine(t)
	hook, repo := m.gate("hook"), halfStaged(m)
	repo.write(files{".git/hooks/pre-commit": "#!/bin/sh\n" + hook.command()})
	agent := repo.mcp()
	agent.call("dev_cycle_run", withMessage(arguments{"timeout": 0.01}))
	group, err := syscall.Getpgid(hook.await())
	must(t, err)
	repo.actiond("stop").exits(2).says("busy with a commit cycle")
	must(t, syscall.Kill(repo.daemon().PID, syscall.SIGKILL))
	hook.open()
	eventually(t, "git has ended", func() bool { return !alive(group) })
	equal(t, agent.call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Pass).Committed, false)
	equal(t, repo.commits()+repo.git("status", "--porcelain")+repo.git("show", ":half"), "2three")
}

func TestCycleCommitsAsItsCallerWhoeverStartedTheDaemon(t *testing.T) {
	m := newMachine(t)
	repo := halfStaged(m)
	repo.write(files{".git/hooks/pre-commit": "#!/bin/sh\numask >" + m.scratch("umask")})
	repo.with("GIT_AUTHOR_NAME=Starter", "TMPDIR="+m.scratch("gone")).sh("umask 077; " + program + " list").exits(0)
	repo.with("GIT_AUTHOR_NAME=Caller").mcp().call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Pass)
	equal(t, repo.git("log", "-1", "--format=%an"), "Caller")
	equal(t, m.read("umask"), m.sh("umask").stdout)
}
