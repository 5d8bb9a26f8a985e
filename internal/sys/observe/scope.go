package observe

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/sys/disk"
)

// Access is a set of ways in which a path was touched.
type Access uint8

// The ways to touch a path.
const (
	Looked  Access = 1 << iota // at whether it is there, and of which kind
	Read                       // also by a stat, after which tools consult their caches
	Listed                     // as a folder
	Written                    // or removed
	Made                       // so that nothing of its earlier content is left
	Hashed                     // with Read: its Stamp is from Bytes
	Reread                     // after it was Written or Made
	opened                     // only counted
)

// Kind is what a path leads to, without following a link.
type Kind uint8

// The kinds of path.
const (
	Absent Kind = iota
	File
	Program
	Folder
	Link
	Special
)

// KindOf returns the kind of file that has the stamp.
func KindOf(stamp disk.Stamp) Kind {
	switch {
	case !stamp.Exists():
		return Absent
	case stamp.IsProgram():
		return Program
	case stamp.IsRegular():
		return File
	case stamp.IsDir():
		return Folder
	case stamp.IsLink():
		return Link
	}
	return Special
}

// Touch is how a scope has used one path, and how it first found it.
type Touch struct {
	Stamp  uint64 // see disk.Stamp.Digest; where Options.Lists, see Entries and Bytes
	Kind   Kind
	Access Access // after Made, only Written is added: what a scope has made tells it nothing new
	Opens  uint16
}

// Scope is what some processes have done.
type Scope struct {
	Touches map[string]Touch // by absolute path, with links resolved; without what lies in folders that it has made
	Uses    map[string]bool  // see UseMark
	Blind   string           // why it may have depended on more; empty if all was seen
	Calls   []*Scope         // whose servers it has connected to
	Serves  bool             // it has listened on an address of its own choice

	isTaken bool
}

func newScope() *Scope { return &Scope{Touches: map[string]Touch{}, Uses: map[string]bool{}} }

// note returns how many paths it has added.
func (s *Scope) note(path string, stamp disk.Stamp, access Access, lists func(string) bool) (added int) {
	touch, known := s.Touches[path]
	if !known {
		if s.HasMade(filepath.Dir(path)) {
			return 0
		}
		touch, added = Touch{Stamp: stamp.Digest(), Kind: KindOf(stamp)}, 1
	}
	if access&opened != 0 && touch.Opens < math.MaxUint16 {
		touch.Opens++
	}
	isReread := touch.Access&(Written|Made) != 0 && access&(opened|Written|Made) == opened
	if touch.Access&Made != 0 {
		access &= Written
	}
	if isReread {
		access |= Reread
	}
	if access&^touch.Access&Listed != 0 && lists != nil && lists(path) {
		touch.Stamp = Entries(path, nil)
	}
	if access&^touch.Access&Read != 0 && touch.Access&Written == 0 && IsLively(stamp) && lists != nil && lists(path) {
		touch.Stamp, access = Bytes(path, stamp), access|Hashed
	}
	touch.Access |= access &^ opened
	s.Touches[path] = touch
	return added
}

// HasMade reports whether the scope has made the path, or a folder above it.
func (s *Scope) HasMade(path string) bool {
	for ; len(path) > 1; path = path[:max(1, strings.LastIndexByte(path, '/'))] {
		if s.Touches[path].Access&Made != 0 {
			return true
		}
	}
	return false
}

func (s *Scope) lose(how string) {
	if s != nil && !s.isTaken {
		s.Blind = cmp.Or(s.Blind, how)
	}
}

// Entries digests the names and kinds in a folder, without the paths that leavesOut, if given, chooses.
// In a shared folder such as /tmp it leaves out the private ones, which are other programs' temporary files.
func Entries(dir string, leavesOut func(path string) bool) uint64 {
	entries, err := os.ReadDir(dir)
	hash := fnv.New64a()
	fmt.Fprint(hash, err == nil)
	const sharedByAll, notOwners = 0o1002, 0o077
	isShared := disk.StampOf(dir).Mode&sharedByAll == sharedByAll
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if isShared && disk.LinkStampOf(path).Mode&notOwners == 0 {
			continue
		}
		if leavesOut == nil || !leavesOut(path) {
			fmt.Fprintf(hash, "%s/%d/", entry.Name(), entry.Type())
		}
	}
	return hash.Sum64()
}
