package cli

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/verdict"
)

// watchRun runs a check whose run has these jobs until it was drawn, and returns that drawing.
func watchRun(t *testing.T, width, height int, jobs string) (s *session, drawing string) {
	drawn := make(chan string, 1)
	s = newSession(t, func(request *http.Request, conn net.Conn) {
		answer(200, `{"run": {"run_id": "1", "running": true, "jobs": [`+jobs+`]}}`)(request, conn)
		select {
		case first := <-s.err.written:
			drawn <- first
		case <-time.After(time.Minute):
			close(drawn)
		}
		fmt.Fprint(conn, `{"run": {"run_id": "1", "verification": "pass", "summary": "all is well"}}`)
	}).onTerminal(width, height)
	s.err.written, s.stderr.colour = make(chan string, 1), false
	s.exits(exitPass, "check --json")
	return s, strings.NewReplacer("\x1b[?7l", "", "\x1b[?7h", "").Replace(<-drawn)
}

func TestProgressGoesToStandardErrorAndIsWipedBeforeTheVerdict(t *testing.T) {
	started := time.Now().Add(-2 * time.Second).Format(time.RFC3339Nano)
	s, drawing := watchRun(t, 80, 24, `{"plugin": "lint", "status": "running", "started_at": "`+started+`"},
		{"plugin": "test", "status": "pending", "reason": "waiting for a slot"}`)
	if !regexp.MustCompile(`^● running  lint  \d.*s\n○ pending  test +waiting for a slot\n$`).MatchString(drawing) {
		t.Errorf("drew %q", drawing)
	}
	if !strings.HasSuffix(s.err.String(), "\r\x1b[2A\x1b[J\x1b[?7l\x1b[?7h") {
		t.Errorf("the two lines were not wiped: %q", s.err)
	}
	if out := s.out.String(); !strings.HasPrefix(out, "{") || strings.Contains(out, "\x1b") {
		t.Errorf("printed %q", out)
	}
}

func TestProgressFitsASmallTerminalAndPrefersWhatHasNotEnded(t *testing.T) {
	_, drawing := watchRun(t, 17, 3, `{"plugin": "ended", "status": "done", "outcome": "passed"},
		{"plugin": "first-of-three", "status": "pending"}, {"plugin": "second", "status": "pending"},
		{"plugin": "third", "status": "pending"}`)
	if want := "○ pending  first\n○ pending  secon\n"; drawing != want {
		t.Errorf("drew %q, want %q", drawing, want)
	}
}

func TestAFirstCheckNamesEachSetUpOnceAndShowsItsTime(t *testing.T) {
	s := newSession(t).onTerminal(80, 24)
	s.stderr.colour = false
	greeter, live := &welcome{to: s.stderr}, &liveView{to: s.stderr}
	setups := []verdict.Found{{Name: "install", Runs: "npm ci"}, {Name: "later", Runs: "make"}}
	jobs := []verdict.Job{{Name: "test", Status: verdict.StatusPending, Reason: "running install"}, {Name: "lint"}}
	run := verdict.Run{Introduction: &verdict.Introduction{Setups: setups}, Jobs: jobs}
	greeter.hear(run, live)
	greeter.hear(run, live)
	if want := "Setting up install: npm ci\n"; s.err.String() != want {
		t.Errorf("printed %q, want %q", s.err, want)
	}
	live.draw(greeter.withSetup(run))
	if !regexp.MustCompile(`● running  install  \d\S*s  set-up\n○ pending  test`).MatchString(s.err.String()) {
		t.Errorf("drew %q", s.err)
	}
	if run.Jobs[1].StartedAt = time.Now(); len(greeter.withSetup(run).Jobs) != len(run.Jobs) {
		t.Error("the set-up has a line after the checks have begun")
	}
}

func TestAPipeGetsNoProgressAndAWaitThatTimesOutNoVerdict(t *testing.T) {
	s := newSession(t, func(request *http.Request, conn net.Conn) {
		answer(200, `{"run": {"running": true, "jobs": [{"plugin": "lint", "status": "pending"}]}}`)(request, conn)
		_, _ = io.Copy(io.Discard, conn) // until the command gives up
	})
	timeout := (2 * redrawInterval).String()
	s.exits(exitUnknown, "wait 1 --timeout "+timeout)
	if got := s.out.String() + s.err.String(); got != "actiond: no verdict yet after "+timeout+"; the run goes on\n" {
		t.Errorf("printed %q", got)
	}
}
