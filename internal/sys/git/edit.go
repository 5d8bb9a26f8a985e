package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"actiond/internal/core/memo"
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
	for _, entry := range e.tree.folders[id].entries {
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
	digest := e.tree.repo.newHash("tree", int64(len(content)))
	digest.Write(content)
	return hex.EncodeToString(digest.Sum(nil)), len(content) == 0
}

func (r *Repo) storeFolders(ctx context.Context, contents [][]byte) error {
	scratch, err := r.newScratch()
	if err != nil {
		return err
	}
	defer scratch.remove()
	var paths strings.Builder
	for i, content := range contents {
		file := filepath.Join(scratch.dir, strconv.Itoa(i))
		if err := os.WriteFile(file, content, 0o600); err != nil {
			return err
		}
		paths.WriteString(quote(file) + "\n")
	}
	_, err = r.private.Feed(ctx, paths.String(), "hash-object", "-w", "-t", "tree", "--literally", "--no-filters", "--stdin-paths")
	return err
}
