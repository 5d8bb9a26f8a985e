package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/client"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
	"actiond/internal/testing/testkit"
)

// patience only turns a hang into a failure; nothing waits for it to pass.
const patience = 3 * time.Minute

// shell is a user's terminal: a folder and an environment on a machine of its own.
type shell struct {
	t    *testing.T
	root string // the machine: scratch space that no repository contains
	dir  string
	env  []string
}

const (
	pass    = verdict.Pass
	fail    = verdict.Fail
	unknown = verdict.Unknown
)

type files map[string]string

// config is a repository whose only file is .actiond.yml.
func config(format string, args ...any) files {
	return files{".actiond.yml": fmt.Sprintf(format, args...)}
}

func (f files) and(more files) files {
	maps.Copy(f, more)
	return f
}

// newMachine makes the test parallel and gives it an empty home.
func newMachine(t *testing.T) shell {
	t.Helper()
	t.Parallel()
	return newLoneMachine(t)
}

// newLoneMachine is for a test that waits for idle time, which the others would take from it.
func newLoneMachine(t *testing.T) shell {
	t.Helper()
	root, err := os.MkdirTemp("", "e2e-")
	must(t, err)
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	s := furnish(t, root)
	t.Cleanup(func() {
		s.shutDown()
		_ = disk.RemoveAll(root)
	})
	return s
}

// furnish makes a machine of a folder.
func furnish(t *testing.T, root string) shell {
	t.Helper()
	s := shell{t: t, root: root, dir: root, env: append([]string{
		"HOME=" + root + "/user", "ACTIOND_HOME=" + root + "/state", "ACTIOND_PORT=0", "TMPDIR=" + root + "/tmp",
		"PATH=" + root + "/bin:" + filepath.Dir(program) + ":" + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1", "GOPROXY=off", "GOTOOLCHAIN=local", "GORACE=atexit_sleep_ms=0",
		"ACTIOND_DATABASE_URL=" + testkit.DatabaseURL(t),
	}, goSettings...)}
	s.write(files{"tmp/.keep": "", "bin/.keep": "", "user/.config/go/telemetry/mode": "off", "user/.gitconfig": `[user]
	name = Test
	email = test@example.com
[init]
	defaultBranch = main
[protocol "file"]
	allow = always
`})
	return s
}

// shutDown stops the machine's daemons, and looks for trouble in their logs.
func (s shell) shutDown() {
	for _, dir := range []home.Dir{s.home(), home.Dir(s.scratch("user/.localgithub/actions"))} {
		_, _ = client.Existing(dir).Stop(context.Background(), true)
		log := s.read(dir.DaemonLog())
		quoted := 0 // from the output of a project's tests
		for line := range strings.Lines(log) {
			if strings.Contains(line, `"layer":"ai"`) || strings.Contains(line, "panicked at") {
				quoted += strings.Count(line, "panic")
			}
		}
		if strings.Contains(log, "DATA RACE") || strings.Count(log, "panic") > quoted {
			s.t.Error("the daemon raced or panicked")
		}
		if s.t.Failed() && log != "" {
			s.t.Logf("daemon log:\n%s", log[max(0, len(log)-6000):])
		}
	}
}

func (s shell) home() home.Dir { return home.Dir(s.root + "/state") }

func (s shell) stopDaemon() { _, _ = client.Existing(s.home()).Stop(context.Background(), true) }

// scratch returns a path outside every repository.
func (s shell) scratch(name string) string { return filepath.Join(s.root, name) }

func (s shell) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.dir, name)
}

func (s shell) in(dir string) shell {
	s.dir = s.path(dir)
	return s
}

func (s shell) with(env ...string) shell {
	s.env = append(slices.Clone(s.env), env...)
	return s
}

// repo makes a repository with the files committed, and returns a shell in it.
func (s shell) repo(name string, content files) shell {
	s.t.Helper()
	s.git("init", "-q", s.scratch(name))
	repo := s.in(s.scratch(name))
	repo.commit(content)
	return repo
}

// write saves files. One that starts with #! is executable.
func (s shell) write(content files) {
	s.t.Helper()
	for name, text := range content {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
		// A fork in another test must not inherit a script that is open for writing.
		syscall.ForkLock.RLock()
		err := os.WriteFile(s.path(name), []byte(text), mode)
		syscall.ForkLock.RUnlock()
		must(s.t, err)
	}
}

// read returns a file's content, or "" when there is none.
func (s shell) read(name string) string {
	content, _ := os.ReadFile(s.path(name))
	return string(content)
}

// lines counts a file's lines, as of a tally that a check appends to.
func (s shell) lines(name string) int { return strings.Count(s.read(name), "\n") }

func (s shell) commit(content files) string {
	s.t.Helper()
	s.write(content)
	s.git("add", "-A")
	s.git("commit", "-q", "--allow-empty", "-m", "work")
	return s.git("rev-parse", "HEAD")
}

func (s shell) git(args ...string) string {
	s.t.Helper()
	return strings.TrimSpace(s.start("git", args...).wait().exits(0).stdout)
}

