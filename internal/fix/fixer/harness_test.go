package fixer

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"actiond/internal/ecosystem"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
	"actiond/internal/sys/proc"
	"actiond/internal/sys/sandbox"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	sandbox.RunShim()
	if len(os.Args) > 2 && os.Args[1] == "builtin" { // a built-in calls the program that runs it
		if ecosystem.RunHelper(context.Background(), ".", os.Stdout, os.Args[2], os.Args[3:]) != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

type files map[string]string

// project is a user's repository, on a machine with an empty home.
type project struct {
	t       testing.TB
	machine string
	root    string
	env     environ.Env
	engine  *engine.Engine
}

// goCache keeps the standard library built although every test has an empty home.
var goCache = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOCACHE").Output()
	return strings.TrimSpace(string(out))
})

func newProject(t testing.TB, content files) project {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	if _, err := sandbox.Detect(); err != nil {
		t.Skip(err)
	}
	machine, err := os.MkdirTemp("", "fix-") // short enough for a socket's path
	must(t, err)
	t.Cleanup(func() { _ = disk.RemoveAll(machine) })
	machine, err = filepath.EvalSymlinks(machine)
	must(t, err)
	p := project{t: t, machine: machine, root: machine + "/project", env: environ.Env{
		// The system's Python comes first, because it is the one with pytest.
		"HOME": machine + "/user", "PATH": machine + "/bin:" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM": "1",
		"GOCACHE": goCache(), "GOPROXY": "off", "GOTOOLCHAIN": "local",
	}}
	p.write(files{"../user/.config/go/telemetry/mode": "off", "../user/.gitconfig": "[user]\nname = Test\nemail = test@example.com\n", "../bin/.keep": ""})
	must(t, os.Symlink("/usr/bin/python3", machine+"/bin/python3"))
	p.engine = newEngine(t, home.Dir(machine+"/state"), p.env)
	p.write(content)
	p.sh("git init -q -b main && git add -A && git commit -qm 'Add the project'")
	return p
}

func newEngine(t testing.TB, state home.Dir, env environ.Env) *engine.Engine {
	must(t, state.Create())
	db, err := store.Open(t.Context(), state.Path("history.db"))
	must(t, err)
	t.Cleanup(func() { db.Close() })
	e := engine.New(state, db, slog.New(slog.DiscardHandler))
	e.Host.Serve("", env.List())
	must(t, e.StartInline())
	t.Cleanup(e.Close)
	return e
}

func (p project) write(content files) {
	p.t.Helper()
	for name, text := range content {
		must(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.root, name)), 0o755))
		must(p.t, os.WriteFile(filepath.Join(p.root, name), []byte(text), 0o644))
	}
}

func (p project) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = p.root, p.env.List()
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// request has a shell script as its agent, and one round.
func (p project) request(script string) Request {
	p.t.Helper()
	repo, err := p.engine.Host.Find(p.t.Context(), p.root, p.env)
	must(p.t, err)
	defer repo.Close()
	snapshot, err := repo.Snapshot(p.t.Context())
	must(p.t, err)
	return Request{Repo: repo.Location, Snapshot: snapshot, Env: p.env, Rounds: 1, Agent: config.Agent{Command: script}}
}

// fix requires the outcome, and each text among the reasons.
func (p project) fix(request Request, want Outcome, reasons ...string) Result {
	p.t.Helper()
	result, err := Fix(p.t.Context(), p.engine, request)
	must(p.t, err)
	if result.Outcome != want {
		logs, _ := exec.Command("sh", "-c", `tail -n 15 "$0"/jobs/*/output.log`, result.Logs).Output()
		p.t.Fatalf("want %s, got %s: %q\n%s", want, result.Outcome, result.Reasons, logs)
	}
	contains(p.t, strings.Join(result.Reasons, "\n"), reasons...)
	return result
}

func read(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("do not want %q in:\n%s", part, text)
		}
	}
}
