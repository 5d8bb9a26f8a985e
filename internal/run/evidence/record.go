package evidence

import (
	"cmp"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
)

// Record is what a whole check or set-up has depended on.
type Record struct {
	Tree  string // on which it was made
	Facts []Fact
	Blind string // why its facts may not be all, so that it says nothing of another tree

	made []string // in the workspace
}

// RecordPath returns the file in a job's folder.
func RecordPath(dir string) string { return filepath.Join(dir, "seen.gob.gz") }

// Record takes the facts from a command that has ended. It inherits from the records of those whose outputs it may use.
// Files in the folders of caches are for tools to verify, and usesCaches reports whether it has read one.
// No tool verifies what else lies in those folders, such as a linked program.
// Whoever adds facts has them Sorted.
func (s Site) Record(whole *observe.Scope, earlier []*Record, kept check.Retained) (record *Record, usesCaches bool) {
	var caches []string
	for _, pattern := range kept.Patterns() {
		if strings.HasSuffix(pattern, "/") {
			caches = append(caches, filepath.Join(s.Root, pattern))
		}
	}
	record = &Record{Tree: s.Tree.snapshot.Files(), Blind: whole.Blind, Facts: make([]Fact, 0, len(whole.Touches))}
	madeEarlier := &observe.Scope{Touches: map[string]observe.Touch{}}
	for _, other := range earlier {
		record.Facts, record.Blind = append(record.Facts, other.Facts...), cmp.Or(record.Blind, other.Blind)
		record.made = append(record.made, other.made...)
		for _, path := range other.made {
			madeEarlier.Touches[path] = observe.Touch{Access: observe.Made}
		}
	}
	filled, strays := filledFolders(whole.Touches), []string(nil)
	for path, touch := range whole.Touches {
		name, foundFile := s.nameOf(path, touch), hasFoundFile(touch)
		switch {
		case name == "":
		case filepath.IsAbs(name):
			if fact, matters := outsideFact(path, touch, filled); matters {
				record.Facts = append(record.Facts, fact)
			}
			if folder := filepath.Dir(path); isNew(touch) && disk.LinkStampOf(folder).IsDir() {
				record.Facts = append(record.Facts, Fact{folder, Presence, uint64(observe.Folder)})
			}
		case IsAmong(path, caches) && !s.Tree.Has(name):
			usesCaches = usesCaches || foundFile
			if foundFile && touch.Access&observe.Read != 0 && !kept.IsCached(name) && !madeEarlier.HasMade(path) {
				strays = append(strays, name)
			}
			if touch.Access&observe.Made != 0 && !kept.IsCached(name) {
				record.made = append(record.made, path)
			}
		default:
			record.Facts = append(record.Facts, Fact{name, aspectOf(touch), s.Tree.value(name, aspectOf(touch))})
			if foundFile && !s.Tree.Has(name) && !madeEarlier.HasMade(path) {
				strays = append(strays, name)
			}
			if touch.Access&observe.Made != 0 {
				record.made = append(record.made, path)
			}
			if isNew(touch) {
				record.Facts = append(record.Facts, folderFact(name, s.Tree))
			}
		}
	}
	for _, path := range s.Installed { // nothing is seen there, so the tree must have nothing there
		record.Facts = append(record.Facts, Fact{s.nameOf(path, observe.Touch{}), Presence, uint64(observe.Absent)})
	}
	if len(strays) > 0 {
		record.Blind = cmp.Or(record.Blind,
			"it reads "+slices.Min(strays)+", which neither the tree nor one of its needs has made")
	}
	return record, usesCaches
}

// Deliveries returns the facts that what a command has made outside the tree is still there.
func (s Site) Deliveries(whole *observe.Scope) (facts []Fact) {
	for path, touch := range whole.Touches {
		if touch.Access&observe.Made == 0 || disk.Within(path, s.Root) {
			continue
		}
		if kind := observe.KindOf(disk.LinkStampOf(path)); kind != observe.Absent {
			facts = append(facts, Fact{path, Presence, uint64(kind)})
		}
	}
	return facts
}

// hasFoundFile is also true of a file that was missing at first, and that another command has then made.
func hasFoundFile(touch observe.Touch) bool {
	if touch.Kind == observe.Absent {
		return touch.Opens > 0 && touch.Access&observe.Made == 0
	}
	return touch.Kind != observe.Folder && touch.Access&(observe.Looked|observe.Read) != 0
}

// Digest is the same for records that have found the same in the paths that were there.
func (r *Record) Digest(machine Machine) string {
	isMiss := func(f Fact) bool { return f.Value == uint64(observe.Absent) }
	return memo.Key(machine.Export(slices.DeleteFunc(slices.Clone(r.Facts), isMiss)))
}

// Broken says why a command might not do in that tree what it did, or returns "".
func (r *Record) Broken(tree *Tree) string {
	facts := r.Facts
	if r.Tree == tree.snapshot.Files() {
		facts = facts[sort.Search(len(facts), func(i int) bool { return !facts[i].IsSource() }):]
	}
	if fact, found := Broken(facts, tree); found {
		return fact.Describe()
	}
	return ""
}

// Undo removes what a command has added to the workspace, so that it can start again.
func (s Site) Undo(whole *observe.Scope) {
	for path, touch := range whole.Touches {
		if isNew(touch) && disk.LeadsWithin(filepath.Dir(path), s.Root) {
			_ = disk.RemoveAll(path) // what stays is as after any earlier command
		}
	}
}
