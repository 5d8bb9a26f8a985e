// Package hook installs git hooks without disturbing those already there.
package hook

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/disk"
	"actiond/internal/environ"
	"actiond/internal/fault"
	"actiond/internal/git"
	"actiond/internal/shell"
)

// displacedDir lies beside the hooks folder and keeps a displaced hook under
// its own name, since many hooks look at their name and their neighbours.
const displacedDir = "hooks.before-actiond"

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
		return "post-receive"
	}
	return "pre-push"
}

func (h *Hooks) ownDir() string { return filepath.Join(h.CommonDir, "hooks") }

// Active returns the file that git runs as the hook, and whether that is ours.
func (h *Hooks) Active(ctx context.Context) (path string, ours bool, err error) {
	path, err = h.git.Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	path = filepath.Join(path, h.Name())
	return path, isOurs(path) && disk.StampOf(path).IsProgram(), err
}

// Installed reports whether Install has left anything here, whether or not git runs it.
func (h *Hooks) Installed() bool {
	return isOurs(filepath.Join(h.ownDir(), h.Name())) || isOurs(filepath.Join(h.redirectDir(), h.Name())) ||
		disk.LinkStampOf(filepath.Join(h.CommonDir, displacedDir, h.Name())).Exists()
}

// Install makes git run program with the given flags. An existing hook goes
// on running, first and with the same input. Installing again is safe.
func (h *Hooks) Install(ctx context.Context, program string, flags []string) (path string, err error) {
	if _, err := h.Uninstall(ctx); err != nil {
		return "", err
	}
	shared, err := h.hasSharedDir(ctx)
	if err == nil && shared {
		err = h.installRedirect(ctx, h.script(program, flags, sharedHook(h.Name())))
	} else if err == nil {
		err = h.installOwn(h.script(program, flags, `"$(dirname "$0")"/`+shell.Quote(filepath.Join("..", displacedDir, h.Name()))))
	}
	var fires bool
	if err == nil {
		path, fires, err = h.Active(ctx)
	}
	if err == nil && !fires {
		err = fault.New(fault.Conflict, "git would run %s and not our hook: a setting outranks the repository's own %s; `git config --show-origin %[2]s` shows it", path, hooksPathKey)
	}
	if err != nil {
		_, undoErr := h.Uninstall(context.WithoutCancel(ctx))
		return "", errors.Join(err, undoErr)
	}
	return path, nil
}

func (h *Hooks) installOwn(script []byte) error {
	path := filepath.Join(h.ownDir(), h.Name())
	if err := errors.Join(os.MkdirAll(h.ownDir(), 0o755), h.displace(path)); err != nil {
		return err
	}
	return disk.Replace(path, script, 0o755)
}

func (h *Hooks) displace(path string) error {
	if !disk.LinkStampOf(path).Exists() {
		return nil
	}
	dir := filepath.Join(h.CommonDir, displacedDir)
	if kept := filepath.Join(dir, h.Name()); disk.LinkStampOf(kept).Exists() {
		return fault.New(fault.Conflict, "%s replaced our hook, and %s holds the one from before that; merge them into the first and delete the second", path, kept)
	}
	neighbours, err := os.ReadDir(h.ownDir())
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	for _, neighbour := range neighbours {
		if name := neighbour.Name(); name != h.Name() && !strings.HasSuffix(name, ".sample") {
			if err := os.Symlink(filepath.Join("..", "hooks", name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return os.Rename(path, filepath.Join(dir, h.Name()))
}

// Uninstall puts back what Install found. It reports whether ours was there.
func (h *Hooks) Uninstall(ctx context.Context) (removed bool, err error) {
	path, dir := filepath.Join(h.ownDir(), h.Name()), filepath.Join(h.CommonDir, displacedDir)
	for _, file := range append(filesIn(h.redirectDir()), path) {
		if isEdited(file) {
			return false, fault.New(fault.Conflict, "%s was edited after actiond wrote it; save what was added, delete the file and try again", file)
		}
	}
	if removed, err = h.removeRedirect(ctx); err != nil {
		return removed, err
	}
	if isOurs(path) {
		if err := os.Remove(path); err != nil {
			return removed, err
		}
		removed = true
	}
	if disk.LinkStampOf(path).Exists() {
		return removed, nil
	}
	if err := os.Rename(filepath.Join(dir, h.Name()), path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return removed, err
	}
	removeFrom(dir, func(link string) bool { return disk.LinkStampOf(link).IsLink() })
	return removed, nil
}

// removeFrom deletes our files from dir, and dir too unless someone added to it.
func removeFrom(dir string, ours func(path string) bool) {
	for _, path := range filesIn(dir) {
		if ours(path) {
			os.Remove(path)
		}
	}
	os.Remove(dir)
}

func filesIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
