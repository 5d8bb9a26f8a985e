package evidence

import (
	"context"
	"math/rand/v2"
	"path"
	"strings"
	"sync"

	"actiond/internal/sys/git"
	"actiond/internal/sys/observe"
)

// What a command reads in the git folder comes down to these paths.
const (
	gitFolder = ".git"
	headFact  = ".git/HEAD"
	refsFact  = ".git/packed-refs"
	indexFact = ".git/index"
)

// Tree is the world of a fresh clone of a snapshot.
type Tree struct {
	snapshot git.Snapshot
	files    func() (*git.Tree, error)
	refs     func() (string, error)
}

// NewTree returns the world of a snapshot. It reads from git only what it is asked about.
func NewTree(ctx context.Context, repo *git.Repo, snapshot git.Snapshot) *Tree {
	own := repo.Copy()
	return &Tree{
		snapshot: snapshot,
		files: sync.OnceValues(func() (*git.Tree, error) {
			defer own.Close()
			return own.Tree(ctx, snapshot.Files())
		}),
		refs: sync.OnceValues(func() (string, error) { return own.Refs(ctx) }),
	}
}

// unknown is a value that equals no other.
func unknown() uint64 { return rand.Uint64() }

func (t *Tree) value(name string, aspect Aspect) uint64 {
	if value, isHistory := t.historyValue(name); isHistory {
		return value
	}
	tree, err := t.files()
	if err != nil {
		return unknown()
	}
	if file, found := tree.Find(name); found {
		return fileValue(file, aspect)
	}
	if below := tree.Under(name); len(below) > 0 || name == "." {
		if aspect == Listing {
			return digest(entriesOf(tree, name)...)
		}
		return uint64(observe.Folder)
	}
	if above, found := fileAbove(tree, name); found && !above.Mode.IsRegular() {
		return digest(above.Path, above.ID) // a submodule, or a link that may lead anywhere
	}
	return uint64(observe.Absent)
}

func (t *Tree) historyValue(name string) (value uint64, isHistory bool) {
	switch name {
	case headFact:
		return digest(t.snapshot.Commit.ID), true
	case indexFact:
		return digest(t.snapshot.Tree, t.snapshot.Files()), true
	case refsFact:
		if refs, err := t.refs(); err == nil {
			return digest(refs), true
		}
		return unknown(), true
	}
	return 0, false
}

// Has reports whether the tree accounts for a path that a command has found.
func (t *Tree) Has(name string) bool { return t.value(name, Presence) != uint64(observe.Absent) }

func fileValue(file git.File, aspect Aspect) uint64 {
	kind := observe.File
	switch file.Mode {
	case git.ModeExecutable:
		kind = observe.Program
	case git.ModeSymlink:
		kind = observe.Link
	case git.ModeSubmodule:
		return digest(file.ID)
	}
	if aspect == Presence {
		return uint64(kind)
	}
	return digest(string(rune(kind)), file.ID)
}

func fileAbove(tree *git.Tree, name string) (git.File, bool) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if file, found := tree.Find(dir); found {
			return file, true
		}
	}
	return git.File{}, false
}

// entriesOf lists a folder with the kind of each entry, which a listing tells too.
func entriesOf(tree *git.Tree, dir string) (entries []string) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	for files := tree.Under(dir); len(files) > 0; {
		name, _, isFolder := strings.Cut(files[0].Path[len(prefix):], "/")
		switch {
		case isFolder:
			entries, files = append(entries, name+"/"), files[len(tree.Under(prefix+name)):]
		case files[0].Mode.IsRegular():
			entries, files = append(entries, name), files[1:]
		default:
			entries, files = append(entries, name+"/"+string(rune(files[0].Mode>>12))), files[1:]
		}
	}
	return entries
}

// Covering returns the facts that make a command depend on some files, and on no file being added.
func (t *Tree) Covering(covers func(name string) bool) (facts []Fact) {
	tree, err := t.files()
	if err != nil {
		return []Fact{Lost}
	}
	folders := map[string]bool{}
	for _, file := range tree.Files {
		if covers(file.Path) {
			facts = append(facts, Fact{file.Path, Content, fileValue(file, Content)})
		}
		for dir := path.Dir(file.Path); !folders[dir]; dir = path.Dir(dir) {
			folders[dir], facts = true, append(facts, Fact{dir, Listing, t.value(dir, Listing)})
		}
	}
	return facts
}
