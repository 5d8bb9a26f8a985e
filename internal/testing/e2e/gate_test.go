package e2e

import (
	"fmt"
	"strings"
	"testing"

	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
)

// awaitingApproval checks, and returns the job that waits.
func (s shell) awaitingApproval(name string, args ...string) verdict.Job {
	s.t.Helper()
	run := s.check(unknown, args...)
	job := jobOf(s.t, run, name)
	equal(s.t, job.Status, verdict.StatusNeedsApproval)
	equal(s.t, run.NeedsApproval, true)
	contains(s.t, run.Summary, "actiond approve "+phrase.ShortID(job.ID))
	return job
}

func (s shell) approve(id string, flags ...string) verdict.Run {
	s.t.Helper()
	return s.actiond(append([]string{"approve", "--json", id}, flags...)...).verdict(pass)
}

func TestAnApprovedJobRunsOnceWithTheOutputsOfItsNeedsAfterARestart(t *testing.T) {
	m := newMachine(t)
	m.configure(`{"slots": 1}`)
	repo := m.repo("app", config(`
detect: false
keep: [target]
checks:
  build: {run: 'echo >>%s; mkdir -p dist target; cp version dist/app; cp version target/app', on: [push, tag]}
  deploy: {run: 'echo $(cat dist/app target/app) ${#DEPLOY_TOKEN} >>%s', on: tag, needs: build, approval: true, pass_env: DEPLOY_TOKEN}
  smoke: {run: 'test -e dist/app', on: tag, needs: deploy}
`, m.scratch("builds"), m.scratch("deployed")).and(files{"version": "one\n", ".gitignore": "dist\ntarget\n"}))
	repo.git("tag", "-a", "-m", "first", "v1")
	releaser := repo.with("DEPLOY_TOKEN=made-up-value-1234")
	deploy := releaser.awaitingApproval("deploy", "--rev", "v1")
	equal(t, releaser.awaitingApproval("deploy", "--rev", "v1").ID, deploy.ID)

	repo.write(files{"version": "two\n"})
	equal(t, outcomes(repo.check(pass)), "build:passed") // in the only slot and workspace
	repo.actiond("stop").exits(0)
	repo.actiond("approve", deploy.ID).exits(2).says("DEPLOY_TOKEN")
	repo.killDaemon()
	lacks(t, m.stored(), "made-up-value-1234")

	racers := []*process{releaser.start(program, "approve", deploy.ID), releaser.start(program, "approve", deploy.ID)}
	first, second := racers[0].wait(), racers[1].wait()
	equal(t, first.code+second.code, 2)
	contains(t, first.stderr+second.stderr, "approved already")
	equal(t, m.read("deployed"), "one one 18\n")
	equal(t, m.lines("builds"), 2)
	equal(t, outcomes(repo.actiond("wait", "--json", repo.show(deploy).RunID).verdict(pass)), "build:passed deploy:passed smoke:passed")
}

func TestAnApprovedJobThatACrashInterruptedIsNotRepeated(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("deploying")
	repo := m.repo("app", config("checks: {deploy: {run: 'echo >>%s; %s', approval: true}}", m.scratch("tally"), gate.command()))
	approval := repo.start(program, "approve", "--json", repo.awaitingApproval("deploy").ID)
	gate.await()
	repo.killDaemon()
	contains(t, approval.wait().verdict(unknown).Summary, "may have had effects")
	equal(t, m.lines("tally"), 1)
}

func TestWaitingJobsAreApprovedAndCancelledOneByOne(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("first")
	repo := m.repo("app", config(`checks: {a: {run: '%s', approval: true}, b: {run: 'test -n "$API_TOKEN"', approval: true, pass_env: API_TOKEN}, c: {run: 'true', approval: true}, d: {run: 'true', needs: c}}`, gate.command()))
	run, site := repo.with("API_TOKEN=made-up-value-1234").check(unknown), m.serve()
	site.ask(200, "POST /api/actions/"+jobOf(t, run, "a").ID+"/approve")
	gate.await()
	site.ask(200, "POST /api/actions/"+jobOf(t, run, "b").ID+"/approve")
	site.ask(409, "POST /api/actions/"+jobOf(t, run, "b").ID+"/approve")
	gate.open()
	equal(t, outcomes(repo.actiond("wait", "--json", run.RunID).verdict(unknown)), "a:passed b:passed c:needs_approval d:pending")
	repo.actiond("cancel", jobOf(t, run, "c").ID).exits(0)
	equal(t, outcomes(repo.actiond("wait", "--json", run.RunID).verdict(unknown)), "a:passed b:passed c:cancelled d:skipped")

	again := repo.check(unknown)
	repo.actiond("cancel", again.RunID).exits(0)
	repo.actiond("approve", again.RunID).exits(2).says("cancelled")
}

