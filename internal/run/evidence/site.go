package evidence

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/ecosystem"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/observe"
)

// Site is the workspace in which a command is observed. Its paths have their links resolved.
type Site struct {
	Tree      *Tree
	Root      string
	Ready     time.Time // when the tree and the set-ups' outputs were in place
	Installed []string  // by the command's set-ups, whose keys stand for all that they have made
	Included  []string  // sorted files that are no part of the tree, and for which a key stands
	Own       string    // the outermost folder above Root that has only actiond's own entries
	Scratch   []string  // files that change no result; one that ends in * stands for all that start so
}

// Scratch returns where the tools of that environment keep caches that they verify, logs and counters.
func Scratch(env environ.Env) (paths []string) {
	for _, files := range ecosystem.Known().Observing.Scratch {
		for _, path := range env.Paths(files) {
			paths = append(paths, disk.Resolved(path))
		}
	}
	return paths
}

// Options returns what an observer there may pass over.
func (s Site) Options() observe.Options {
	isOutside := func(path string) bool { return !disk.Within(path, s.Root) }
	return observe.Options{Ignores: s.ignores, Glancers: s.glancers, Lists: isOutside}
}

func (s Site) ignores(path string, stamp disk.Stamp, access observe.Access) bool {
	leadsToScratch := func(place string) bool { return disk.Within(place, path) }
	if IsAmong(path, s.Scratch) || access&observe.Made != 0 && slices.ContainsFunc(s.Scratch, leadsToScratch) {
		return true
	}
	isAboveTree := s.Own != "" && path != s.Root && disk.Within(s.Root, path) && disk.Within(path, s.Own)
	_, isIncluded := slices.BinarySearch(s.Included, path)
	if isAboveTree || isIncluded || slices.Contains(ecosystem.Known().Observing.Locks, filepath.Base(path)) {
		return true
	}
	for _, folder := range ecosystem.Known().Files.Verified {
		if at := strings.Index(path, folder); at > 0 && path[at-1] == '/' && disk.Within(path[at:], folder) {
			return true
		}
	}
	isAsInstalled := access&observe.Made == 0 && (stamp.IsDir() || stamp.Changed < s.Ready.UnixNano())
	return isAsInstalled && IsAmong(path, s.Installed)
}

// IsAmong reports whether a path is one of these or lies below one. One that ends in * stands for all that start so.
func IsAmong(path string, places []string) bool {
	return slices.ContainsFunc(places, func(place string) bool {
		start, isOpen := strings.CutSuffix(place, "*")
		rest, found := strings.CutPrefix(path, start)
		return found && (isOpen || rest == "" || rest[0] == '/')
	})
}

func (s Site) glancers(path string) (programs []string) {
	for program, sources := range ecosystem.Known().Observing.Sources {
		if disk.Within(path, s.Root) && !slices.Contains(sources, filepath.Ext(path)) {
			programs = append(programs, program)
		}
	}
	return programs
}

// nameOf returns the path of a fact about an absolute path, or "" if that says nothing.
func (s Site) nameOf(path string, touch observe.Touch) string {
	if !disk.Within(path, s.Root) {
		return path
	}
	name := strings.TrimPrefix(path[len(s.Root):], "/")
	switch {
	case name == "":
		return "."
	case !disk.Within(name, gitFolder):
		return name
	case touch.Kind != observe.Absent && touch.Access&observe.Read == 0: // each workspace has it
	case name == headFact, name == refsFact, name == indexFact:
		return name
	}
	return "" // the rest of it is the same for every tree, or is reached only through those
}

// PathOf returns where a fact's path is.
func (s Site) PathOf(fact Fact) string { return disk.From(s.Root, fact.Path) }

func wrote(touch observe.Touch) bool { return touch.Access&(observe.Written|observe.Made) != 0 }

func isNew(touch observe.Touch) bool {
	return touch.Kind == observe.Absent && touch.Access&observe.Made != 0
}

// folderFact is about the folder that must be there for a path of the tree to be made.
func folderFact(name string, world World) Fact {
	folder := filepath.Dir(name)
	return Fact{folder, Presence, world.value(folder, Presence)}
}

// outsideFact says how a scope found a path outside the tree or, if it has changed it, how it left it.
// filled has the folders in which it has written.
func outsideFact(path string, touch observe.Touch, filled map[string]bool) (fact Fact, matters bool) {
	fact = Fact{Path: path, Aspect: aspectOf(touch)}
	if !wrote(touch) && (fact.Aspect != Listing || !filled[path]) {
		if fact.Value = touch.Stamp; fact.Aspect == Presence {
			fact.Value = uint64(touch.Kind)
		}
		return fact, true
	}
	if touch.Access&(observe.Looked|observe.Read|observe.Listed) == 0 {
		return fact, false // it is only output
	}
	now := disk.LinkStampOf(path)
	if touch.Kind == observe.Absent && touch.Access&observe.Read != 0 && !now.IsDir() {
		fact.Aspect = Content
	}
	if fact.Aspect == Content && observe.IsLively(now) {
		fact.Aspect = Bytes
	}
	fact.Value = outsideValue(path, now, fact.Aspect)
	return fact, now.Exists() || touch.Kind != observe.Absent
}

func filledFolders(touches map[string]observe.Touch) map[string]bool {
	filled := map[string]bool{}
	for path, touch := range touches {
		if wrote(touch) {
			filled[filepath.Dir(path)] = true
		}
	}
	return filled
}
