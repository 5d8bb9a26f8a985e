package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"actiond/internal/cli/doctor"
	"actiond/internal/testing/testkit"
)

// doctor requires the exit code and a remedy for each problem, and returns one line a finding.
func (s shell) doctor(code int) string {
	s.t.Helper()
	return findingsOf(s.actiond("doctor", "--json").exits(code))
}

func findingsOf(report result) string {
	var lines []string
	for _, finding := range decode[doctor.Report](report).Findings {
		equal(report.t, finding.Remedy == "", finding.Level == doctor.OK)
		lines = append(lines, fmt.Sprintf("%s %s %s", finding.Category, finding.Level, finding.Message))
	}
	return strings.Join(lines, "\n")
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

func TestDoctorFollowsTheWayToLGH(t *testing.T) {
	h, _, _ := connectedHub(newMachine(t), nil)
	eventually(t, "the service knows", func() bool { return h.daemon().LGHConnected })
	contains(t, h.doctor(0), "OK LGH is connected", "`lgh up` asks port")
	h.actiond("stop").exits(0)
	contains(t, h.doctor(0), "WARN LGH is running, but nothing checks")
}
