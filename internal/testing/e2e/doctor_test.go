package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"actiond/internal/cli/doctor"
	"actiond/internal/core/verdict"
	"actiond/internal/testing/testkit"
)

// doctor requires the exit code and a remedy for each problem, and returns one line a finding.
func (s shell) doctor(code int) string {
	s.t.Helper()
	var lines []string
	for _, finding := range decode[doctor.Report](s.actiond("doctor", "--json").exits(code)).Findings {
		equal(s.t, finding.Remedy == "", finding.Level == doctor.OK)
		lines = append(lines, fmt.Sprintf("%s %s %s", finding.Category, finding.Level, finding.Message))
	}
	return strings.Join(lines, "\n")
}

func TestDoctorOnAFreshMachineFindsNothingWrongAndChangesNothing(t *testing.T) {
	m := newMachine(t)
	findings := m.doctor(0)
	for category := range strings.FieldsSeq("System Dependencies Service Ports Directories Storage Plugins Web") {
		contains(t, findings, category+" ")
	}
	lacks(t, findings, "FATAL", "Service WARN")
	equal(t, m.kept("*"), 0)
	m.actiond("doctor").exits(0).says("INFO  LGH is not running", "→ it is optional")
}

func TestDoctorNamesWhatIsBroken(t *testing.T) {
	m := newMachine(t).with("ACTIOND_DATABASE_URL=")
	contains(t, m.with("PATH="+m.scratch("bin")).doctor(1), "Dependencies FATAL git is not installed", "Dependencies INFO go is not on PATH")
	m.write(files{"old/git": "#!/bin/sh\necho git version 2.20.1\n"})
	contains(t, m.with("PATH="+m.scratch("old")).doctor(1), "FATAL git version 2.20.1 is too old")
	contains(t, m.with("ACTIOND_HOME="+m.scratch("old/git/state")).doctor(1), "Directories FATAL")

	refused := m.with(fmt.Sprintf("ACTIOND_DATABASE_URL=postgres://me:made-up-password@127.0.0.1:%d/db", testkit.FreePort(t))).doctor(1)
	contains(t, refused, "Storage FATAL the database")
	lacks(t, refused, "made-up-password")

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	m.write(files{
		"state/config.json": "{,}", "state/engine.db": strings.Repeat("no database ", 100), "state/actiond.pid": "1",
		"user/.localgithub/plugins/mine/manifest.json": "{",
	})
	contains(t, m.with(fmt.Sprint("ACTIOND_PORT=", taken.Addr().(*net.TCPAddr).Port)).doctor(1),
		"Storage FATAL "+m.scratch("state/config.json:1"), "the database is damaged", "Ports WARN", "Service WARN", "Plugins WARN", "mine/manifest.json")
}

func TestDoctorTellsWhetherTheHookFires(t *testing.T) {
	repo := newMachine(t).repo("app", oneCheck("true"))
	contains(t, repo.doctor(0), "INFO this repository has no pre-push hook")
	repo.actiond("hook", "install").exits(0)
	contains(t, repo.doctor(0), "OK the pre-push hook fires")
	repo.git("config", "core.hooksPath", ".husky/_")
	contains(t, repo.doctor(0), "WARN our pre-push hook was installed but does not fire")
	repo.actiond("hook", "install").exits(0)
	contains(t, repo.doctor(0), "OK the pre-push hook fires")
}

func TestDoctorFollowsTheWayToLGH(t *testing.T) {
	h, _, _ := connectedHub(newMachine(t), nil)
	eventually(t, "the service knows", func() bool { return h.daemon().LGHConnected })
	contains(t, h.doctor(0), "OK LGH is connected", "`lgh up` asks port")
	h.actiond("stop").exits(0)
	contains(t, h.doctor(0), "WARN LGH is running, but nothing checks")
}

func TestSetupKeepsEditsUnlessForced(t *testing.T) {
	m := newMachine(t)
	example := m.in("user/.localgithub/plugins/example")
	m.actiond("setup", "--skip-plugins").exits(0).says("Ready")
	equal(t, example.read("run.sh"), "")
	m.actiond("setup").exits(0).says(example.dir)
	original := example.read("run.sh")
	project := files{".actiond.yml": "checks:\n  unit: {run: 'true'}\n"}
	lacks(t, outcomes(m.repo("app", project).check(verdict.Pass)), "example")
	contains(t, outcomes(m.repo("actiond-example", project).check(verdict.Pass)), "example:skipped")

	example.write(files{"run.sh": "edited", "notes": "mine"})
	m.actiond("setup", "--start").exits(0).says("is running")
	equal(t, m.daemon().Service, true)
	equal(t, example.read("run.sh"), "edited")
	m.actiond("setup", "--force").exits(0)
	equal(t, example.read("run.sh")+example.read("notes"), original+"mine")
}

func TestDoctorNoticesThatGoChecksAreOff(t *testing.T) {
	m := newMachine(t)
	m.write(files{"state/config.json": `{"plugins": {"go-lint": {"enabled": false}}}`})
	contains(t, m.doctor(0), "Plugins WARN switched off in every repository: go-lint")
	m.actiond("plugins", "restore-go").exits(0)
	lacks(t, m.doctor(0), "Plugins WARN")
}

func TestDoctorNoticesAMisspeltSetting(t *testing.T) {
	m := newMachine(t)
	m.configure(`{"slot": 2}`)
	contains(t, m.doctor(1), `unknown key "slot"; did you mean "slots"?`)
	for key, content := range map[string]string{"parallelism": `{"parallelism": 2}`, "forever": `{"retention": {"forever": true}}`, "enable": "\ufeff" + `{"plugins": {"go-lint": {"enable": false}}}`} {
		m.configure(content)
		contains(t, m.doctor(0), "Storage WARN", fmt.Sprintf("the key %q has no effect", key))
	}
	m.configure(`{"slots": 2, "projects": {"/src/shop": {"plugins": {"go-lint": {"enabled": false}}}}}`)
	lacks(t, m.doctor(0), "has no effect")
}
