package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"actiond/internal/sys/disk"
	"actiond/internal/testing/seeded"
)

const (
	editsBranch = "seeded-edits"
	originalTip = "refs/bench/tip"
)

// lab is a clone of the repository, with a home and a daemon of its own.
type lab struct {
	options
	root, clone string
	env         []string
	lock        *os.File
	notes       notes
	daemon      int // its process id, once known
}

// notes are what a later invocation must know about the state folder.
type notes struct {
	Repository string
	Prepared   string            // the command, and the manifests that it ran on
	WarmAt     map[string]string // the commit on which each command last ran
	Pending    *seeded.Edit      // applied, and neither committed nor undone
}

func (l *lab) path(names ...string) string { return filepath.Join(l.root, filepath.Join(names...)) }

func (l *lab) open(ctx context.Context) (err error) {
	if l.repository, err = filepath.Abs(l.repository); err != nil {
		return err
	}
	if err := l.claimFolder(); err != nil {
		return err
	}
	if err := l.furnishHome(ctx); err != nil {
		return err
	}
	if err := l.findProgram(ctx); err != nil {
		return err
	}
	if err := l.makeClone(); err != nil {
		return err
	}
	return l.undo()
}

func (l *lab) claimFolder() (err error) {
	if l.state == "" {
		l.root, err = os.MkdirTemp("", "actiond-edits-")
	} else {
		l.root, err = filepath.Abs(l.state)
	}
	if err != nil {
		return err
	}
	if strings.HasPrefix(l.root+"/", l.repository+"/") && l.state != "" {
		return errors.New("the state folder lies in the repository, which must not change; choose another")
	}
	l.clone, l.notes = l.path("clone"), notes{Repository: l.repository, WarmAt: map[string]string{}}
	if entries, _ := os.ReadDir(l.root); len(entries) > 0 {
		content, err := os.ReadFile(l.path("notes.json"))
		if err != nil || json.Unmarshal(content, &l.notes) != nil || l.notes.Repository != l.repository {
			return fmt.Errorf("%s is neither empty nor the state of this repository; choose another", l.root)
		}
	}
	if err := os.MkdirAll(l.root, 0o755); err != nil {
		return err
	}
	if l.lock, err = disk.TryLock(l.path("lock")); err != nil {
		return fmt.Errorf("another benchmark may be using %s: %w", l.root, err)
	}
	return l.saveNotes()
}

func (l *lab) saveNotes() error {
	content, _ := json.Marshal(l.notes) // it is plain data
	return os.WriteFile(l.path("notes.json"), content, 0o600)
}

func (l *lab) findProgram(ctx context.Context) (err error) {
	if l.program != "" {
		if l.program, err = exec.LookPath(l.program); err != nil {
			return err
		}
		l.program, err = filepath.Abs(l.program)
		return err
	}
	l.program = l.path("program", "actiond")
	build := exec.CommandContext(ctx, "go", "build", "-o", l.program, "actiond/cmd/actiond")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building actiond: %w\n%s", err, out)
	}
	return nil
}

func (l *lab) makeClone() error {
	if _, err := os.Stat(l.clone); err == nil {
		return nil
	}
	// Without a remote, nothing that runs in the clone can push to the repository.
	const script = `rm -rf cloning && git clone -q --no-hardlinks "$1" cloning && cd cloning &&
		git remote remove origin && git update-ref ` + originalTip + ` HEAD && git checkout -q -B ` + editsBranch + ` &&
		mkdir -p .git/info && printf '%s\n' '.testmondata*' .turbo .nx >>.git/info/exclude && mv ../cloning ../clone`
	clone := exec.Command("sh", "-c", script, "sh", l.repository)
	clone.Dir, clone.Env = l.root, l.env
	if out, err := clone.CombinedOutput(); err != nil {
		return fmt.Errorf("cloning %s: %w\n%s", l.repository, err, out)
	}
	return nil
}

func (l *lab) close() {
	if l.lock != nil {
		_ = l.undo() // or the next invocation does
		l.stopDaemon()
		l.lock.Close()
	}
	if l.state == "" && l.root != "" {
		_ = disk.RemoveAll(l.root) // it is a temporary folder
	}
}

func (l *lab) git(args ...string) (string, error) {
	var complaint strings.Builder
	git := exec.Command("git", append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
	git.Dir, git.Env, git.Stderr = l.clone, l.env, &complaint
	out, err := git.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, &complaint)
	}
	return strings.TrimSpace(string(out)), nil
}

// checkOut also prepares the clone, if it is new or its dependencies are other ones now.
func (l *lab) checkOut(ctx context.Context, revision string) (prepared bool, err error) {
	if _, err := l.git("checkout", "-q", "--merge", revision); err != nil || l.prepare == "" {
		return false, err
	}
	manifests, err := l.git("ls-files", "--stage", "*.lock", "*-lock.*", "*go.sum", "*requirements*.txt")
	if err != nil || l.notes.Prepared == l.prepare+manifests {
		return false, err
	}
	if result := l.shell(ctx, l.prepare); result.verdict != passed {
		return false, fmt.Errorf("%s: %s\n%s", l.prepare, result.verdict, result.tail())
	}
	l.notes.Prepared = l.prepare + manifests
	return true, l.saveNotes()
}

func (l *lab) apply(edit seeded.Edit) error {
	l.notes.Pending = &edit
	if err := l.saveNotes(); err != nil {
		return err
	}
	return edit.Apply(l.clone)
}

func (l *lab) undo() error {
	if l.notes.Pending == nil {
		return nil
	}
	if err := l.notes.Pending.Undo(l.clone); err != nil {
		return err
	}
	l.notes.Pending = nil
	return l.saveNotes()
}

// keep commits the pending edit, so that a peer which asks git sees only the next one.
func (l *lab) keep() error {
	edit := l.notes.Pending
	if _, err := l.git("--literal-pathspecs", "commit", "-q", "-m", edit.String(), "--", edit.Path); err != nil {
		return err
	}
	l.notes.Pending = nil
	return l.saveNotes()
}
