package git

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/sys/environ"
)

// editTree stores a copy of a tree with other entries for some of its files. The mode 0 removes one.
// It writes only the folders that lead to them, where an index would cost as much as the tree is large.
func (r *Repo) editTree(ctx context.Context, id string, files []File) (string, error) {
	if len(files) == 0 {
		return id, nil
	}
	return r.library.made.Load(memo.Key(r.generation(), id, []byte(indexInfo(files))), func() (string, error) {
		tree, err := r.Tree(ctx, id)
		if err != nil {
			return "", err
		}
		e := treeEdit{tree: tree, files: map[string]File{}, touched: map[string]bool{}}
		for _, file := range files {
			e.files[file.Path] = file
			for dir := path.Dir(file.Path); dir != "."; dir = path.Dir(dir) {
				e.touched[dir] = true
			}
		}
		edited, _ := e.rewrite(id, "")
		return edited, r.storeFolders(ctx, e.written)
	})
}

type treeEdit struct {
	tree    *Tree
	files   map[string]File
	touched map[string]bool // the folders above them
	written [][]byte
}

func (e *treeEdit) rewrite(id, prefix string) (edited string, empty bool) {
	var content []byte
	for _, entry := range e.tree.folders[id] {
		name := prefix + entry.Path
		file, replaced := e.files[name]
		gone := false
		if entry.Mode == ModeFolder && e.touched[name] {
			entry.ID, gone = e.rewrite(entry.ID, name+"/")
		} else if entry.Mode != ModeFolder && replaced {
			entry.Mode, entry.ID, gone = file.Mode, file.ID, file.Mode == 0
		}
		if !gone {
			content = fmt.Appendf(content, "%o %s\x00", entry.Mode, entry.Path)
			content, _ = hex.AppendDecode(content, []byte(entry.ID)) // git or we encoded it
		}
	}
	e.written = append(e.written, content)
	return e.tree.repo.idOf("tree", content), len(content) == 0
}

func (r *Repo) storeFolders(ctx context.Context, contents [][]byte) error {
	scratch, err := r.newScratch()
	if err != nil {
		return err
	}
	defer scratch.remove()
	names := make([]string, len(contents))
	for i, content := range contents {
		names[i] = strconv.Itoa(i)
		if err := os.WriteFile(filepath.Join(scratch.dir, names[i]), content, 0o600); err != nil {
			return err
		}
	}
	_, err = r.storeBytes(ctx, r.Objects(), scratch.dir, names, "-t", "tree", "--literally")
	return err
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

// WithFilesOf stores a copy of the tree in which some paths are as in another, and returns its id.
func (t *Tree) WithFilesOf(ctx context.Context, other *Tree, paths []string) (string, error) {
	dir, err := os.MkdirTemp(t.repo.Dir(), "index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	var files []File
	for _, path := range paths {
		file, exists := other.Find(path)
		if !exists {
			file = File{Path: path, ID: strings.Repeat("0", len(t.ID))}
		}
		files = append(files, file)
	}
	runner := t.repo.private.Isolated().With(environ.Env{"GIT_INDEX_FILE": filepath.Join(dir, "index")})
	_, err = runner.Run(ctx, "read-tree", t.ID)
	if err = cmp.Or(err, runner.SetEntries(ctx, files)); err != nil {
		return "", err
	}
	return runner.Line(ctx, "write-tree", "--missing-ok")
}

// Differences returns, in order, the paths at which two trees differ.
func (t *Tree) Differences(other *Tree) []string {
	written, deleted := t.Since(other)
	return slices.Sorted(slices.Values(Paths(slices.Concat(written, deleted))))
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
