package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"actiond/internal/door/client"
	"actiond/internal/sys/environ"
)

// recording keeps what a command writes to one stream.
type recording struct {
	mu      sync.Mutex
	text    strings.Builder
	refusal error
	written chan string // if set, it hears of those writes that it has room for
}

func (r *recording) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case r.written <- string(p):
	default:
	}
	r.text.Write(p)
	return len(p), r.refusal
}

func (*recording) Close() error { return nil }

func (r *recording) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

// reply is the engine's answer to one request.
type reply func(request *http.Request, conn net.Conn)

func answer(status int, body string) reply {
	return func(_ *http.Request, conn net.Conn) { fmt.Fprintf(conn, "HTTP/1.1 %d Reply\r\n\r\n%s", status, body) }
}

// session is one command in an empty home, with an engine that gives the replies in turn. It must use up all of them.
type session struct {
	*app
	t        *testing.T
	out, err *recording
	dir      string
}

func newSession(t *testing.T, replies ...reply) *session {
	s := &session{t: t, out: &recording{}, err: &recording{}, dir: t.TempDir()}
	left := make(chan reply, len(replies))
	for _, reply := range replies {
		left <- reply
	}
	close(left)
	var serving sync.WaitGroup
	t.Cleanup(func() {
		serving.Wait()
		if len(left) > 0 {
			t.Errorf("%d replies were never asked for", len(left))
		}
	})
	via := client.Over(func(context.Context) (net.Conn, error) {
		reply, expected := <-left
		if !expected {
			t.Error("the engine was asked once too often")
			return nil, errors.New("no reply is left")
		}
		near, far := net.Pipe()
		serving.Go(func() { serve(far, reply) })
		return near, nil
	})
	s.app = &app{
		stdin:  io.NopCloser(strings.NewReader("")),
		stdout: output{WriteCloser: s.out}, stderr: output{WriteCloser: s.err},
		env:    environ.Env{"HOME": s.dir, "PATH": os.Getenv("PATH")},
		setenv: func(string, string) error { return nil },
		getwd:  func() (string, error) { return s.dir, nil },
		client: func() (*client.Client, error) { return via, nil },
	}
	return s
}

func serve(conn net.Conn, reply reply) {
	defer conn.Close()
	request, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return
	}
	body, _ := io.ReadAll(request.Body) // a pipe has no buffer, so the command reads no reply before this
	request.Body = io.NopCloser(strings.NewReader(string(body)))
	reply(request, conn)
}

func (s *session) onTerminal(width, height int) *session {
	for _, stream := range []*output{&s.stdout, &s.stderr} {
		stream.terminal, stream.colour = true, true
		stream.size = func() (int, int, error) { return width, height, nil }
	}
	return s
}

func (s *session) exec(line string) exitCode { return s.run(s.t.Context(), strings.Fields(line)) }

func (s *session) exits(want exitCode, line string) *session {
	s.t.Helper()
	if got := s.exec(line); got != want {
		s.t.Errorf("%s: %v, want %v\n%s%s", line, got, want, s.out, s.err)
	}
	return s
}

func holds(t *testing.T, text fmt.Stringer, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text.String(), part) {
			t.Errorf("want %q in %q", part, text)
		}
	}
}

func ended(verification string) reply {
	return answer(200, fmt.Sprintf(`{"run": {"run_id": "1", "verification": %q, "jobs": []}}`, verification))
}

func TestOnlyAPassExitsWithZero(t *testing.T) {
	for name, c := range map[string]struct {
		reply reply
		want  exitCode
	}{
		"pass":              {ended("pass"), exitPass},
		"fail":              {ended("fail"), exitFail},
		"unknown":           {ended("unknown"), exitUnknown},
		"no verdict":        {ended(""), exitUnknown},
		"a word of no rule": {ended("passed"), exitUnknown},
		"a refusal":         {answer(400, "no such check"), exitUsage},
		"an engine's error": {answer(500, "the disk is full"), exitUnknown},
		"an error later on": {answer(200, `{"run": {"running": true, "success": true, "verification": "pass"}}
			{"error": "the disk is full"}`), exitUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			for _, line := range []string{"check", "wait 1", "retry 1"} {
				newSession(t, c.reply).exits(c.want, line)
				var printed struct{ Verification string }
				s := newSession(t, c.reply).exits(c.want, line+" --json")
				err := json.Unmarshal([]byte(s.out.String()), &printed)
				if err != nil || (printed.Verification == "pass") != (c.want == exitPass) {
					t.Errorf("%s --json: printed %q, %v", line, printed.Verification, err)
				}
			}
		})
	}
}

