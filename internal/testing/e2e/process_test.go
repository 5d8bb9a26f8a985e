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
