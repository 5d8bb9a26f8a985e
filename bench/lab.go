package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/sys/disk"
)

// lab is a temporary machine state with a running service.
type lab struct {
	root, program string
	env           []string
	runs          int
	edits         int

	url, token string // of the service, after signIn
	session    struct{ Key string }
}

// failure unwinds a scenario, whose every step must succeed for its figures to mean anything.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func mustGet[T any](value T, err error) T {
	must(err)
	return value
}

// recoverFailure must be deferred.
func recoverFailure(err *error) {
	if cause := recover(); cause != nil {
		failed, ours := cause.(failure)
		if !ours {
			panic(cause)
		}
		*err = failed.error
	}
}

func inLab(program string, runs int, scenario func(*lab)) (err error) {
	defer recoverFailure(&err)
	root := mustGet(os.MkdirTemp("", "actiond-bench-"))
	defer disk.RemoveAll(root) //nolint:errcheck // it is a temporary folder
	l := &lab{root: root, program: program, runs: runs}
	l.env = append(os.Environ(), "ACTIOND_HOME="+root+"/state", "ACTIOND_PORT=0", "ACTIOND_LGH_URL=", "NO_COLOR=1", "PYTHONDONTWRITEBYTECODE=",
		"TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "ACT_DISABLE_VERSION_CHECK=1", "PREK_HOME="+root+"/prek",
		"GIT_AUTHOR_NAME=Bench", "GIT_COMMITTER_NAME=Bench", "EMAIL=bench@example.com")
	if l.program == "" {
		l.program = filepath.Join(root, "actiond")
		l.run(".", "env", "CGO_ENABLED=0", "go", "build", "-o", l.program, "actiond/cmd/actiond")
	}
	l.run(root, "env", "HOME="+root, l.program, "start", "-d") // away from the user's LGH
	defer l.run(root, l.program, "stop", "--force")
	scenario(l)
	return nil
}

func (l *lab) command(dir string, argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, l.env
	return cmd
}

func (l *lab) run(dir string, argv ...string) string {
	out, err := l.command(dir, argv...).CombinedOutput()
	if err != nil {
		must(fmt.Errorf("%q: %w\n%s", argv, err, out))
	}
	return string(out)
}

func (l *lab) write(path, content string) {
	must(os.MkdirAll(filepath.Dir(path), 0o755))
	must(os.WriteFile(path, []byte(content), 0o644))
}

// repo commits the files to a new repository.
func (l *lab) repo(name string, files map[string]string) string {
	dir := filepath.Join(l.root, name)
	for path, content := range files {
		l.write(filepath.Join(dir, path), content)
	}
	// Git reads a file again while it is as young as the index, which no real repository's all are.
	l.run(dir, "sh", "-c", "find . -type f -exec touch -t 202001010000 {} + && git init -q && git add -A && git -c gc.auto=0 commit -qm start")
	return dir
}

// edit returns a step that gives a file content it never had.
func (l *lab) edit(path, format string) func() {
	return func() {
		l.edits++
		l.write(path, fmt.Sprintf(format, time.Now().UnixNano()+int64(l.edits)))
	}
}

// contender is one command of a comparison.
type contender struct {
	name   string
	dir    string
	argv   []string
	call   func() string // in place of argv
	before func()        // not timed
	expect string        // must be in its output, to prove that it did the work in question
}

// compare times actiond, which comes first, and each installed peer.
func (l *lab) compare(title string, runs int, contenders ...contender) {
	const warmUp = 3
	contenders = slices.DeleteFunc(contenders, func(c contender) bool {
		missing := c.call == nil && !isInstalled(c.argv[0])
		if missing {
			fmt.Printf("  (%s is not installed)\n", c.argv[0])
		}
		return missing
	})
	times := make([][]time.Duration, len(contenders))
	for round := -warmUp; round < runs; round++ {
		for i, c := range contenders {
			if c.before != nil {
				c.before()
			}
			if c.call == nil {
				c.call = func() string { return l.run(c.dir, c.argv...) }
			}
			start := time.Now()
			out := c.call()
			took := time.Since(start)
			l.settle()
			if round < 0 {
				continue
			}
			if times[i] = append(times[i], took); !strings.Contains(out, c.expect) {
				must(fmt.Errorf("%s did not say %q:\n%s", c.name, c.expect, out))
			}
		}
	}
	ours := median(times[0])
	fmt.Printf("  %s\n    %-28s %8.1f ms\n", title, contenders[0].name, ours)
	for i, c := range contenders[1:] {
		theirs := median(times[i+1])
		fmt.Printf("    %-28s %8.1f ms   actiond takes %.2fx\n", c.name, theirs, ours/theirs)
	}
}

// settle waits for the daemon to clean its workspaces, which would slow whoever is timed next.
func (l *lab) settle() {
	for _, path := range mustGet(filepath.Glob(filepath.Join(l.root, "state", "workspaces", "*", "[0-9]*.lock"))) {
		mustGet(disk.Lock(context.Background(), path)).Close()
	}
}

func isInstalled(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func (l *lab) timeRun(dir string, argv ...string) time.Duration {
	start := time.Now()
	l.run(dir, argv...)
	return time.Since(start)
}

func median(times []time.Duration) (milliseconds float64) {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Millisecond)
}
