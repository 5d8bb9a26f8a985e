package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// noFilters outranks every .gitattributes. Our git is not confined, and a
// user's filter may run a script of the tree.
const noFilters = "\n* -filter\n"

// maxCaptured keeps a stray build output or data set out of our object folder.
const maxCaptured = 64 << 20

// ErrTooLarge means that the changes to a workspace are too large to store.
var ErrTooLarge = fmt.Errorf("the changed files pass the limit of %d MB", maxCaptured>>20)

// Reserve locks the repository's first free folder that is named by the prefix and a number.
func Reserve(repo *git.Repo, prefix string) (dir string, lock *os.File, err error) {
	folder, err := home.MakeInPlainSight(repo.Dir())
	if err != nil {
		return "", nil, err
	}
	for number := 1; ; number++ {
		dir = filepath.Join(folder, prefix+strconv.Itoa(number))
		if lock, err = disk.TryLock(dir + ".lock"); !errors.Is(err, disk.ErrLocked) {
			return dir, lock, err
		}
	}
}

// Fresh returns an empty workspace for code that nobody has reviewed. It belongs to no pool, and its path
// recurs, so that build caches which go by path stay warm. Discard it after use.
func Fresh(repo *git.Repo) (*Workspace, error) {
	dir, lock, err := Reserve(repo, "fresh-")
	if err != nil {
		return nil, err
	}
	if err := disk.RemoveAll(dir); err != nil {
		lock.Close()
		return nil, err
	}
	w := open(repo, dir, lock)
	w.untrusted = true
	return w, nil
}

// Discard removes a Fresh workspace.
func (w *Workspace) Discard() {
	_ = disk.RemoveAll(w.dir) // the next one at this path starts by removing what is left
	w.Lock.Close()
}

// Temp is a path for temporary files, which goes with the workspace.
func (w *Workspace) Temp() string { return filepath.Join(w.dir, "tmp") }

// Borrowed lists the object folders that git reads in the synced workspace.
func (w *Workspace) Borrowed() (folders []string) {
	for _, c := range w.checkouts {
		folders = append(folders, c.repo.Objects(), filepath.Join(c.repo.CommonDir, "objects"))
	}
	return folders
}

// Capture stores the workspace's files beside the snapshots, as a commit would, and returns the tree's id.
// Ignored files, nested repositories and the paths that leaveOut accepts stay as they were synced.
func (w *Workspace) Capture(ctx context.Context, leaveOut func(path string) bool) (string, error) {
	if len(w.checkouts) == 0 {
		return "", errors.New("the workspace holds no tree")
	}
	c := w.checkouts[0]
	// `git add` would run git inside submodules, under whatever configuration was left there.
	edited, err := c.git.List(ctx, "diff-files", "--name-only", "-z", "--ignore-submodules=all")
	if err != nil {
		return "", err
	}
	list := []string{"ls-files", "-z", "--others", "--exclude-standard"}
	for _, pattern := range w.state.Patterns() {
		list = append(list, "--exclude="+pattern)
	}
	added, err := c.git.List(ctx, list...)
	if err != nil {
		return "", err
	}
	var gone, present []string
	var size int64
	for _, path := range slices.DeleteFunc(append(edited, added...), leaveOut) {
		if c.isAsSynced(path) {
			continue
		}
		stamp := disk.LinkStampOf(filepath.Join(c.root, path))
		if (stamp.IsRegular() || stamp.IsLink()) && !beyondLink(c.root, path) {
			size += stamp.Size
			present = append(present, path)
		} else if c.tree.Has(path) {
			gone = append(gone, path)
		}
	}
	if size > maxCaptured {
		return "", ErrTooLarge
	}
	if err := disk.RemoveAll(c.convertingDir()); err != nil {
		return "", err
	}
	store, err := c.converting(ctx, filepath.Join(c.convertingDir(), "index"))
	if err != nil {
		return "", err
	}
	store = store.With(environ.Env{"GIT_OBJECT_DIRECTORY": c.repo.Objects()})
	err = cmp.Or(store.UpdateIndex(ctx, gone, "--force-remove"), store.UpdateIndex(ctx, present, "--add", "--replace"))
	if err != nil {
		return "", err
	}
	return store.Line(ctx, "write-tree", "--missing-ok")
}

// isAsSynced reports whether a file was at most written again unchanged. Storing it could change its form.
func (c *checkout) isAsSynced(path string) bool {
	file, tracked := c.tree.Find(path)
	if !tracked || beyondLink(c.root, path) {
		return false
	}
	runs := disk.LinkStampOf(filepath.Join(c.root, path)).IsProgram()
	return file.Mode.IsRegular() && runs == (file.Mode == git.ModeExecutable) && c.holdsBlob(path, file.ID)
}
