package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/fix/cycle"
)

// madeUpToken has a provider's shape. It is in two parts so that this file holds none.
func madeUpToken(end string) string { return "ghp" + "_Zr4Kq8Wm2Xc7Vb5Nn1Ld9Tf3Hs6Jp0Ya" + end }

func withMessage(more arguments) arguments {
	more["message"] = "Do the work"
	return more
}

// gitState is all that a refusal must leave alone.
func (s shell) gitState() string {
	return s.sh("cksum .git/index; git for-each-ref; git --no-optional-locks status --porcelain; ls .git").exits(0).stdout
}

func (s shell) commits() string { return s.git("rev-list", "--count", "HEAD") }

func (s shell) addRemote(name string) shell {
	s.git("init", "-q", "--bare", s.scratch(name+".git"))
	s.git("remote", "add", name, s.scratch(name+".git"))
	return s.in(s.scratch(name + ".git"))
}

func TestCycleRefusesWhatMustNotBeCommittedAndChangesNothing(t *testing.T) {
	m := newMachine(t)
	fixture := "token = " + madeUpToken("AAb1") + "\n"
	repo := m.repo("app", merged(oneCheck("true"), files{"fixture": fixture, "half": "one\n", "old/.env": "A=1\n"}))
	repo.write(files{"half": "two\n"})
	repo.git("add", "half")
	repo.write(files{"half": "three\n"})
	agent := repo.mcp()
	for _, bad := range []struct{ make, says, undo string }{
		{"mkdir api; echo A=1 >api/.env.local", `"api/.env.local" is a .env file`, "rm -r api"},
		{"echo .env >.git/info/exclude; echo A=1 >.env; git add -f .env", `".env" is a .env file`, "git rm -q --cached .env"},
		{"printf 'a\\nkey = %s\\n' " + madeUpToken("BBc2") + " >conf.py", `"conf.py" holds a secret`, "rm conf.py"},
		{"echo other = " + madeUpToken("BBc2") + " >>fixture", "on line 2", "git checkout -q fixture"},
		{"dd if=/dev/zero of=big bs=1 count=1 seek=50000000", `"big" is over 50 MB`, "rm big"},
		{"git init -q inner", `"inner/" is another git repository`, "rm -rf inner"},
	} {
		repo.sh(bad.make).exits(0)
		before, objects := repo.gitState(), repo.git("count-objects")
		lacks(t, agent.refuses("dev_cycle_run", withMessage(arguments{}), bad.says).text, madeUpToken(""))
		equal(t, repo.gitState()+repo.git("count-objects"), before+objects)
		repo.sh(bad.undo).exits(0)
	}
	repo.write(files{".env.example": "A=\n", "fixture": "# edited\n" + fixture, ".git/info/exclude": ".env\n"})
	repo.git("rm", "-q", "--cached", "old/.env")
	agent.call("dev_cycle_run", arguments{"message": "--amend $(id)\n\n# the body"}).verdict(verdict.Pass)
	equal(t, repo.git("show", "--name-status", "--format=%B"), "--amend $(id)\n\n# the body\n\n\nA\t.env.example\nM\tfixture\nM\thalf\nD\told/.env")
}

func TestCycleRefusesAnUnresolvedMergeAndConcludesAResolvedOne(t *testing.T) {
	repo := newMachine(t).repo("app", merged(oneCheck("true"), files{"a": "base\n"}))
	repo.sh("git checkout -qb side; echo side >a; git commit -qam side; git checkout -q main; echo main >a; git commit -qam main; git merge side").exits(1)
	agent, before := repo.mcp(), repo.gitState()
	agent.refuses("dev_cycle_run", withMessage(arguments{}), `"a" has an unresolved merge conflict`)
	equal(t, repo.gitState(), before)
	repo.sh("echo main >a; git add a").exits(0)
	agent.call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Pass)
	equal(t, repo.git("rev-parse", "HEAD^2"), repo.git("rev-parse", "side"))
}

func TestCycleRunsTheHooksAndChecksTheCommitThatResulted(t *testing.T) {
	repo := newMachine(t).repo("app", oneCheck("grep -qx formatted code && test ! -e stray"))
	repo.write(files{"code": "raw\n", "staged": "", ".git/hooks/pre-commit": "#!/bin/sh\necho \"lint says no in $LC_ALL, to $NPM_TOKEN\"; exit 1\n"})
	repo.git("add", "staged")
	agent, before := repo.with("LC_ALL=POSIX", "NPM_TOKEN=made-up-4711-value").mcp(), repo.gitState()
	agent.refuses("dev_cycle_run", withMessage(arguments{}), "lint says no in POSIX, to ***", "Nothing was committed")
	equal(t, repo.gitState(), before)

	repo.write(files{
		".git/hooks/pre-commit": "#!/bin/sh\necho formatted >code; git add code; touch stray\n",
		".git/hooks/commit-msg": "#!/bin/sh\necho 'Reviewed: yes' >>\"$1\"\n",
	})
	run := agent.call("dev_cycle_run", withMessage(arguments{})).says("not committed, and so not checked", "stray").verdict(verdict.Pass)
	equal(t, run.Commit, repo.git("rev-parse", "HEAD"))
	contains(t, repo.git("log", "-1"), "Reviewed: yes")
}

