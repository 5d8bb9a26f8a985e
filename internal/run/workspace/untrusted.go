package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// noFilters outranks every .gitattributes. Our git is not confined, and a
// user's filter may run a script of the tree.
const noFilters = "\n* -filter\n"

// maxCaptured keeps a stray build output or data set out of our object folder.
const maxCaptured = 64 << 20

// ErrTooLarge means that the changes to a workspace are too large to store.
var ErrTooLarge = fmt.Errorf("the changed files pass the limit of %d MB", maxCaptured>>20)

// Untrusted returns an empty workspace in dir for code that nobody has
// reviewed. It belongs to no pool: the caller holds lock, and removes dir.
// After such code has run, only Reclaim makes it fit for other code.
func Untrusted(repo *git.Repo, dir string, lock *os.File) (*Workspace, error) {
	if err := disk.RemoveAll(dir); err != nil {
		return nil, err
	}
	w := open(repo, dir, lock)
	w.untrusted = true
	return w, nil
}

// Capture stores the workspace's files beside the snapshots, as a commit would, and returns the tree's id.
// Ignored files, nested repositories and the paths that leaveOut accepts stay as they were synced.
func (w *Workspace) Capture(ctx context.Context, leaveOut func(path string) bool) (string, error) {
	if len(w.checkouts) == 0 {
		return "", errors.New("the workspace holds no tree")
	}
	c := w.checkouts[0]
	// `git add` would run git inside submodules, under whatever configuration was left there.
	edited, err := c.git.Run(ctx, git.Private("diff-files", "--name-only", "-z", "--ignore-submodules=all")...)
	if err != nil {
		return "", err
	}
	list := []string{"ls-files", "-z", "--others", "--exclude-standard"}
	for _, pattern := range w.state.Patterns() {
		list = append(list, "--exclude="+pattern)
	}
	added, err := c.git.Run(ctx, git.Private(list...)...)
	if err != nil {
		return "", err
	}
	var gone, present strings.Builder
	var size int64
	for _, path := range slices.DeleteFunc(git.Records(edited+added), leaveOut) {
		if c.isAsSynced(path) {
			continue
		}
		if stamp := disk.LinkStampOf(filepath.Join(c.root, path)); (stamp.IsRegular() || stamp.IsLink()) && !c.beyondLink(path) {
			size += stamp.Size
			present.WriteString(path + "\x00")
		} else if c.tree.Has(path) {
			gone.WriteString(path + "\x00")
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
	for _, step := range [][2]string{{"--force-remove", gone.String()}, {"--replace", present.String()}} {
		if step[1] == "" {
			continue
		}
		if _, err := store.Feed(ctx, step[1], git.Private("update-index", "--add", step[0], "-z", "--stdin")...); err != nil {
			return "", err
		}
	}
	return store.Line(ctx, git.Private("write-tree", "--missing-ok")...)
}

// isAsSynced reports whether a file was at most written again unchanged. Storing it could change its form.
func (c *checkout) isAsSynced(path string) bool {
	file, tracked := c.tree.Find(path)
	if !tracked || c.beyondLink(path) {
		return false
	}
	runs := disk.LinkStampOf(filepath.Join(c.root, path)).IsProgram()
	return file.Mode.IsRegular() && runs == (file.Mode == git.ModeExecutable) && c.holdsBlob(path, file.ID)
}

// beyondLink reports whether a folder on the way to path has become a symbolic link.
func (c *checkout) beyondLink(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if disk.LinkStampOf(filepath.Join(c.root, dir)).IsLink() {
			return true
		}
	}
	return false
}
