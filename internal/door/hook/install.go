// Package hook installs git hooks beside those already there, and keeps them in force.
//
// Before version 2.54 git runs one file for each hook, and every hook manager claims that file or its folder.
// No setting outranks them all: lefthook and prek write wherever git looks, and pre-commit refuses to install
// once core.hooksPath is set. So ours takes the seat that the present owner leaves for another hook (seat.go),
// a folder that is not the repository's own is outranked (redirect.go), and what a manager destroys all the
// same is put back (mend.go).
package hook

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

const (
	prePush     = "pre-push"
	postReceive = "post-receive"
)

// Hooks are the hooks of one repository.
type Hooks struct {
	git.Location
	Bare bool // it is pushed to, not from
	git  git.Runner
}

// Open finds the repository that dir belongs to.
func Open(ctx context.Context, dir string, env environ.Env) (*Hooks, error) {
	runner, err := git.NewRunner(env, dir)
	if err != nil {
		return nil, err
	}
	location, err := git.Locate(ctx, runner)
	hooks := &Hooks{Location: location, git: runner}
	if err == nil && location.Root == "" { // also true inside any .git folder
		var bare string
		bare, err = runner.Line(ctx, "rev-parse", "--is-bare-repository")
		hooks.Bare = bare == "true"
	}
	return hooks, err
}

// Name is the hook that actiond uses in this repository.
func (h *Hooks) Name() string {
	if h.Bare {
		return postReceive
	}
	return prePush
}

// ownDir is where git looks for hooks by default.
func (h *Hooks) ownDir() string { return filepath.Join(h.CommonDir, "hooks") }

// baseName is the folder beside the hooks that holds what no hook manager may touch.
func baseName(hook string) string { return "actiond-" + hook }

func (h *Hooks) basePath(name string) string {
	return filepath.Join(h.CommonDir, baseName(h.Name()), name)
}

// Active returns the file that git runs as the hook, and whether that is ours or leads to it.
func (h *Hooks) Active(ctx context.Context) (path string, fires bool, err error) {
	path, err = h.git.Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	path = filepath.Join(path, h.Name())
	return path, leadsToUs(path), err
}

// Installed reports whether Install has left anything here, whether or not git runs it.
func (h *Hooks) Installed() bool {
	return disk.StampOf(h.basePath(recordFile)).Exists() || disk.LinkStampOf(h.displaced()).Exists() ||
		slices.ContainsFunc(append(h.seats(h.ownDir()), h.seats(h.redirectDir())...), isOurs)
}

// Install makes git run program with the given flags. An existing hook goes
// on running, with the same input. Installing again is safe.
func (h *Hooks) Install(ctx context.Context, program string, flags []string) (path string, err error) {
	if _, err := h.Uninstall(ctx); err != nil {
		return "", err
	}
	path, err = h.arrange(ctx, record{Program: program, Flags: flags, Nonce: rand.Text()})
	if err != nil {
		_, undoErr := h.Uninstall(context.WithoutCancel(ctx))
		return "", errors.Join(err, undoErr)
	}
	return path, nil
}

// arrange brings the repository to the installed state from any other, and leaves alone what is right.
func (h *Hooks) arrange(ctx context.Context, installed record) (path string, err error) {
	worktrees, err := h.worktrees(ctx)
	if err != nil {
		return "", err
	}
	shared, err := h.sharedDir(ctx)
	if err != nil {
		return "", err
	}
	if err := h.writeEntries(installed); err != nil {
		return "", err
	}
	if shared == "" {
		if err := h.arrangeOwnDir(installed); err != nil {
			return "", err
		}
	}
	if err := h.arrangeRedirect(ctx, installed, shared, worktrees); err != nil {
		return "", err
	}
	if err := h.tellLefthook(worktrees); err != nil {
		return "", err
	}
	installed.Watched = h.watched(worktrees)
	installed.Seen = digest(h.CommonDir, installed.Watched) // before the last look, so that no change slips between
	path, fires, err := h.Active(ctx)
	if err != nil {
		return "", err
	}
	if !fires {
		return "", fault.New(fault.Conflict, "git would run %s and not our hook: a setting outranks the repository's "+
			"own %s; `git config --show-origin %[2]s` shows it", path, hooksPathKey)
	}
	return path, installed.save(h.basePath(recordFile))
}

func (h *Hooks) arrangeOwnDir(installed record) error {
	if len(h.Strays()) > 0 {
		if err := errors.Join(h.vacate(), h.handBack(h.ownDir())); err != nil {
			return err
		}
	}
	if err := h.takeOwnSeat(installed); err != nil || h.Bare {
		return err
	}
	for _, name := range sentinels() {
		if err := putIfFree(filepath.Join(h.ownDir(), name), script(mendCall)); err != nil {
			return err
		}
	}
	return nil
}

// worktrees lists the checkouts that push through this hook.
func (h *Hooks) worktrees(ctx context.Context) (roots []string, err error) {
	if h.Bare {
		return nil, nil
	}
	list, err := h.git.Run(ctx, "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(list, "\n") {
		root, named := strings.CutPrefix(line, "worktree ")
		if named && root != h.CommonDir {
			roots = append(roots, root)
		}
	}
	if h.Root != "" && !slices.Contains(roots, h.Root) { // a submodule lists its git folder instead
		roots = append(roots, h.Root)
	}
	return roots, err
}

// Uninstall puts back what Install found. It reports whether ours was there.
func (h *Hooks) Uninstall(ctx context.Context) (removed bool, err error) {
	for _, file := range append(filesIn(h.redirectDir()), h.seats(h.ownDir())...) {
		if isEdited(file) {
			return false, fault.New(fault.Conflict,
				"%s was edited after actiond wrote it; save what was added, delete the file and try again", file)
		}
	}
	removed = h.Installed()
	worktrees, err := h.worktrees(ctx)
	if err != nil {
		return false, err
	}
	if err := os.RemoveAll(h.basePath("")); err != nil { // first, so that nothing mends what follows
		return false, err
	}
	return removed, errors.Join(h.forgetLefthook(worktrees), h.vacate(), h.removeRedirect(ctx))
}

func filesIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// removeFrom deletes the files in dir that are ours.
func removeFrom(dir string, ours func(path string) bool) (err error) {
	for _, path := range filesIn(dir) {
		if ours(path) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}
