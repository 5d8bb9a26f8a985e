package evidence

import (
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
)

// clockSlack is how far the time of a file may lag behind the clock.
const clockSlack = 20 * time.Millisecond

// Workspace is the world as a part of a running command finds it: with all that was made before it.
type Workspace struct {
	Site
	holdsBlob func(path, id string) bool
	leavesOut func(path string) bool
	values    *sync.Map // by file and stamp
}

// Workspace returns the site as it is at each question.
func (s Site) Workspace(holdsBlob func(path, id string) bool) Workspace {
	return Workspace{Site: s, holdsBlob: holdsBlob, leavesOut: func(string) bool { return false }, values: &sync.Map{}}
}

// Without returns the workspace as it would be without some paths.
func (w Workspace) Without(leavesOut func(path string) bool) Workspace {
	w.leavesOut = leavesOut
	return w
}

func (w Workspace) value(name string, aspect Aspect) uint64 {
	if value, isHistory := w.Tree.historyValue(name); isHistory {
		return value
	}
	path := filepath.Join(w.Root, name)
	stamp := disk.LinkStampOf(path)
	switch {
	case stamp.IsDir() && aspect == Listing:
		return observe.Entries(path, w.leavesOut)
	case aspect == Presence || !stamp.IsRegular() && !stamp.IsLink():
		return uint64(observe.KindOf(stamp))
	}
	type version struct {
		name  string
		stamp disk.Stamp
	}
	value, known := w.values.Load(version{name, stamp})
	if !known {
		value = w.content(name, path, stamp)
		w.values.Store(version{name, stamp}, value)
	}
	return value.(uint64)
}

func (w Workspace) content(name, path string, stamp disk.Stamp) uint64 {
	kind := string(rune(observe.KindOf(stamp)))
	if stamp.IsLink() {
		target, _ := os.Readlink(path) // a link to nowhere is not possible
		return digest(kind, target)
	}
	if tree, err := w.Tree.files(); err == nil {
		isUntouched := stamp.Changed < w.Ready.Add(-clockSlack).UnixNano()
		if file, tracked := tree.Find(name); tracked && (isUntouched || w.holdsBlob(path, file.ID)) {
			return digest(kind, file.ID)
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return unknown()
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return unknown()
	}
	return digest(kind, string(hash.Sum(nil)))
}

// Facts takes the facts from what a part of a command has just touched. unsteady names a path
// in the workspace that is no longer as it was found, so that they do not tell what it saw.
func (w Workspace) Facts(touches map[string]observe.Touch) (facts []Fact, unsteady string) {
	filled := filledFolders(touches)
	for path, touch := range touches {
		name, aspect := w.nameOf(path, touch), aspectOf(touch)
		if _, isHistory := w.Tree.historyValue(name); isHistory {
			facts = append(facts, Fact{name, aspect, w.value(name, aspect)})
			continue
		}
		switch {
		case name == "" || w.leavesOut(path):
		case filepath.IsAbs(name):
			if fact, matters := outsideFact(path, touch, filled); matters {
				facts = append(facts, fact)
			}
		default:
			facts = append(facts, Fact{name, aspect, w.value(name, aspect)})
			if isNew(touch) && !w.leavesOut(filepath.Dir(path)) {
				facts = append(facts, folderFact(name, w))
			}
			now := disk.LinkStampOf(path)
			isRewritten := now.Digest() != touch.Stamp && !now.IsDir() && (aspect == Content || wrote(touch))
			if observe.KindOf(now) != touch.Kind || isRewritten {
				unsteady = name
			}
		}
	}
	return Sorted(facts), unsteady
}

// Retouch has an observer count facts as touched, for a part of its command that did not need to run.
func (w Workspace) Retouch(observer *observe.Observer, facts []Fact) {
	access := map[Aspect]observe.Access{
		Presence: observe.Looked, Content: observe.Read, Bytes: observe.Read, Copy: observe.Read, Listing: observe.Listed,
	}
	for _, fact := range facts {
		observer.Add(w.PathOf(fact), access[fact.Aspect]|historyAccess(fact))
	}
}

// Content returns a value that changes with what a file of the tree holds.
func (w Workspace) Content(name string) uint64 { return w.value(name, Content) }

// historyAccess is for a fact about git's history, which is about content whatever its aspect.
func historyAccess(fact Fact) observe.Access {
	if fact.IsSource() || fact.isOutside() {
		return 0
	}
	return observe.Read
}

// IsEdited reports whether a file of which a fact has the content is still a file, and holds something else.
func (w Workspace) IsEdited(fact Fact) bool {
	return !fact.holdsIn(w) && disk.LinkStampOf(w.PathOf(fact)).IsRegular()
}
