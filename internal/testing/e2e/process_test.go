package e2e

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/testing/testkit"
)

// stubborn leaves behind processes that hold the output open, ignore TERM and
// leave the process group. Their ids go to the file.
func stubborn(pids string) string {
	return fmt.Sprintf(`trap "" TERM; sleep 600 & echo $! >> %[1]s; (setsid sh -c 'sleep 600 & echo $! >> %[1]s' ); `, pids)
}

func (s shell) requireGone(pids string) {
	s.t.Helper()
	equal(s.t, s.lines(pids), 2)
	for pid := range strings.FieldsSeq(s.read(pids)) {
		number, err := strconv.Atoi(pid)
		must(s.t, err)
		if alive(number) {
			s.t.Errorf("process %d survived", number)
		}
	}
}

func TestNoProcessSurvivesExitTimeoutOrCancel(t *testing.T) {
	testkit.Need(t, "setsid")
	m := newMachine(t)
	gate := m.gate("cancel")
	r := m.repo("app", config("checks:\n  exit: %q\n  timeout: {run: %q, timeout: 2s}\n  cancel: %q\n",
		stubborn(m.scratch("exit")), stubborn(m.scratch("timeout"))+"sleep 600", stubborn(m.scratch("cancel"))+gate.command()))
	check := r.startCheck()
	gate.await()
	r.actiond("cancel", r.jobs("--check", "cancel")[0].ID[:8]).exits(0).says("cancelled")
	m.requireGone("cancel")
	run := check.wait().verdict(fail)
	equal(t, outcomes(run), "exit:passed timeout:failed cancel:cancelled")
	equal(t, jobOf(t, run, "timeout").Reason, "timed out after 2s")
	m.requireGone("exit")
	m.requireGone("timeout")
}

func TestACheckThatExitsZeroOnTimeoutHasStillFailed(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {polite: {run: 'trap \"exit 0\" TERM; sleep 600 & wait', timeout: 200ms}}"))
	r.check(fail)
}

func TestAScriptStopsAtItsFirstFailingLine(t *testing.T) {
	newMachine(t).repo("app", config("checks:\n  script:\n    run: |\n      false\n      true\n")).check(fail)
}

func TestACheckThatKillsItsSupervisorIsAnError(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {rogue: kill -9 $PPID}"))
	equal(t, outcomes(r.check(unknown)), "rogue:error")
	r.write(config("checks: {fine: 'true'}"))
	r.check(pass)
}

func TestChecksUseTheCallersToolsAndNameThePathSearched(t *testing.T) {
	m := newMachine(t)
	m.with("PATH=/nowhere").actiond("list").exits(0) // starts the daemon
	r := m.repo("app", config("checks: {test: managed-tool}"))
	run := r.check(unknown)
	equal(t, outcomes(run), "test:error")
	contains(t, jobOf(t, run, "test").Reason, "managed-tool was not found", "PATH="+m.scratch("bin"))
	m.write(files{"nvm/managed-tool": "#!/bin/sh\n"})
	r.with("PATH=" + m.scratch("nvm") + ":/usr/bin:/bin").check(pass)
}

func TestAPathIntoTheCheckoutLeadsToTheTreeUnderTest(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {test: own-tool}").and(files{"bin/own-tool": "#!/bin/sh\nfalse\n"}))
	r.write(files{"bin/own-tool": "#!/bin/sh\ntrue\n"})
	r = r.with("PATH=" + r.path("bin") + ":/usr/bin:/bin")
	r.check(pass)
	r.check(fail, "--rev", "HEAD")
}

func TestAChecksEnvironmentIsTheDocumentedOne(t *testing.T) {
	r := newMachine(t).repo("app", config(`setup: test "$SSH_AUTH_SOCK" = /agent
checks:
  env: {run: 'env; cat; test ! -t 1', env: {OWN: 1.10}, pass_env: [APP_*]}`))
	log := r.log(jobOf(t, r.with("APP_MODE=x", "PRIVATE=x", "SSH_AUTH_SOCK=/agent", "LC_TIME=C").check(pass), "env"))
	contains(t, log, "\nOWN=1.10\n", "APP_MODE=x\n", "CI=true\n", "LC_TIME=C\n", "HOME="+r.scratch("user"))
	lacks(t, log, "PRIVATE=", "SSH_AUTH_SOCK", "GORACE")
}

