package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"actiond/internal/door/api"
	"actiond/internal/testing/testkit"
)

// inSandbox runs a script under bubblewrap, on this machine's files but for what the flags say.
func (s shell) inSandbox(flags, script string) result {
	s.t.Helper()
	testkit.Need(s.t, "bwrap")
	return s.sh("bwrap --dev-bind / / " + flags + " sh -c '" + script + "'")
}

func TestTwoSandboxesWithOnePathGetVerdictsOnTheirOwnFiles(t *testing.T) {
	m := newMachine(t)
	m.write(files{"seen/.keep": ""})
	m.repo("good", needsGood("good"))
	m.repo("bad", needsGood("bad"))
	at := func(name string) result {
		return m.inSandbox(fmt.Sprintf("--bind %s %s --chdir %[2]s", m.scratch(name), m.scratch("seen")), "actiond check --json")
	}
	at("good").verdict(pass)
	at("bad").verdict(fail)
}

func TestASandboxedCallersChecksRunInItsSandbox(t *testing.T) {
	m := newMachine(t).with("ACTIOND_DATABASE_URL=") // which a sandbox without a network cannot reach
	m.write(files{"private/key": ""})
	r := m.repo("app", config("checks: {files: 'test -e $HOME/$(echo ..)/private/key', network: 'readlink /proc/self/ns/net'}"))
	outside := r.log(jobOf(t, r.check(pass), "network"))
	equal(t, outcomes(r.inSandbox("--tmpfs "+m.scratch("private"), "actiond check --json --force").verdict(fail)), "files:failed network:passed")
	inside := r.inSandbox("--unshare-net", "actiond check --json --force").verdict(pass)
	lacks(t, r.log(jobOf(t, inside, "network")), outside)
}

func TestTheFirstCallerLendsItsLimitsToNobody(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {show: 'umask; ulimit -Sn; ulimit -Ht; nice; stat -c %%a source'}").and(files{"source": ""}))
	for _, settings := range []string{"umask 077; ulimit -Sn 200", "umask 022; ulimit -Sn 300", "ulimit -t 1000", "umask 002", "renice -n 19 $$ >/dev/null", "true"} {
		plain := r.sh(settings + "; umask; ulimit -Sn; ulimit -Ht; nice; touch ../new; stat -c %a ../new; rm ../new").exits(0).stdout
		run := r.sh(settings + "; actiond check --json --force").verdict(pass)
		equal(t, settings+"\n"+r.log(jobOf(t, run, "show")), settings+"\n"+plain)
	}
}

func TestADaemonWithLowLimitsLeavesOtherCallersToThemselves(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {show: ulimit -Ht}"))
	equal(t, r.log(jobOf(t, r.sh("ulimit -t 1000; actiond check --json").verdict(pass), "show")), "1000\n")
	equal(t, r.log(jobOf(t, r.check(pass), "show")), r.sh("ulimit -Ht").stdout)
	confined := r.daemon().PID
	r.actiond("start", "-d").exits(0)
	equal(t, r.daemon().PID != confined, true)
}

func TestARunOfASandboxIsNotTakenUpOutsideIt(t *testing.T) {
	m := newMachine(t)
	testkit.Need(t, "bwrap")
	gate := m.gate("g")
	r := m.repo("app", config("checks: {a: '%s'}", gate.command()))
	sandbox := r.start("bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--die-with-parent", "actiond", "check")
	gate.await()
	id := decode[[]api.Action](r.actiond("list", "--json").exits(0))[0].RunID
	must(t, sandbox.Process.Kill())
	sandbox.wait()
	contains(t, r.actiond("wait", id, "--json").verdict(unknown).Summary, "another sandbox")
}

func TestARunUnderRulesThatCannotBeReadIsNotTakenUp(t *testing.T) {
	m := newMachine(t)
	testkit.Need(t, "setpriv")
	if strings.Contains(m.read("/proc/1/status"), "NoNewPrivs:\t1") {
		t.Skip("every process here has NoNewPrivs")
	}
	gate := m.gate("g")
	r := m.repo("app", config("checks: {a: '%s'}", gate.command()))
	confined := r.start("setpriv", "--no-new-privs", "actiond", "check", "--json")
	gate.await()
	must(t, syscall.Kill(r.daemon().PID, syscall.SIGKILL))
	contains(t, confined.wait().verdict(unknown).Summary, "another sandbox")
}

func TestABackgroundCheckFromASandboxIsCarriedThrough(t *testing.T) {
	m := newMachine(t).with("ACTIOND_DATABASE_URL=")
	r := m.repo("app", config("checks: {a: 'echo >> %s'}", m.scratch("ran")))
	r.actiond("list").exits(0)
	r.git("init", "-q", "--bare", m.scratch("remote"))
	r.actiond("hook", "install", "--background").exits(0)
	r.inSandbox("--unshare-net", "git push ../remote main").exits(0).says("checking now")
	equal(t, outcomes(r.inSandbox("--unshare-net", "actiond check --json").verdict(pass)), "a:cached")
	equal(t, outcomes(r.check(pass)), "a:passed")
}

func TestAReadOnlyHomeStillWorksWithItsSettings(t *testing.T) {
	m := newMachine(t).with("ACTIOND_HOME=", "ACTIOND_DATABASE_URL=")
	m.write(files{"user/.localgithub/actions/config.json": `{"profile": "full"}`})
	r := m.repo("app", config("checks: {a: {run: 'false', profiles: [full]}}"))
	readOnly := "--die-with-parent --unshare-pid --proc /proc --ro-bind " + m.scratch("user") + " " + m.scratch("user")
	run := r.inSandbox(readOnly, "actiond check --json").verdict(fail)
	r.inSandbox(readOnly, "actiond show "+run.RunID).says("exit code 1")
}

