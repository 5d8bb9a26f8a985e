package workspace

import (
	"context"
	"errors"
	"fmt"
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
		out, err := c.git.With(environ.Env{"GIT_INDEX_FILE": formerIndex}).Run(ctx, git.Private("diff-files", "--name-only", "-z", "--ignore-submodules=all")...)
		var expected []string
		for _, file := range slices.Concat(written, deleted) {
			expected = append(expected, file.Path)
		}
		if err == nil && len(without(git.Records(out), expected)) > 0 {
			return errors.New("files have changed since the last run")
		}
		return err
	})
	return group.Wait()
}

func (c *checkout) write(ctx context.Context, written, deleted []git.File) error {
	var entries, paths strings.Builder
	for _, file := range deleted {
		if err := os.Remove(filepath.Join(c.root, file.Path)); err != nil {
			return err
		}
		for dir := path.Dir(file.Path); dir != "." && os.Remove(filepath.Join(c.root, dir)) == nil; {
			dir = path.Dir(dir)
		}
		fmt.Fprintf(&entries, "0 %s\t%s\x00", file.ID, file.Path)
	}
	for _, file := range written {
		fmt.Fprintf(&entries, "%o %s\t%s\x00", file.Mode, file.ID, file.Path)
		paths.WriteString(file.Path + "\x00")
	}
	if entries.Len() == 0 {
		return nil
	}
	if _, err := c.git.Feed(ctx, entries.String(), git.Private("update-index", "-z", "--index-info")...); err != nil {
		return err
	}
	_, err := c.git.Feed(ctx, paths.String(), git.Private("checkout-index", "--force", "--index", "-z", "--stdin")...)
	return err
}
