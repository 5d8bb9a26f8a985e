package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// lendIndex gives the disposable repository the index that the user would have after `git add -A`.
func (c *checkout) lendIndex(ctx context.Context) (err error) {
	index, lent := filepath.Join(c.gitDir, "index"), filepath.Join(c.root, ".git", "index")
	if c.tree.ID != c.snapshot.Tree {
		if index, err = c.writeStoredIndex(ctx); err != nil {
			return err
		}
	}
	if c.untrusted {
		return git.CopyIndex(index, lent) // so that ours cannot be written through it
	}
	// Git replaces an index and never writes into it, so sharing one is safe.
	return os.Link(index, lent)
}

// writeStoredIndex returns an index of the tree as git stores it, by which the view's files are unchanged.
// It is kept, so that git reads only the files that were written since.
func (c *checkout) writeStoredIndex(ctx context.Context) (string, error) {
	stored, err := c.repo.Tree(ctx, c.snapshot.Tree)
	c.repo.Close()
	if err != nil {
		return "", err
	}
	written, absent := c.tree.Since(stored)
	// The filter of a decoded file may not work away from the user's repository.
	decoded := slices.DeleteFunc(written, func(file git.File) bool {
		return !c.snapshot.View.Decoded || !c.repo.IsDecoded(file)
	})
	assumed, skipped := git.Paths(decoded), git.Paths(absent)
	// An index would keep the flags of other lists.
	index := filepath.Join(c.convertingDir(), "index-"+memo.Key(assumed, skipped)[:12])
	for _, other := range without(disk.Glob(c.convertingDir(), "index-*"), []string{index}) {
		if err := os.Remove(other); err != nil {
			return "", err
		}
	}
	runner, err := c.converting(ctx, index)
	if err == nil {
		err = cmp.Or(runner.UpdateIndex(ctx, assumed, "--assume-unchanged"),
			runner.UpdateIndex(ctx, skipped, "--skip-worktree"))
	}
	if err == nil {
		_, err = runner.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
	}
	return index, err
}

func (c *checkout) convertingDir() string { return filepath.Join(c.gitDir, "converting") }

// converting returns a git that reads the checkout by the user's rules, with the stored tree in the given index.
func (c *checkout) converting(ctx context.Context, index string) (git.Runner, error) {
	runner := c.git.With(environ.Env{"GIT_DIR": c.convertingDir(), "GIT_INDEX_FILE": index})
	files := map[string]string{"HEAD": unbornHead, "config": c.usersConfig() + c.mutedFilters}
	if err := c.writeRepository(c.convertingDir(), files); err != nil {
		return runner, err
	}
	_, err := runner.Run(ctx, "read-tree", "--reset", c.snapshot.Tree)
	return runner, err
}