func TestAPassThatCannotBePrintedIsNoPass(t *testing.T) {
	for _, line := range []string{"check", "check --json"} {
		s := newSession(t, ended("pass"))
		s.out.refusal = syscall.ENOSPC
		holds(t, s.exits(exitUnknown, line).err, "no space left")
	}
}

func TestACheckIsAskedForWithTheCommandsOwnFolderAndEnvironment(t *testing.T) {
	var sent strings.Builder
	s := newSession(t, func(request *http.Request, conn net.Conn) {
		_, _ = io.Copy(&sent, request.Body)
		ended("pass")(request, conn)
	})
	t.Setenv("OF_THE_PROCESS", "1")
	s.env["OF_THE_COMMAND"] = "1"
	s.exits(exitPass, "check lint --rev v1")
	holds(t, &sent, s.dir, `"OF_THE_COMMAND=1"`, `"lint"`, `"v1"`)
	if strings.Contains(sent.String(), "OF_THE_PROCESS") {
		t.Errorf("sent %s", &sent)
	}
}

func TestNothingIsCheckedWithoutAWorkingFolder(t *testing.T) {
	s := newSession(t)
	s.getwd = func() (string, error) { return "", os.ErrNotExist }
	s.exits(exitUnknown, "check")
}

func TestMistakenCommandLinesExitWithTwoAndSayWhatFits(t *testing.T) {
	for line, answer := range map[string]string{
		"chek":                       "unknown command",
		"help chek":                  `did you mean "check"?`,
		"completion bsh":             `did you mean "bash"?`,
		"hook instal":                `did you mean "install"?`,
		"status now":                 "`actiond status` takes no argument",
		"show":                       "one id; `actiond list`",
		"watch show":                 "`actiond watch list`",
		"chains get":                 "`actiond chains list` shows them",
		"chains config key":          "`actiond chains config KEY VALUE`",
		"migrate now":                "takes no argument",
		"diagnose one two":           "the form is",
		"completion bash now":        "takes no argument",
		"builtin":                    "`actiond builtin NAME [ARG...]`",
		"log one two":                "`actiond log [ID]`",
		"check --forse":              "did you mean --force?",
		"wait abcd --timeout 5":      "such as 90s",
		"wait abcd --timeout -5s":    "cannot be negative",
		"list -n all":                "--limit takes a whole number",
		"cleanup --days 30 --all":    "any age",
		"log abcd --context 2":       "--search",
		"log abcd -f -n 2":           "whole log",
		"chains get one":             "a whole number",
		"watch --interval 0":         "cannot be 0",
		"open --no-daemon":           "leave out --no-daemon",
		"worker":                     "ACTIOND_WORKER_TOKEN",
		"setup --mcp claude --force": "only registers",
	} {
		s := newSession(t).exits(exitUsage, line)
		holds(t, s.err, answer)
		if s.out.String() != "" {
			t.Errorf("%s: printed %q on stdout", line, s.out)
		}
	}
}

func TestHelpGoesToStandardOutputAndNeedsNoEngine(t *testing.T) {
	for line, want := range map[string]string{
		"--version": "actiond version ", "help hook install": "--background", "hook": "uninstall",
		"completion bash": "__start_actiond",
	} {
		s := newSession(t).exits(exitPass, line)
		holds(t, s.out, want)
		if s.err.String() != "" {
			t.Errorf("%s: printed %q on stderr", line, s.err)
		}
	}
}

func TestALogIsDiagnosedFromStandardInput(t *testing.T) {
	s := newSession(t)
	s.stdin = io.NopCloser(strings.NewReader("main.c:1:1: error: unknown type name widget_t\n"))
	holds(t, s.exits(exitPass, "diagnose - --no-ledger").out, "widget_t", "standard input")
}

func TestNoPrintedArgumentSteersTheTerminal(t *testing.T) {
	printed := &recording{}
	out := output{WriteCloser: printed, colour: true}.screen()
	out.printf("%s %s %d\n", "a\x1b[2Jb", cell{"c\x1b[2Jd", bold}, 1)
	if err := out.Flush(); err != nil || printed.String() != "ab \x1b[1mcd\x1b[0m 1\n" {
		t.Errorf("printed %q, %v", printed, err)
	}
}
