// Package evidence turns what a command was seen to touch into facts, and tells whether those still hold.
// A command whose facts all hold would do the same again.
package evidence

import (
	"cmp"
	"hash/fnv"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
)

// Aspect is how much of a path a command has depended on.
type Aspect uint8

// The aspects of a path. Each of the others includes the first.
const (
	Presence Aspect = iota // whether it is there, and as a file, program, folder or link
	Content
	Listing
	Bytes // Content, for a file outside the tree that may be written again unchanged
	Copy  // Content, for a file outside the tree of which another machine may have an equal one
)

// Fact is how one aspect of a path was.
type Fact struct {
	Path   string // from the top of the tree, or absolute for one outside
	Aspect Aspect
	Value  uint64
}

// Lost stands for facts that could not be read. It never holds.
var Lost = Fact{Path: "/", Aspect: Presence, Value: uint64(observe.Special)}

// World gives the values of the paths in a tree. It is safe for concurrent use.
type World interface {
	value(name string, aspect Aspect) uint64
}

// Describe says that the fact no longer holds.
func (f Fact) Describe() string {
	switch {
	case f == Lost:
		return "the record of what it read is missing, damaged or too large"
	case f.Path == headFact:
		return "it reads the commit, which is another"
	case f.Path == refsFact:
		return "it reads the branches or tags, which have changed"
	case f.Path == indexFact:
		return "it asks git about all files, and one has changed"
	case strings.HasPrefix(f.Path, observe.PortsFolder):
		return "a server now listens on port " + filepath.Base(f.Path)
	case f.Value == uint64(observe.Absent):
		return f.Path + " was added"
	case f.Aspect == Listing:
		return "the folder " + f.Path + " has other entries"
	}
	return f.Path + " changed"
}

// IsSource reports whether the fact is about a file or folder of the tree.
func (f Fact) IsSource() bool { return !f.isOutside() && !strings.HasPrefix(f.Path, gitFolder+"/") }

func (f Fact) isOutside() bool { return filepath.IsAbs(f.Path) }

func (f Fact) holdsIn(world World) bool {
	if f.isOutside() {
		return outsideValue(f.Path, disk.LinkStampOf(f.Path), f.Aspect) == f.Value && !observe.IsListenedOn(f.Path)
	}
	return world.value(f.Path, f.Aspect) == f.Value
}

// Broken returns the first fact that does not hold.
func Broken(facts []Fact, world World) (Fact, bool) {
	const worthAThread = 4096
	parts := slices.Collect(slices.Chunk(facts, max(worthAThread, len(facts)/runtime.GOMAXPROCS(0)+1)))
	first := make([]int, len(parts))
	var looking sync.WaitGroup
	for i, part := range parts {
		look := func() { first[i] = slices.IndexFunc(part, func(f Fact) bool { return !f.holdsIn(world) }) }
		if len(parts) == 1 {
			look()
		} else {
			looking.Go(look)
		}
	}
	looking.Wait()
	for i, at := range first {
		if at >= 0 {
			return parts[i][at], true
		}
	}
	return Fact{}, false
}

// Sorted drops repeated facts, and puts first those about the tree, which are the likeliest to break.
func Sorted(facts []Fact) []Fact {
	rank := func(f Fact) int {
		switch {
		case f.isOutside():
			return 2
		case !f.IsSource():
			return 1
		}
		return 0
	}
	slices.SortFunc(facts, func(a, b Fact) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.Path, b.Path),
			int(a.Aspect)-int(b.Aspect), cmp.Compare(a.Value, b.Value))
	})
	return slices.Compact(facts)
}

// aspectOf returns what a touch has depended on.
func aspectOf(touch observe.Touch) Aspect {
	switch {
	case touch.Access&observe.Hashed != 0:
		return Bytes
	case touch.Kind == observe.Folder && touch.Access&observe.Listed != 0:
		return Listing
	case touch.Kind != observe.Folder && touch.Kind != observe.Absent && touch.Access&observe.Read != 0:
		return Content
	}
	return Presence
}

// outsideValue goes by times and sizes, as the tools' own caches do.
func outsideValue(path string, stamp disk.Stamp, aspect Aspect) uint64 {
	switch {
	case aspect == Presence || !stamp.Exists():
		return uint64(observe.KindOf(stamp))
	case aspect == Listing && stamp.IsDir():
		return observe.Entries(path, nil)
	case aspect == Bytes:
		return observe.Bytes(path, stamp)
	case aspect == Copy:
		return disk.ContentDigest(path, stamp)
	}
	return stamp.Digest()
}

func digest(parts ...string) uint64 {
	hash := fnv.New64a()
	for _, part := range parts {
		hash.Write(append([]byte(part), 0))
	}
	return hash.Sum64()
}
