// Package helper serves the built-ins' work that a shell command cannot do. It runs
// as `actiond builtin NAME`, inside a check, with that check's folder and environment.
package helper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"actiond/internal/sys/git"
	"actiond/internal/sys/toolchain"
)

// ErrFailed means that the check fails, and that the output has said why.
var ErrFailed = errors.New("the check failed")

// Command is one helper.
type Command struct {
	Name    string
	MinArgs int
	Run     func(s Session, args []string) error
}

// Session is one helper's surroundings.
type Session struct {
	Ctx context.Context
	Dir string
	Out io.Writer

	// What all ecosystems know.
	Tools    toolchain.Signs
	Runtimes map[string]string
}

// Printf writes to the check's log.
func (s Session) Printf(format string, args ...any) { fmt.Fprintf(s.Out, format, args...) }

// Command prepares a program whose complaints go to the log.
func (s Session) Command(env, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(s.Ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stderr = s.Dir, s.Out
	cmd.Env = append(cmd.Environ(), env...)
	return cmd
}

// Run shows a program's output. env is added to ours.
func (s Session) Run(env []string, argv ...string) error {
	cmd := s.Command(env, argv)
	cmd.Stdout = s.Out
	return Failure(cmd.Run())
}

// Become replaces this process with a program.
func (s Session) Become(env, argv []string) error {
	cmd := s.Command(env, argv)
	if cmd.Err != nil {
		return cmd.Err
	}
	return syscall.Exec(cmd.Path, cmd.Args, cmd.Environ())
}

// Output returns what a program prints.
func (s Session) Output(env []string, argv ...string) (string, error) {
	out, err := s.Command(env, argv).Output()
	return strings.TrimSuffix(string(out), "\n"), Failure(err)
}

// Failure turns a program's exit code into ErrFailed.
func Failure(err error) error {
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return ErrFailed
	}
	return err
}

// Files lists the tree's files in the session's folder.
func (s Session) Files() ([]string, error) {
	out, err := s.Output(nil, "git", "ls-files", "-z")
	return git.Records(out), err
}

// IndexEntry is a file of the tree.
type IndexEntry struct{ Mode, ID, Name string }

// Index lists all files of the tree, by their paths from the session's folder.
func (s Session) Index() (entries []IndexEntry, err error) {
	out, err := s.Output(nil, "git", "ls-files", "--stage", "-z", ":/")
	for _, record := range git.Records(out) {
		about, name, _ := strings.Cut(record, "\t")
		mode, id, _ := strings.Cut(about, " ")
		entries = append(entries, IndexEntry{mode, id, name})
	}
	return entries, err
}

// Read returns a regular file's content, and nothing for anything else.
func (s Session) Read(name string) ([]byte, error) {
	path := filepath.Join(s.Dir, name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	return os.ReadFile(path)
}

// Write makes a file and its folders.
func (s Session) Write(name string, content []byte) error {
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
