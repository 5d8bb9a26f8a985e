package workspace

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"actiond/internal/git"
)

// switchFrom touches only the files in which the former tree differs. It fails
// unless every file is still as that tree left it. `git read-tree` would look
// up every object of the tree, which on a large one takes several times longer.
func (c *checkout) switchFrom(ctx context.Context, formerID string) error {
	former, err := c.repo.Tree(ctx, formerID)
	c.repo.Close()
	if err != nil {
		return err
	}
	if _, err := c.git.Run(ctx, git.Private("diff-files", "--quiet", "--ignore-submodules=all")...); err != nil {
		return err
	}
	written, deleted := c.tree.Since(former)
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
	_, err = c.git.Feed(ctx, paths.String(), git.Private("checkout-index", "--force", "--index", "-z", "--stdin")...)
	return err
}
