package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/environ"
	"actiond/internal/memo"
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
		file.Path = path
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
		gone = append(gone, File{Path: path, ID: snapshot.Tree}) // any id will do
	}
	viewed := snapshot.View.Of == snapshot.Tree
	if snapshot.Tree, err = r.editTree(ctx, snapshot.Tree, gone); err == nil && viewed {
		snapshot.View.Of = snapshot.Tree
		snapshot.View.Files, err = r.editTree(ctx, snapshot.View.Files, gone)
	}
	return snapshot, err
}

// editTree stores a copy of a tree with the given entries. The mode 0 removes one.
func (r *Repo) editTree(ctx context.Context, tree string, files []File) (string, error) {
	if len(files) == 0 {
		return tree, nil
	}
	entries := indexInfo(files)
	return r.library.made.Load(memo.Key(r.generation(), tree, []byte(entries)), func() (string, error) {
		scratch, err := r.newScratch()
		if err != nil {
			return "", err
		}
		defer scratch.remove()
		if _, err := scratch.Run(ctx, Private("read-tree", tree)...); err != nil {
			return "", err
		}
		if _, err := scratch.Feed(ctx, entries, Private("update-index", "-z", "--index-info")...); err != nil {
			return "", err
		}
		return scratch.Line(ctx, Private("write-tree", "--missing-ok")...)
	})
}

// indexInfo is the input of `git update-index -z --index-info`.
func indexInfo(files []File) string {
	var entries strings.Builder
	for _, file := range files {
		fmt.Fprintf(&entries, "%o %s\t%s\x00", file.Mode, file.ID, file.Path)
	}
	return entries.String()
}

// scratchIndex runs git on an index in a temporary folder.
type scratchIndex struct {
	Runner
	dir, file string
}

func (r *Repo) newScratch() (scratchIndex, error) {
	dir, err := os.MkdirTemp(r.Dir(), "snapshot-")
	file := filepath.Join(dir, "index")
	return scratchIndex{Runner: r.private.With(environ.Env{"GIT_INDEX_FILE": file}), dir: dir, file: file}, err
}

func (s scratchIndex) remove() { _ = os.RemoveAll(s.dir) } // what stays only takes room