func TestCycleIsJoinedByARepeatedCallAtEveryStage(t *testing.T) {
	m := newMachine(t)
	hook, check, push := m.gate("hook"), m.gate("check"), m.gate("push")
	repo := m.repo("app", oneCheck("echo >>"+m.scratch("tally")+"; "+check.command()+"; exit 1"))
	lgh := repo.addRemote("lgh")
	repo.write(files{"new": "", ".git/hooks/pre-commit": "#!/bin/sh\n" + hook.command() + "; touch stray\n", ".git/hooks/pre-push": "#!/bin/sh\n" + push.command()})
	agent := repo.with("ACTIOND_MCP_WAIT=200ms").mcp()
	call := func() toolRun { return structured[toolRun](agent.call("dev_cycle_run", withMessage(arguments{}))) }
	contains(t, call().Summary, "commit hooks")
	hook.await()
	contains(t, call().Next, "call dev_cycle_run again")
	hook.open()
	check.await()
	var running toolRun
	eventually(t, "the run is named", func() bool { running = call(); return running.RunID != "" })
	equal(t, running.Running, true)
	check.open()
	repo.actiond("wait", running.RunID).exits(1) // it ends between two calls
	eventually(t, "it pushes", func() bool { return strings.Contains(call().Summary, "still pushing") })
	push.await()
	push.open()
	ended := agent.call("dev_cycle_run", withMessage(arguments{"timeout": 170})).verdict(verdict.Fail)
	equal(t, fmt.Sprintln(ended.RunID, ended.Running, ended.Committed, repo.commits(), m.lines("tally")), fmt.Sprintln(running.RunID, false, true, 2, 1))
	equal(t, lgh.git("rev-parse", "main"), ended.Commit)
}

func TestCycleDoesNotAnswerForAnEditWithTheVerdictBeforeIt(t *testing.T) {
	m := newMachine(t)
	hold := m.gate("hold")
	repo := m.repo("app", oneCheck("test ! -e broken && { "+hold.command()+"; }"))
	agent := repo.mcp()
	var first toolRun
	eventually(t, "the run is named", func() bool {
		first = structured[toolRun](agent.call("dev_cycle_run", withMessage(arguments{"timeout": 0.1})))
		return first.RunID != ""
	})
	// Another server knows nothing of that call, and still joins HEAD's run.
	other := repo.mcp()
	eventually(t, "it is joined", func() bool {
		return structured[toolRun](other.call("dev_cycle_run", withMessage(arguments{"timeout": 0.1}))).RunID == first.RunID
	})
	hold.await()
	hold.open()
	repo.write(files{"broken": ""})
	agent.call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Fail)
	equal(t, repo.commits(), "2")
}

