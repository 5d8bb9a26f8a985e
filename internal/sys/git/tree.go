package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Mode is git's file mode.
type Mode uint32

// The modes of a tree entry.
const (
	ModeFolder     Mode = 0o040000
	ModeFile       Mode = 0o100644
	ModeExecutable Mode = 0o100755
	ModeSymlink    Mode = 0o120000
	ModeSubmodule  Mode = 0o160000
)

// IsRegular reports whether the mode is an ordinary file's, executable or not.
func (m Mode) IsRegular() bool { return m == ModeFile || m == ModeExecutable }

const (
	maxFiles          = 5_000_000
	maxRememberedBlob = 32 << 10
)

// File is an entry of a tree.
type File struct {
	Path string
	Mode Mode
	ID   string
}

// folder is the entries of one tree object, with bare names as paths. Unchanged
// folders are shared between trees, so reading a tree after a small edit is cheap.
type folder []File

// Tree lists the files of a tree object and reads them.
type Tree struct {
	ID    string
	Files []File // sorted by path; without folders
	repo  *Repo

	folders map[string]folder // by id
}

// Tree reads the tree with the given id.
func (r *Repo) Tree(ctx context.Context, id string) (*Tree, error) {
	folders := map[string]folder{}
	for level := []string{id}; len(level) > 0; {
		if err := r.loadFolders(ctx, level, folders); err != nil {
			return nil, err
		}
		var next []string
		for _, parent := range level {
			for _, entry := range folders[parent] {
				if _, seen := folders[entry.ID]; entry.Mode == ModeFolder && !seen {
					folders[entry.ID] = nil
					next = append(next, entry.ID)
				}
			}
		}
		level = next
	}
	tree := &Tree{ID: id, repo: r, folders: folders}
	if !tree.addFiles(id, "") {
		return nil, fmt.Errorf("the tree has more than %d files", maxFiles)
	}
	return tree, nil
}

func (r *Repo) loadFolders(ctx context.Context, ids []string, folders map[string]folder) error {
	var unread []string
	for _, id := range ids {
		if folders[id], _ = r.library.folders.Get(id); folders[id] == nil {
			unread = append(unread, id)
		}
	}
	if len(unread) == 0 {
		return nil
	}
	contents, err := r.readObjects(ctx, unread, maxStructureSize)
	if err != nil {
		return err
	}
	for i, id := range unread {
		if folders[id], err = parseFolder(contents[i], len(id)/2); err != nil {
			return fmt.Errorf("tree %s: %w", id, err)
		}
		r.library.folders.Add(id, folders[id])
	}
	return nil
}

// addFiles keeps Files sorted, because git orders a folder as if its name ended in "/".
func (t *Tree) addFiles(id, prefix string) bool {
	for _, entry := range t.folders[id] {
		entry.Path = prefix + entry.Path
		if entry.Mode != ModeFolder {
			t.Files = append(t.Files, entry)
		} else if !t.addFiles(entry.ID, entry.Path+"/") {
			return false
		}
	}
	return len(t.Files) <= maxFiles
}

func parseFolder(content []byte, idSize int) (folder, error) {
	parsed := folder{} // nil stands for one that is not read yet
	for len(content) > 0 {
		header, rest, _ := bytes.Cut(content, []byte{0})
		modeText, name, _ := strings.Cut(string(header), " ")
		mode, err := strconv.ParseUint(modeText, 8, 32)
		if err != nil || len(rest) < idSize || name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
			return nil, fmt.Errorf("malformed entry %.40q", header)
		}
		parsed = append(parsed, File{Path: name, Mode: Mode(mode), ID: hex.EncodeToString(rest[:idSize])})
		content = rest[idSize:]
	}
	return parsed, nil
}

func (t *Tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t.Files, name, func(file File, name string) int { return strings.Compare(file.Path, name) })
}

// Find returns the file with that path.
func (t *Tree) Find(name string) (File, bool) {
	if i, ok := t.search(name); ok {
		return t.Files[i], true
	}
	return File{}, false
}

// Has reports whether there is a file with that path.
func (t *Tree) Has(name string) bool {
	_, ok := t.search(name)
	return ok
}

// Under returns the files below dir, which is "" or "." for the top.
func (t *Tree) Under(dir string) []File {
	if dir == "" || dir == "." {
		return t.Files
	}
	first, _ := t.search(dir + "/")
	end, _ := t.search(dir + "0") // the byte after "/"
	return t.Files[first:end]
}

// Since returns the files that are new or different, and those that are gone.
func (t *Tree) Since(earlier *Tree) (written, deleted []File) {
	before := earlier.Files
	for _, file := range t.Files {
		for len(before) > 0 && before[0].Path < file.Path {
			deleted, before = append(deleted, before[0]), before[1:]
		}
		if len(before) == 0 || before[0] != file {
			written = append(written, file)
		}
		if len(before) > 0 && before[0].Path == file.Path {
			before = before[1:]
		}
	}
	return written, append(deleted, before...)
}

// Read returns the content of the file with that path, following links inside the
// tree. It fails with fs.ErrNotExist, or with ErrTooLarge past limit bytes.
// Callers must not change the result.
func (t *Tree) Read(ctx context.Context, name string, limit int) ([]byte, error) {
	const maxLinks = 8
	for range maxLinks {
		file, ok := t.Find(name)
		if !ok || file.Mode == ModeSubmodule {
			break
		}
		content, err := t.readBlob(ctx, file.ID, limit)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if file.Mode != ModeSymlink {
			return content, nil
		}
		name = path.Join(path.Dir(name), string(content))
	}
	return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
}

func (t *Tree) readBlob(ctx context.Context, id string, limit int) ([]byte, error) {
	if content, ok := t.repo.library.blobs.Get(id); ok && len(content) <= limit {
		return content, nil
	}
	contents, err := t.repo.readObjects(ctx, []string{id}, limit)
	if err != nil {
		return nil, err
	}
	if len(contents[0]) <= maxRememberedBlob {
		t.repo.library.blobs.Add(id, contents[0])
	}
	return contents[0], nil
}

// Paths returns the paths of the files.
func Paths(files []File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// OutwardLinks returns the targets of the links that lead out of the tree, by the links' paths.
// A relative target is given as seen from the top of the tree.
func (t *Tree) OutwardLinks(ctx context.Context) (map[string]string, error) {
	const maxTarget = 4096
	links := map[string]string{}
	for _, file := range t.Files {
		if file.Mode != ModeSymlink {
			continue
		}
		content, err := t.readBlob(ctx, file.ID, maxTarget)
		if err != nil {
			return nil, err
		}
		target := string(content)
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(file.Path), target)
		}
		if path.IsAbs(target) || strings.HasPrefix(target+"/", "../") {
			links[file.Path] = target
		}
	}
	return links, nil
}