func TestADaemonStaysForAnApprovalUntilItExpires(t *testing.T) {
	m := newMachine(t).with("ACTIOND_IDLE_TIMEOUT=50ms")
	m.configure(`{"approvalTimeout": "1s"}`)
	repo := m.repo("app", config("checks: {deploy: {run: 'true', approval: true}}"))
	deploy := repo.awaitingApproval("deploy")
	pid := m.daemon().PID
	eventually(t, "the daemon has left", func() bool { return !alive(pid) })
	expired := decode[api.Action](repo.actiond("show", "--json", "--no-daemon", deploy.ID))
	equal(t, fmt.Sprint(expired.Outcome, " ", expired.Result.Decision), "error expired")
	repo.actiond("approve", deploy.ID).exits(2).says("expired")

	m.configure(`{}`)
	repo.approve(repo.actiond("retry", "--json", deploy.ID).verdict(unknown).RunID)
}

func TestAnApprovalLeftWithoutTheDaemonExpires(t *testing.T) {
	t.Parallel()
	for name, flag := range map[string]string{"for a daemon that was up": "--no-daemon=false", "for the next command": "--no-daemon"} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.configure(`{"approvalTimeout": "1s"}`)
			repo := m.repo("app", config("checks: {deploy: {run: 'echo >>%s', approval: true, pass_env: API_TOKEN}, smoke: {run: 'true', needs: deploy}}", m.scratch("tally")))
			repo.jobs(flag)
			deploy := repo.with("API_TOKEN=made-up-value-1234").awaitingApproval("deploy", "--no-daemon")
			eventually(t, "it has expired", func() bool { return len(repo.jobs(flag, "--status", "needs_approval")) == 0 })
			repo.actiond("approve", flag, deploy.ID).exits(2).says("expired")
			equal(t, outcomes(repo.actiond("wait", "--json", flag, repo.jobs(flag)[0].RunID).verdict(unknown)), "deploy:error smoke:skipped")
			equal(t, m.lines("tally"), 0)
		})
	}
}

func TestApprovalWorksWithoutTheDaemon(t *testing.T) {
	repo := newMachine(t).repo("app", config("checks: {build: touch out, deploy: {run: test -e out, needs: build, approval: true}}"))
	repo.approve(repo.awaitingApproval("deploy", "--no-daemon").ID, "--no-daemon")
	repo.approve(repo.awaitingApproval("deploy", "--no-daemon").ID)
}

func TestTheApprovalGateHoldsAReleaseAndTheHookRunsNoTagCheck(t *testing.T) {
	m := newMachine(t)
	m.configure(`{"profile": "release", "plugins": {"artifact_manifest": {"enabled": false}, "release-note": {"enabled": false}}}`)
	m.install("packager", "cat >>"+m.scratch("heard"), `"triggers": ["git.tag"]`)
	repo := m.repo("app", config("checks: {unit: 'test ! -e broken', publish: {run: 'echo >>%s', on: tag, needs: approval-gate}}", m.scratch("published"))).hooked()
	repo.git("tag", "v1")
	repo.push("v1").exits(0)
	equal(t, m.read("heard"), "")

	gate := repo.awaitingApproval("approval-gate", "--rev", "v1")
	contains(t, m.read("heard"), `"type":"git.tag"`, "refs/tags/v1")
	equal(t, m.lines("published"), 0)
	equal(t, outcomes(repo.with("USER=releaser").approve(gate.ID)), "packager:passed unit:passed approval-gate:passed publish:passed")
	equal(t, repo.show(gate).Result.ApprovedBy, "releaser")

	repo.commit(files{"broken": ""})
	repo.git("tag", "v2")
	equal(t, strings.HasSuffix(outcomes(repo.check(fail, "--rev", "v2")), "approval-gate:skipped publish:skipped"), true)
	equal(t, m.lines("published"), 1)
}
