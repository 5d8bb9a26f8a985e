// Package git reads repositories through the git program. Nothing here writes
// to a user's repository: new objects go to a private folder.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/world"
)

// Runner runs git in one folder with one environment.
type Runner struct {
	program string
	dir     string
	env     environ.Env
	flags   []string // before every command
	umask   string   // empty for our own
	// meanwhile, if set, is called once git has started. A goroutine beside it would often delay that start.
	meanwhile func()
}

// NewRunner finds git on env's PATH.
func NewRunner(env environ.Env, dir string) (Runner, error) {
	program, ok := env.LookPath("git", "")
	if !ok {
		return Runner{}, fault.New(fault.Internal, "git is not installed; searched PATH=%s", env["PATH"])
	}
	return Runner{program: program, dir: dir, env: env.With(environ.Env{
		"GIT_OPTIONAL_LOCKS":  "0", // even `git status` would rewrite the index
		"GIT_NO_LAZY_FETCH":   "1",
		"GIT_TERMINAL_PROMPT": "0",
		"LC_ALL":              "C",
	})}, nil
}

// With returns a runner with further variables.
func (r Runner) With(env environ.Env) Runner {
	r.env = r.env.With(env)
	return r
}

// WithUmask returns a runner whose git creates files under this mask.
func (r Runner) WithUmask(mask uint64) Runner {
	if r.umask = ""; mask != world.Current().Limits.Umask {
		r.umask = fmt.Sprintf("%03o", mask)
	}
	return r
}

// In returns a runner for another folder.
func (r Runner) In(dir string) Runner {
	r.dir = dir
	return r
}

// Error is a git command that failed.
type Error struct {
	Command  string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string { return fmt.Sprintf("git %s failed: %s", e.Command, e.Stderr) }

// ExitedWith reports whether err is git exiting with the given code.
func ExitedWith(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.ExitCode == code
}

// Run returns the command's output.
func (r Runner) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, "", args...)
}

// Line returns the command's output without its final newline.
func (r Runner) Line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// List returns the records of a command that is run with -z.
func (r Runner) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Run(ctx, args...)
	return Records(out), err
}

// Feed is Run with standard input.
func (r Runner) Feed(ctx context.Context, input string, args ...string) (string, error) {
	var stdin io.Reader
	if input != "" {
		stdin = strings.NewReader(input)
	}
	var stdout strings.Builder
	err := r.Stream(ctx, stdin, &stdout, args...)
	return stdout.String(), err
}

// Stream is Feed for input and output too large to hold.
func (r Runner) Stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := r.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	err := cmd.Start()
	if err == nil {
		if r.meanwhile != nil {
			r.meanwhile()
		}
		err = cmd.Wait()
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		name := args[slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") })]
		return &Error{Command: name, ExitCode: exit.ExitCode(), Stderr: explain(stderr.String(), exit)}
	}
	return err
}

func (r Runner) command(ctx context.Context, args ...string) *exec.Cmd {
	args = slices.Concat(r.flags, args)
	cmd := exec.CommandContext(ctx, r.program, args...)
	if r.umask != "" { // a process cannot set it for one child alone
		cmd = exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `umask "$0" && exec "$@"`, r.umask, r.program}, args...)...)
	}
	cmd.Dir, cmd.Env = r.dir, r.env.List()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // lets git remove its lock files
	cmd.WaitDelay = time.Second
	return cmd
}

func explain(stderr string, exit error) string {
	const maxLines = 8
	lines := strings.SplitN(strings.TrimSpace(stderr), "\n", maxLines+1)
	if lines[0] == "" {
		return exit.Error()
	}
	message := strings.Join(lines[:min(len(lines), maxLines)], "; ")
	switch filtering := strings.Contains(message, "filter"); {
	case filtering && (strings.Contains(message, ": not found") || strings.Contains(message, "command not found")):
		message += "; install the program behind this filter (.gitattributes names it)"
	case filtering:
		message += "; mend this filter (.gitattributes names it), or unlock the repository if it is encrypted"
	}
	return message
}

// Isolated returns a runner for an index of ours: none of the user's hooks run, and no setting can hide a change.
func (r Runner) Isolated() Runner {
	r.flags = nil
	for _, setting := range []string{
		"core.hooksPath=/dev/null", "core.splitIndex=false", "core.fsmonitor=false", "core.untrackedCache=false",
		"core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default", "core.safecrlf=false",
		"core.sparseCheckout=false", "index.sparse=false", "index.skipHash=true", "submodule.recurse=false",
		"core.bigFileThreshold=4095m", // keeps each object in a file of its own, which Trim can delete
	} {
		r.flags = append(r.flags, "-c", setting)
	}
	return r
}

// Records splits the output of a command run with -z.
func Records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

func joinRecords(records []string) string { return strings.Join(records, "\x00") + "\x00" }

// quote writes a path for those of git's lists that take no -z.
func quote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(path) + `"`
}