func TestARunInASandboxCanBeCancelledFromOutside(t *testing.T) {
	m := newMachine(t)
	testkit.Need(t, "bwrap")
	m.actiond("list").exits(0)
	for name, id := range map[string]func(api.Action) string{
		"job": func(job api.Action) string { return job.ID },
		"run": func(job api.Action) string { return job.RunID },
	} {
		gate := m.gate("gate-" + name)
		r := m.repo(name, config("checks: {a: '%s'}", gate.command()))
		sandbox := r.start("bwrap", "--dev-bind", "/", "/", "--die-with-parent", "actiond", "check", "--json")
		gate.await()
		r.actiond("cancel", id(r.jobs("--status", "running")[0])).exits(0)
		equal(t, outcomes(sandbox.wait().verdict(unknown)), "a:cancelled")
	}
}

func TestASandboxWithoutProcIsToldWhatItLacks(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {a: 'true'}"))
	contains(t, r.inSandbox("--tmpfs /proc", "actiond check --json").verdict(unknown).Summary, "needs /proc")
}

// underLandlock runs actiond with the right to write only in these folders of the machine, and in its temporary one.
func (s shell) underLandlock(writable []string, args ...string) result {
	s.t.Helper()
	testkit.Need(s.t, "python3")
	if _, _, err := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); err != 0 {
		s.t.Skip("this kernel has no Landlock")
	}
	const launcher = `import ctypes, os, struct, sys
libc = ctypes.CDLL(None)
CREATE, ADD, RESTRICT, NO_NEW_PRIVS = 444, 445, 446, 38
WRITES = 0x1ff2 | (0x2000 if libc.syscall(CREATE, None, 0, 1) > 1 else 0)
rules = libc.syscall(CREATE, struct.pack("Q", WRITES), 8, 0)
for folder in sys.argv[1].split(":"):
    assert libc.syscall(ADD, rules, 1, struct.pack("=Qi", WRITES, os.open(folder, os.O_PATH)), 0) == 0
assert libc.prctl(NO_NEW_PRIVS, 1, 0, 0, 0) == 0 and libc.syscall(RESTRICT, rules, 0) == 0
os.execv(sys.argv[2], sys.argv[2:])`
	folders := "/dev:" + s.scratch("tmp")
	for _, name := range writable {
		folders += ":" + s.scratch(name)
	}
	return s.start("python3", append([]string{"-c", launcher, folders, program}, args...)...).wait()
}

func TestEachLandlockRuleSetBindsItsOwnCallersChecks(t *testing.T) {
	m := newMachine(t)
	m.write(files{"a/.keep": "", "b/.keep": "", "state/config.json": "{}"})
	r := m.repo("app", config("checks: {a: 'echo > %s', b: 'echo > %s'}", m.scratch("a/new"), m.scratch("b/new")))
	for _, c := range [][2]string{{"a", "a:passed b:failed"}, {"b", "a:failed b:passed"}} {
		equal(t, outcomes(r.underLandlock([]string{"state", c[0]}, "check", "--json", "--force").verdict(fail)), c[1])
	}
	r.check(pass, "--force")
}

func TestAHomeThatLandlockProtectsStillWorks(t *testing.T) {
	m := newMachine(t).with("ACTIOND_HOME=", "ACTIOND_DATABASE_URL=")
	r := m.repo("app", config("checks: {a: 'true'}"))
	check := []string{"check", "--json", "--force", "--no-daemon"}
	r.underLandlock(nil, check...).verdict(pass)
	r.actiond(check...).verdict(pass) // which makes the state folder, and the workspaces beside it
	r.underLandlock(nil, check...).verdict(pass)
	r.underLandlock([]string{"user/.localgithub"}, check...).verdict(pass)
}

func TestAFrozenDaemonIsNamedAndCanBeEnded(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {a: 'true'}"))
	r.check(pass)
	pid := r.daemon().PID
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer syscall.Kill(pid, syscall.SIGCONT) //nolint:errcheck // it is gone unless the test has failed
	doctor := r.start(program, "doctor")
	for _, p := range []*process{r.startCheck(), r.start(program, "status"), r.start(program, "stop")} {
		p.wait().exits(3).says(fmt.Sprintf("(pid %d) does not answer", pid), "stop --force")
	}
	doctor.wait().exits(1).says("does not answer", "stop --force")
	r.actiond("stop", "--force").exits(0)
	r.check(pass)
}

func TestCleanupFreesADiskThatOurLogsHaveFilled(t *testing.T) {
	m := newMachine(t).with("ACTIOND_DATABASE_URL=")
	m.write(files{"state/config.json": "{}"})
	r := m.repo("app", config("checks: {endless: 'yes', large: 'yes | head -c 12000000'}"))
	for _, between := range []string{"true", "actiond stop --force"} {
		r.inSandbox("--die-with-parent --unshare-pid --proc /proc --size 20000000 --tmpfs "+string(m.home()), strings.Join([]string{
			"actiond check endless", "actiond check large", between, "cat /dev/zero > $ACTIOND_HOME/jobs/rest", "actiond cleanup --all || exit 9",
			"rm $ACTIOND_HOME/jobs/rest", "actiond check large",
		}, "; ")).exits(0).says("storing the log", "PASS", "Deleted 2 jobs")
	}
}
