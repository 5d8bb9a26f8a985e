package builtin

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"actiond/internal/git"
	"actiond/internal/memo"
)

const (
	// maxNarrowed bounds the cost of keys, which grows with projects times files.
	maxNarrowed = 50
	// maxScanned is the size past which a file is taken for data, which names no paths.
	maxScanned = 1 << 20
)

// ties is how one file's content may lead out of its project.
type ties struct {
	climb   int      // the longest run of "../"
	folders []string // the names of project folders that it uses like paths
}

type tiesKey struct{ blob, folders string }

// knownTies makes a new tree cost only its changed files.
var knownTies = sync.OnceValue(func() memo.Table[tiesKey, ties] { return memo.New[tiesKey, ties](200_000) })

// narrowInputs takes the other projects out of a sub-project's cache key, if nothing in it
// points outside. What belongs to no project stays in every key.
func (d *detector) narrowInputs() {
	var dirs, names []string
	for _, p := range d.projects {
		if p.dir != "" && !strings.ContainsAny(p.dir, `*?[]{}\`) && !slices.Contains(dirs, p.dir) {
			dirs, names = append(dirs, p.dir), append(names, path.Base(p.dir))
		}
	}
	if len(dirs) > maxNarrowed {
		return
	}
	for _, p := range d.projects {
		others := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return within(dir, p.dir) || within(p.dir, dir) })
		nested := slices.ContainsFunc(d.projects, func(o *project) bool { return o != p && o.language == p.language && within(p.dir, o.dir) })
		if len(others) == 0 || p.linked || nested || p.reachesOut(names, others) {
			continue
		}
		for _, c := range p.checks {
			for _, dir := range others {
				c.Inputs = append(c.Inputs, "!"+dir)
			}
		}
	}
}

// reachesOut looks for a path that climbs out of the project or names one of the others.
// That covers `replace ../`, path dependencies, and tests that read a neighbour's files.
func (p *project) reachesOut(names, others []string) (reaches bool) {
	judge := func(file git.File, found ties) {
		reaches = reaches || found.climb > strings.Count(relative(file.Path, p.dir), "/") ||
			slices.ContainsFunc(others, func(dir string) bool { return slices.Contains(found.folders, path.Base(dir)) })
	}
	folders := memo.Key(names)
	var unread []git.File
	for _, file := range p.tree.Under(p.dir) {
		if file.Mode == git.ModeSymlink || file.Mode == git.ModeSubmodule {
			return true
		}
		if found, known := knownTies().Get(tiesKey{file.ID, folders}); known {
			judge(file, found)
		} else if !endsIn(".md", ".rst", "go.sum")(file.Path) {
			unread = append(unread, file)
		}
	}
	if reaches {
		return true
	}
	err := p.tree.Scan(p.ctx, unread, maxScanned, func(file git.File, content []byte) {
		found := findTies(content, names)
		knownTies().Add(tiesKey{file.ID, folders}, found)
		judge(file, found)
	})
	return reaches || err != nil
}

func findTies(content []byte, names []string) (found ties) {
	for bytes.Contains(content, bytes.Repeat([]byte("../"), found.climb+1)) && found.climb < 64 {
		found.climb++
	}
	// A last step needs no slash, as in `replace x => ..`; dots in a row are no step.
	last := strings.Repeat("../", found.climb) + ".."
	if occursBetween(content, last, " =/\"'`", "\r\n\"'`") {
		found.climb++
	}
	for _, name := range names {
		if occursBetween(content, name, "/\"'`", "/\"'`\r\n ") {
			found.folders = append(found.folders, name)
		}
	}
	return found
}

// occursBetween reports whether word follows one of the bytes before, and is followed by one of after or the end.
func occursBetween(content []byte, word, before, after string) bool {
	for at := 0; ; at++ {
		i := bytes.Index(content[at:], []byte(word))
		if i < 0 {
			return false
		}
		at += i
		end := at + len(word)
		if at > 0 && strings.IndexByte(before, content[at-1]) >= 0 && (end == len(content) || strings.IndexByte(after, content[end]) >= 0) {
			return true
		}
	}
}
