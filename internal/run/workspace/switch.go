package workspace

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// largeTree is the number of files from which switchFrom beats `git read-tree`,
// which is one process but looks up every object of the tree.
const largeTree = 1000

// switchFrom touches only the files in which the former tree differs. It fails
// unless every other file is still as that tree left it.
func (c *checkout) switchFrom(ctx context.Context, formerID string) error {
	former, err := c.repo.Tree(ctx, formerID)
	c.repo.Close()
	if err != nil {
		return err
	}
	// Git replaces an index and never writes into it, so a link keeps the former one.
	formerIndex := filepath.Join(c.gitDir, "former-index")
	if err := errors.Join(os.RemoveAll(formerIndex), os.Link(filepath.Join(c.gitDir, "index"), formerIndex)); err != nil {
		return err
	}
	written, deleted := c.tree.Since(former)
	var group errgroup.Group
	group.Go(func() error { return c.write(ctx, written, deleted) })
	group.Go(func() error {
		asBefore := c.git.With(environ.Env{"GIT_INDEX_FILE": formerIndex})
		changed, err := asBefore.List(ctx, "diff-files", "--name-only", "-z", "--ignore-submodules=all")
		if err == nil && len(without(changed, git.Paths(slices.Concat(written, deleted)))) > 0 {
			return errors.New("files have changed since the last run")
		}
		return err
	})
	return group.Wait()
}

func (c *checkout) write(ctx context.Context, written, deleted []git.File) error {
	var gone []git.File
	for _, file := range deleted {
		if err := os.Remove(filepath.Join(c.root, file.Path)); err != nil {
			return err
		}
		for dir := path.Dir(file.Path); dir != "." && os.Remove(filepath.Join(c.root, dir)) == nil; {
			dir = path.Dir(dir)
		}
		gone = append(gone, git.File{Path: file.Path, ID: file.ID})
	}
	if err := c.git.SetEntries(ctx, append(gone, written...)); err != nil || len(written) == 0 {
		return err
	}
	paths := strings.Join(git.Paths(written), "\x00") + "\x00"
	_, err := c.git.Feed(ctx, paths, "checkout-index", "--force", "--index", "-z", "--stdin")
	return err
}