func (s shell) sh(script string) result {
	s.t.Helper()
	return s.start("sh", "-c", script).wait()
}

func (s shell) actiond(args ...string) result {
	s.t.Helper()
	return s.start(program, args...).wait()
}

// check runs `actiond check` and requires the given verdict.
func (s shell) check(want verdict.Verification, args ...string) verdict.Run {
	s.t.Helper()
	return s.startCheck(args...).wait().verdict(want)
}

func (s shell) startCheck(args ...string) *process {
	s.t.Helper()
	return s.start(program, append([]string{"check", "--json"}, args...)...)
}

func (s shell) log(job verdict.Job) string {
	s.t.Helper()
	return s.actiond("log", job.ID).exits(0).stdout
}

func (s shell) daemon() api.DaemonStatus {
	s.t.Helper()
	status, err := client.Existing(s.home()).Status(s.t.Context())
	must(s.t, err)
	return status
}

type process struct {
	*exec.Cmd
	t        *testing.T
	out, err bytes.Buffer
}

func (s shell) start(name string, args ...string) *process {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, name, args...), t: s.t}
	p.Dir, p.Env, p.Stdout, p.Stderr, p.WaitDelay = s.dir, s.env, &p.out, &p.err, 10*time.Second
	must(s.t, p.Start())
	return p
}

func (p *process) wait() result {
	p.t.Helper()
	if err := p.Wait(); errors.Is(err, exec.ErrWaitDelay) {
		p.t.Fatalf("%v left a process holding its output open", p.Args)
	}
	return result{t: p.t, args: p.Args, code: p.ProcessState.ExitCode(), stdout: p.out.String(), stderr: p.err.String()}
}

type result struct {
	t              *testing.T
	args           []string
	code           int
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("%q exited with %d\n%.6000s\n%.3000s", r.args, r.code, r.stdout, r.stderr)
}

func (r result) exits(code int) result {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("want exit code %d, but %v", code, r)
	}
	return r
}

// says requires each text on stdout or stderr.
func (r result) says(texts ...string) result {
	r.t.Helper()
	contains(r.t, r.stdout+r.stderr, texts...)
	return r
}

var exitCodes = map[verdict.Verification]int{pass: 0, fail: 1, unknown: 3}

// verdict requires the JSON and the exit code of the given verdict.
func (r result) verdict(want verdict.Verification) verdict.Run {
	r.t.Helper()
	r.exits(exitCodes[want])
	run := decode[verdict.Run](r)
	if run.Verification != want || run.Success != (want == verdict.Pass) {
		r.t.Fatalf("want %s, but %v", want, r)
	}
	return run
}

func decode[T any](r result) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		r.t.Fatalf("%v: %v", err, r)
	}
	return value
}

// jobOf returns the run's job for a check.
func jobOf(t *testing.T, run verdict.Run, name string) verdict.Job {
	t.Helper()
	i := slices.IndexFunc(run.Jobs, func(job verdict.Job) bool { return job.Name == name })
	if i < 0 {
		t.Fatalf("no job %s among %s", name, outcomes(run))
	}
	return run.Jobs[i]
}

// outcomes sums a run up as "a:passed b:cached c:failed".
func outcomes(run verdict.Run) string {
	var words []string
	for _, job := range run.Jobs {
		outcome := cmp.Or(string(job.Outcome), string(job.Status))
		if job.Cached {
			outcome = "cached"
		}
		words = append(words, job.Name+":"+outcome)
	}
	return strings.Join(words, " ")
}

// gate holds a check at a known point until the test lets it go on.
type gate struct {
	t       *testing.T
	arrived *os.File
	opened  *os.File
}

func (s shell) gate(name string) gate {
	s.t.Helper()
	fifo := func(suffix string) *os.File {
		must(s.t, syscall.Mkfifo(s.scratch(name+suffix), 0o600))
		file, err := os.OpenFile(s.scratch(name+suffix), os.O_RDWR, 0)
		must(s.t, err)
		s.t.Cleanup(func() { file.Close() })
		return file
	}
	return gate{t: s.t, arrived: fifo(".arrived"), opened: fifo(".opened")}
}

// command is the shell text that waits at the gate.
func (g gate) command() string {
	return fmt.Sprintf("echo $$ >%s; read go <%s", g.arrived.Name(), g.opened.Name())
}

// await returns the process id of the next shell to reach the gate.
func (g gate) await() int {
	g.t.Helper()
	_ = g.arrived.SetReadDeadline(time.Now().Add(patience)) // macOS has none for pipes with a name
	var line []byte
	for next := make([]byte, 1); next[0] != '\n'; line = append(line, next...) {
		_, err := g.arrived.Read(next)
		must(g.t, err)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(line)))
	must(g.t, err)
	return pid
}

// open lets one shell through.
func (g gate) open() {
	g.t.Helper()
	_, err := g.opened.WriteString("\n")
	must(g.t, err)
}

// eventually waits for a state that no signal announces.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-ticker.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !bytes.Contains(stat, []byte(") Z "))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%.6000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("do not want %q in:\n%.6000s", part, text)
		}
	}
}
