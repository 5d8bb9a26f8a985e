package git

import (
	"context"
	"slices"
	"strings"
)

// Patch returns the difference between two trees, in the form that `git apply`
// takes. It runs none of the user's diff drivers.
func (r *Repo) Patch(ctx context.Context, from, to string) (string, error) {
	return r.private.Run(ctx, "diff-tree", "-r", "-p", "--binary", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv", from, to)
}

// Amend stores a copy of the tree with other contents for some of its regular
// files, and returns its id. A nil content removes the file.
func (t *Tree) Amend(ctx context.Context, contents map[string][]byte) (string, error) {
	var files []File
	for path, content := range contents {
		file, _ := t.Find(path)
		if content == nil {
			file.Mode = 0
		} else {
			id, err := t.repo.private.Feed(ctx, string(content), "hash-object", "-w", "--no-filters", "--stdin")
			if err != nil {
				return "", err
			}
			file.ID = strings.TrimSpace(id)
		}
		files = append(files, file)
	}
	return t.repo.editTree(ctx, t.ID, files)
}

// Without returns the snapshot without some of its files.
func (r *Repo) Without(ctx context.Context, snapshot Snapshot, paths []string) (_ Snapshot, err error) {
	var gone []File
	for _, path := range slices.Sorted(slices.Values(paths)) {
		gone = append(gone, File{Path: path})
	}
	viewed := snapshot.View.Of == snapshot.Tree
	if snapshot.Tree, err = r.editTree(ctx, snapshot.Tree, gone); err == nil && viewed {
		snapshot.View.Of = snapshot.Tree
		snapshot.View.Files, err = r.editTree(ctx, snapshot.View.Files, gone)
	}
	return snapshot, err
}
