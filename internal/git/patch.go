package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/environ"
)

// Patch returns the difference between two trees, in the form that `git apply`
// takes. It runs none of the user's diff drivers.
func (r *Repo) Patch(ctx context.Context, from, to string) (string, error) {
	return r.private.Run(ctx, "diff-tree", "-r", "-p", "--binary", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv", from, to)
}

// Amend stores a copy of the tree with other contents for some of its regular
// files, and returns its id. A nil content removes the file.
func (t *Tree) Amend(ctx context.Context, contents map[string][]byte) (string, error) {
	scratch, err := os.MkdirTemp(t.repo.Dir(), "snapshot-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	runner := t.repo.private.With(environ.Env{"GIT_INDEX_FILE": filepath.Join(scratch, "index")})
	var entries strings.Builder
	for path, content := range contents {
		file, _ := t.Find(path)
		if content == nil {
			file.Mode = 0
		} else if file.ID, err = runner.Feed(ctx, string(content), "hash-object", "-w", "--no-filters", "--stdin"); err != nil {
			return "", err
		}
		fmt.Fprintf(&entries, "%o %s\t%s\x00", file.Mode, strings.TrimSpace(file.ID), path)
	}
	if _, err := runner.Run(ctx, Private("read-tree", t.ID)...); err != nil {
		return "", err
	}
	if _, err := runner.Feed(ctx, entries.String(), Private("update-index", "-z", "--index-info")...); err != nil {
		return "", err
	}
	return runner.Line(ctx, Private("write-tree", "--missing-ok")...)
}
