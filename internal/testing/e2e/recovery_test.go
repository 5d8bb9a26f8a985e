package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/store"
	"actiond/internal/testing/testkit"
)

func (s shell) killDaemon() {
	s.t.Helper()
	pid := s.daemon().PID
	must(s.t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(s.t, "the daemon is gone", func() bool { return !alive(pid) })
}

// stored returns everything that the machine's state folder holds.
func (s shell) stored() string {
	var all strings.Builder
	must(s.t, filepath.WalkDir(string(s.home()), func(path string, entry os.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			all.WriteString(s.read(path))
		}
		return nil
	}))
	return all.String()
}

func TestAWaitingCheckSurvivesTheDaemonsDeath(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "setsid")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			m := newMachine(t)
			gate := m.gate("slow")
			r := m.repo("app", config("checks:\n  first: touch made\n  slow: {run: %q, needs: [first], pass_env: [API_TOKEN]}",
				"test -e "+m.scratch("pids")+" || { "+stubborn(m.scratch("pids"))+"}; "+gate.command()+`; test -e made && test "${#API_TOKEN}" = 17`))
			check := r.with("API_TOKEN=made-up-value-123").startCheck()
			first := gate.await()
			lacks(t, m.stored(), "made-up-value-123")
			must(t, syscall.Kill(m.daemon().PID, signal))
			gate.await()
			eventually(t, "the first attempt is gone", func() bool { return !alive(first) })
			gate.open()
			equal(t, outcomes(check.wait().verdict(pass)), "first:passed slow:passed")
			m.requireGone("pids")
			equal(t, len(m.jobs("--check", "slow")), 1)
		})
	}
}

func TestWorkWithoutACallerIsRequeuedUnlessItLostASecret(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("slow")
	r := m.repo("app", config("checks: {plain: '%s', secret: {run: '%[1]s', pass_env: [API_TOKEN]}}", gate.command()))
	check := r.with("API_TOKEN=made-up-value-123").startCheck()
	gate.await()
	gate.await()
	must(t, check.Process.Kill())
	check.wait()
	m.killDaemon()

	wait := m.start(program, "wait", "--json", m.jobs()[0].RunID)
	gate.await()
	gate.open()
	run := wait.wait().verdict(unknown)
	equal(t, outcomes(run), "plain:passed secret:error")
	contains(t, run.Summary, "lost API_TOKEN")
}

func TestStopProtectsRunningJobsUnlessForced(t *testing.T) {
	m := newMachine(t)
	m.actiond("stop").exits(0).says("not running")
	gate := m.gate("slow")
	check := m.repo("app", config("checks: {slow: '%s'}", gate.command())).startCheck()
	pid := gate.await()
	m.actiond("stop").exits(2).says("--force")
	equal(t, alive(pid), true)
	m.actiond("stop", "--force").exits(0)
	equal(t, alive(pid), false)
	equal(t, outcomes(check.wait().verdict(unknown)), "slow:cancelled")
}

func TestADaemonStartedOnDemandLeavesButTheServiceStays(t *testing.T) {
	m := newMachine(t).with("ACTIOND_IDLE_TIMEOUT=50ms")
	gate := m.gate("slow")
	check := m.repo("app", config("checks: {slow: '%s'}", gate.command())).startCheck()
	gate.await()
	status := m.daemon()
	equal(t, fmt.Sprint(status.Service, m.read(m.home().PIDFile())), "false")
	gate.open()
	check.wait().verdict(pass)
	eventually(t, "the idle daemon has left", func() bool { return !alive(status.PID) })

	m.actiond("start", "-d").exits(0)
	status = m.daemon()
	equal(t, status.Service, true)
	equal(t, strings.TrimSpace(m.read(m.home().PIDFile())), fmt.Sprint(status.PID))
	m.actiond("stop").exits(0)
	equal(t, m.read(m.home().PIDFile()), "")
}

func TestANewerBinaryReplacesAnIdleDaemonInTheSameMode(t *testing.T) {
	t.Parallel()
	for _, first := range [][]string{{"list"}, {"start", "-d"}} {
		t.Run(first[0], func(t *testing.T) {
			m := newMachine(t)
			m.actiond(first...).exits(0)
			newer, tomorrow := m.scratch("bin/actiond"), time.Now().Add(24*time.Hour)
			m.start("cp", program, newer).wait().exits(0)
			must(t, os.Chtimes(newer, tomorrow, tomorrow))
			gate := m.gate("slow")
			check := m.repo("app", config("checks: {slow: '%s'}", gate.command())).startCheck()
			gate.await()
			old := m.daemon()
			m.start(newer, "list").wait().exits(0)
			equal(t, m.daemon().StartedAt, old.StartedAt)
			gate.open()
			check.wait().verdict(pass)

			eventually(t, "the newer binary has taken over", func() bool {
				m.start(newer, "list").wait().exits(0)
				return m.daemon().StartedAt != old.StartedAt
			})
			replaced := m.daemon()
			equal(t, replaced.Service, old.Service)
			m.actiond("list").exits(0)
			equal(t, m.daemon().StartedAt, replaced.StartedAt)
		})
	}
}

