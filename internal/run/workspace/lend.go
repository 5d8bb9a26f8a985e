package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/core/memo"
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
	var decoded, absent strings.Builder
	written, deleted := c.tree.Since(stored)
	for _, file := range written {
		if c.snapshot.View.Decoded && c.repo.IsDecoded(file) { // the filter may not work away from the user's repository
			decoded.WriteString(file.Path + "\x00")
		}
	}
	for _, file := range deleted {
		absent.WriteString(file.Path + "\x00")
	}
	name := "index-" + memo.Key(decoded.String(), absent.String())[:12] // an index would keep the flags of other lists
	others, _ := fs.Glob(os.DirFS(c.convertingDir()), "index-*")        // the pattern is valid
	for _, other := range without(others, []string{name}) {
		if err := os.Remove(filepath.Join(c.convertingDir(), other)); err != nil {
			return "", err
		}
	}
	index := filepath.Join(c.convertingDir(), name)
	runner, err := c.converting(ctx, index)
	for flag, paths := range map[string]string{"--assume-unchanged": decoded.String(), "--skip-worktree": absent.String()} {
		if err == nil && paths != "" {
			_, err = runner.Feed(ctx, paths, git.Private("update-index", flag, "-z", "--stdin")...)
		}
	}
	if err == nil {
		_, err = runner.Run(ctx, git.Private("update-index", "-q", "--ignore-submodules", "--refresh")...)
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
	_, err := runner.Run(ctx, git.Private("read-tree", "--reset", c.snapshot.Tree)...)
	return runner, err
}