func TestCycleRollsBackOnlyWhatItCanWithoutLoss(t *testing.T) {
	m := newMachine(t)
	hold := m.gate("hold")
	repo := m.repo("app", merged(oneCheck("test ! -e slow || { "+hold.command()+"; }; test ! -e broken"), files{"local": "old\n"}))
	lgh, agent, start := repo.addRemote("lgh"), repo.mcp(), repo.git("rev-parse", "HEAD")
	rolling := withMessage(arguments{"auto_rollback": true})
	kept := func(run toolRun, why string) {
		t.Helper()
		equal(t, run.Rollback.Status, cycle.Skipped)
		contains(t, run.Rollback.Message, why)
		repo.git("merge-base", "--is-ancestor", run.Commit, "HEAD")
		equal(t, lgh.git("for-each-ref"), "")
	}

	repo.write(files{"broken": "hours of work"})
	run := agent.call("dev_cycle_run", rolling).verdict(verdict.Fail)
	equal(t, fmt.Sprint(run.Rollback.Status, repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain"), lgh.git("for-each-ref")), "done"+start)
	repo.git("merge", "--ff-only", run.Rollback.Ref)
	equal(t, repo.read("broken"), "hours of work")
	kept(agent.call("dev_cycle_run", rolling).verdict(verdict.Fail), "made no commit")

	repo.git("rm", "-q", "--cached", "local")
	repo.write(files{".gitignore": "local\n", "local": "mine\n"})
	kept(agent.call("dev_cycle_run", rolling).verdict(verdict.Fail), `would overwrite "local"`)
	equal(t, repo.read("local"), "mine\n")

	repo.git("config", "filter.strip.clean", "grep -v output")
	repo.write(files{".gitattributes": "notebook filter=strip\n", "notebook": "code\noutput\n"})
	kept(agent.call("dev_cycle_run", rolling).verdict(verdict.Fail), "through a filter")
	equal(t, repo.read("notebook"), "code\noutput\n")

	for why, meddle := range map[string]string{"working tree has changed": "echo more >draft", "HEAD has moved": "git commit -q --allow-empty -m mine"} {
		repo.write(files{"slow": why})
		meddler := repo.start("sh", "-c", fmt.Sprintf("read pid <%s; %s; echo >%s", hold.arrived.Name(), meddle, hold.opened.Name()))
		kept(agent.call("dev_cycle_run", rolling).verdict(verdict.Fail), why)
		meddler.wait().exits(0)
	}

	// A call that has returned rolls nothing back.
	repo.write(files{"slow": "again"})
	agent.call("dev_cycle_run", withMessage(arguments{"auto_rollback": true, "timeout": 0.01})).verdict(verdict.Unknown)
	hold.await()
	head := repo.git("rev-parse", "HEAD")
	hold.open()
	repo.actiond("wait", decode[[]struct{ ID string }](repo.actiond("list", "--json"))[0].ID).exits(1)
	agent.Close()
	equal(t, repo.git("rev-parse", "HEAD"), head)

	must(t, os.Remove(repo.path("slow")))
	repo.write(files{".actiond.yml": "detect: false\n"})
	equal(t, repo.mcp().call("dev_cycle_run", rolling).verdict(verdict.Unknown).Rollback, nil)
}

func TestCyclePushesOnlyToLGHWhoseEventAdoptsTheRun(t *testing.T) {
	m := newMachine(t)
	h, repo, site := connectedHub(m, oneCheck("echo >>"+m.scratch("tally")))
	origin, lgh := repo.addRemote("origin"), m.in("bare/of-demo.git")
	repo.sh("git config push.followTags true; git config remote.pushDefault origin; git tag -am v1 v1; touch new").exits(0)
	agent := repo.with("TZ=Pacific/Auckland").mcp() // so that the cache could not serve the push
	run := agent.call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Pass)
	equal(t, lgh.git("for-each-ref", "--format=%(refname) %(objectname)")+origin.git("for-each-ref"), "refs/heads/main "+run.Commit)
	equal(t, site.awaitEvent(h.emit(push(repo)))[0].RunID, run.RunID)
	equal(t, m.lines("tally"), 1)

	repo.git("commit", "-q", "--amend", "-m", "Rewritten")
	rejected := agent.call("dev_cycle_run", withMessage(arguments{})).says("the push to lgh failed", "rejected").verdict(verdict.Pass)
	equal(t, rejected.Push.Status, cycle.Failed)
	equal(t, lgh.git("rev-parse", "main"), run.Commit)

	repo.git("remote", "remove", "lgh")
	equal(t, agent.call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Pass).Push, nil)
	equal(t, origin.git("for-each-ref"), "")
}

func TestCycleWaitsForApprovalBeforeItPushes(t *testing.T) {
	repo := newMachine(t).repo("app", files{".actiond.yml": "detect: false\nchecks:\n  deploy: {run: 'true', approval: true}\n"})
	lgh, agent := repo.addRemote("lgh"), repo.mcp()
	waiting := agent.call("dev_cycle_run", withMessage(arguments{})).says("a person must run", "call dev_cycle_run again").verdict(verdict.Unknown)
	equal(t, lgh.git("for-each-ref"), "")
	repo.actiond("approve", waiting.RunID).exits(0)
	equal(t, agent.call("dev_cycle_run", withMessage(arguments{})).verdict(verdict.Pass).RunID, waiting.RunID)
	equal(t, lgh.git("rev-parse", "main"), waiting.Commit)
}

func TestCycleThatIsTerminatedInAHookLeavesNothingStaged(t *testing.T) {
	m := newMachine(t)
	hook := m.gate("hook")
	repo := m.repo("app", oneCheck("true"))
	repo.write(files{"new": "", ".git/hooks/pre-commit": "#!/bin/sh\n" + hook.command()})
	agent, before := repo.mcp(), repo.gitState()
	agent.call("dev_cycle_run", withMessage(arguments{"timeout": 0.01}))
	held := hook.await()
	must(t, agent.process.Signal(syscall.SIGTERM))
	_ = agent.Wait() // it ends with the server
	eventually(t, "the server and the hook are gone", func() bool { return !alive(held) && !alive(agent.process.Pid) })
	equal(t, repo.gitState(), before)
}

func TestCycleMakesAFirstCommitFromAnyFolder(t *testing.T) {
	m := newMachine(t)
	m.git("init", "-q", "app")
	repo := m.in("app")
	repo.mcp().refuses("dev_cycle_run", withMessage(arguments{}), "no commit and no file")
	repo.write(merged(oneCheck("false"), files{"deep/er/file": ""}))
	run := repo.in("deep").with("GIT_DIR=/nowhere").mcp().call("dev_cycle_run", withMessage(arguments{"auto_rollback": true})).verdict(verdict.Fail)
	contains(t, run.Rollback.Message, "first commit")
	equal(t, repo.git("ls-files"), ".actiond.yml\ndeep/er/file")
}