func TestABuiltInStillFindsTheProgramOnceTheDaemonsFileIsGone(t *testing.T) {
	m := newMachine(t)
	r, copied := m.repo("app", oneCheck(`"$ACTIOND_PROGRAM" version && echo "$ACTIOND_PROGRAM"`)), m.scratch("copied")
	r.sh("cp -p " + program + " " + copied + " && " + copied + " list").exits(0)
	contains(t, r.log(r.check(pass).Jobs[0]), copied)
	must(t, os.Remove(copied))
	lacks(t, r.log(r.check(pass, "--force").Jobs[0]), copied)
}

func TestManyFirstCommandsStartOneDaemon(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", config("checks: {once: echo >> %s}", m.scratch("runs")))
	var checks []*process
	for range 5 {
		checks = append(checks, r.startCheck())
	}
	for _, check := range checks {
		check.wait().verdict(pass)
	}
	equal(t, m.lines("runs"), 1)
}

func TestARunWhoseCommandWasKilledWithoutTheDaemonEnds(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("slow")
	check := m.repo("app", config("checks: {slow: '%s'}", gate.command())).startCheck("--no-daemon")
	pid := gate.await()
	must(t, check.Process.Kill())
	check.wait()
	eventually(t, "its check is gone", func() bool { return !alive(pid) })
	equal(t, outcomes(m.actiond("wait", "--json", m.jobs()[0].RunID).verdict(unknown)), "slow:error")
}

func TestTheSocketNeedsTheTokenAndADeepHomeStillHasOne(t *testing.T) {
	m := newMachine(t)
	deep := m.with("ACTIOND_HOME=" + m.scratch(strings.Repeat("deep/", 30)))
	decode[[]api.Action](deep.actiond("list", "--json").exits(0))
	deep.actiond("stop").exits(0).says("has stopped")

	m.actiond("list").exits(0)
	token := m.read("state/token")
	m.write(files{"state/token": "wrong"})
	m.actiond("list").exits(3).says("token")
	m.write(files{"state/token": token})
}

func TestOneFailedWriteDoesNotLeaveTheOtherJobsCancelled(t *testing.T) {
	m := newMachine(t).with("ACTIOND_DATABASE_URL=")
	a, b := m.gate("a"), m.gate("b")
	r := m.repo("app", config("checks: {a: %q, b: %q}", a.command(), b.command()))
	check := r.startCheck()
	a.await()
	b.await()
	db, err := store.Open(t.Context(), m.home().Database())
	must(t, err)
	defer db.Close()
	_, err = db.DB().Exec(`CREATE TRIGGER outage BEFORE UPDATE ON jobs WHEN NEW.name = 'a' BEGIN SELECT RAISE(ABORT, 'the database is away'); END`)
	must(t, err)
	a.open()
	run := decode[verdict.Run](check.wait().exits(3).says("cannot store the state of a"))
	_, err = db.DB().Exec(`DROP TRIGGER outage`)
	must(t, err)
	a.open()
	b.open()
	equal(t, outcomes(r.actiond("wait", run.RunID, "--json").verdict(pass)), "a:passed b:passed")
}

func TestAFullDiskGivesAClearErrorAndLosesNothing(t *testing.T) {
	testkit.Need(t, "bwrap")
	m := newMachine(t).with("ACTIOND_DATABASE_URL=")
	if m.sh("bwrap --dev-bind / / true").code != 0 {
		t.Skip("this system allows no mount namespaces")
	}
	r := m.repo("app", config("checks: {quiet: 'true', loud: 'yes | head -c 30000000'}"))
	m.write(files{"state/.keep": "", "scenario": `
		actiond check quiet; echo "before $?"
		actiond check loud; echo "log $?"
		cat /dev/zero > "$ACTIOND_HOME/filler"
		echo edit > source; actiond check quiet; echo "full $?"
		rm -r "$ACTIOND_HOME/filler" "$ACTIOND_HOME/jobs"
		actiond check quiet; echo "after $?"
		actiond list --check quiet | grep -c passed
		actiond stop --force`})
	r.start("bwrap", "--dev-bind", "/", "/", "--size", "16000000", "--tmpfs", string(m.home()), "sh", m.scratch("scenario")).wait().
		says("before 0", "log 3", "full 3", "after 0\n2\n", "space")
	equal(t, r.read("source"), "edit\n")
}