func TestEqualRequestsShareOneJobAndSurviveOneCallersEnd(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("slow")
	r := m.repo("app", config("checks: {slow: 'echo >> %s; %s'}", m.scratch("runs"), gate.command()))
	killed := r.startCheck()
	gate.await()
	patient, impatient := r.follower(), r.follower()
	must(t, killed.Process.Kill())
	killed.wait()
	impatient.interrupt()
	gate.open()
	equal(t, outcomes(patient.verdict()), "slow:passed")
	equal(t, m.lines("runs"), 1)
}

func TestSlotsAreMachineWideAndQueueTimeIsOutsideTheTimeout(t *testing.T) {
	m := newMachine(t)
	m.write(files{"state/config.json": `{"slots": 1}`})
	gate := m.gate("hog")
	hog := m.repo("hog", config("checks: {hog: '%s'}", gate.command())).startCheck()
	gate.await()
	var waiting []*process
	for i := range 4 {
		waiting = append(waiting, m.repo(fmt.Sprint("app", i), config("checks: {quick: {run: 'mkdir %[1]s && echo %[2]d && rmdir %[1]s', timeout: 1s}}", m.scratch("alone"), i)).startCheck())
	}
	eventually(t, "all have waited longer than their timeout", func() bool {
		jobs := m.jobs("--check", "quick", "--status", "pending")
		return len(jobs) == 4 && time.Since(jobs[0].CreatedAt) > 1200*time.Millisecond
	})
	gate.open()
	for _, check := range append(waiting, hog) {
		check.wait().verdict(pass)
	}
}

func TestIndependentChecksRunAtOnce(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("both")
	check := m.repo("app", config("checks: {a: '%s', b: '%[1]s'}", gate.command())).startCheck()
	pids := []int{gate.await(), gate.await()}
	equal(t, slices.ContainsFunc(pids, func(pid int) bool { return !alive(pid) }), false)
	gate.open()
	gate.open()
	check.wait().verdict(pass)
}

func TestACheckMayCallActiondEvenWithOneSlot(t *testing.T) {
	m := newMachine(t)
	m.write(files{"state/config.json": `{"slots": 1}`})
	r := m.repo("app", config("checks:\n  inner: 'true'\n  here: actiond check inner --force\n  there: cd %s && actiond check inner --force\n  forever: actiond check forever", m.scratch("app")))
	r.check(pass, "here", "there")
	contains(t, r.log(jobOf(t, r.check(fail, "forever"), "forever")), "FAIL")
}

// follower is a check on a terminal, where its live line tells that it has joined the run.
type follower struct {
	*process
	shell shell
	name  string
}

func (s shell) follower() follower {
	s.t.Helper()
	testkit.Need(s.t, "script")
	dir, err := os.MkdirTemp(s.root, "terminal")
	must(s.t, err)
	command := fmt.Sprintf("echo $$ > %s/pid; exec actiond check --json > %[1]s/out", dir)
	f := follower{process: s.with("TERM=xterm").start("script", "-qfec", command, dir+"/screen"), shell: s, name: dir}
	eventually(s.t, "the live line shows", func() bool { return strings.Contains(s.read(dir+"/screen"), "running") })
	return f
}

func (f follower) interrupt() {
	pid, err := strconv.Atoi(strings.TrimSpace(f.shell.read(f.name + "/pid")))
	must(f.t, errors.Join(err, syscall.Kill(pid, syscall.SIGINT)))
	f.wait().exits(3).says("goes on for others")
}

func (f follower) verdict() verdict.Run {
	result := f.wait()
	result.stdout = f.shell.read(f.name + "/out")
	return result.verdict(pass)
}
