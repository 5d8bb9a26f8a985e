// Package helper holds the built-ins' work that a shell command cannot do. It runs
// as `actiond builtin NAME`, inside a check, with that check's folder and environment.
package helper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// ErrFailed means that the check fails, and that the output has said why.
var ErrFailed = errors.New("the check failed")

// session is one helper's surroundings.
type session struct {
	ctx context.Context
	dir string
	out io.Writer
}

// Run runs the named helper in dir.
func Run(ctx context.Context, dir string, out io.Writer, name string, args []string) error {
	s := session{ctx: ctx, dir: dir, out: out}
	switch {
	case name == "gofmt":
		return s.gofmt()
	case name == "security_scan":
		return s.scanSecrets()
	case name == "go-test" && len(args) >= 1:
		return s.testGo(args[0], args[1:])
	case name == "cargo-forget":
		return s.forgetCrates(args)
	case name == "go-build" && len(args) == 1:
		return s.buildGo(args[0])
	case name == "release-note" && len(args) == 1:
		return s.writeReleaseNotes(args[0])
	case name == "artifact_manifest" && len(args) >= 1:
		return s.writeManifest(args[0], args[1:])
	case name == "java-quicktest" && len(args) >= 3:
		return s.testAffected(args[0], args[1], args[2:])
	}
	return fault.New(fault.Usage, "there is no helper %q with %d arguments; run built-ins with `actiond check NAME`", name, len(args))
}

func (s session) printf(format string, args ...any) { fmt.Fprintf(s.out, format, args...) }

func (s session) command(env, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stderr = s.dir, s.out
	cmd.Env = append(cmd.Environ(), env...)
	return cmd
}

// run shows a program's output. env is added to ours.
func (s session) run(env []string, argv ...string) error {
	cmd := s.command(env, argv)
	cmd.Stdout = s.out
	return failure(cmd.Run())
}

func (s session) output(env []string, argv ...string) (string, error) {
	out, err := s.command(env, argv).Output()
	return strings.TrimSuffix(string(out), "\n"), failure(err)
}

func failure(err error) error {
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return ErrFailed
	}
	return err
}

// files lists the tree's files in the session's folder.
func (s session) files() ([]string, error) {
	out, err := s.output(nil, "git", "ls-files", "-z")
	return git.Records(out), err
}

type indexEntry struct{ Mode, ID, Name string }

// index lists all files of the tree, by their paths from the session's folder.
func (s session) index() (entries []indexEntry, err error) {
	out, err := s.output(nil, "git", "ls-files", "--stage", "-z", ":/")
	for _, record := range git.Records(out) {
		about, name, _ := strings.Cut(record, "\t")
		mode, id, _ := strings.Cut(about, " ")
		entries = append(entries, indexEntry{mode, id, name})
	}
	return entries, err
}

// variables returns the part of the environment that is the same in every run of a check.
func variables() environ.Env {
	env := environ.Parse(os.Environ())
	delete(env, environ.JobVariable)
	return env
}

// read returns a regular file's content, and nothing for anything else.
func (s session) read(name string) ([]byte, error) {
	path := filepath.Join(s.dir, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	return os.ReadFile(path)
}

func (s session) write(name string, content []byte) error {
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

// loadState returns what saveState wrote, or nothing if that is missing or damaged.
func loadState[T any](file string) (none T) {
	var state T
	if content, err := os.ReadFile(file); err != nil || json.Unmarshal(content, &state) != nil {
		return none
	}
	return state
}

func saveState(file string, state any) error {
	content, err := json.Marshal(state)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(file), 0o700)
	}
	if err != nil {
		return err
	}
	return disk.Replace(file, content, 0o600)
}
