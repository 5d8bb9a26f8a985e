// Package seeded chooses edits to a git working tree by a seed: harmless ones, to time, and ones that may break a
// test, to compare verdicts. It edits the source of the tree's main language: Go, JavaScript and TypeScript, or Python.
package seeded

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ErrNoPlace means that the tree has no place for an edit of that kind.
var ErrNoPlace = errors.New("the tree has no place for such an edit")

// Editor chooses edits. The same seed and trees give the same ones.
type Editor struct {
	// Paths limits the files that are edited, unless it is nil.
	Paths *regexp.Regexp
	// Stamp is written into edits, and grows with each. Start it anew for content that no cache has seen.
	Stamp int64

	root   string
	random *rand.Rand
	parsed map[string]source
}

// source is a file with the places where it can be edited.
type source struct {
	content []byte
	spots   []spot
}

// spot replaces the bytes from start to end by a text.
type spot struct {
	kind       Kind
	start, end int
	text, what string
}

// stampMark stands for the editor's stamp in the text of an edit.
const stampMark = "<stamp>"

// New returns an editor of the files that git tracks in a working tree.
func New(root string, seed uint64) *Editor {
	return &Editor{Stamp: 1000, root: root, random: rand.New(rand.NewPCG(seed, 0)), parsed: map[string]source{}}
}

// Next chooses an edit of the tree as it is now, and does not apply it.
func (e *Editor) Next(kind Kind) (Edit, error) {
	tree, err := e.readTree()
	if err != nil {
		return Edit{}, err
	}
	var choices []func() Edit
	switch kind {
	case Docs:
		choices = e.sentences(tree)
	case Data:
		choices = e.corruptions(tree)
	case Add:
		choices = e.additions(tree)
	case Delete:
		choices = e.deletions(tree)
	case Mode:
		choices = e.modeChanges(tree)
	default:
		choices = e.sourceEdits(tree, kind)
	}
	if len(choices) == 0 {
		return Edit{}, fmt.Errorf("%s: %w", kind, ErrNoPlace)
	}
	e.Stamp++
	edit := choices[e.random.IntN(len(choices))]()
	edit.Kind = kind
	return edit, nil
}

func (e *Editor) sourceEdits(tree tree, kind Kind) (choices []func() Edit) {
	for _, file := range tree.sources {
		if !bytes.Equal(e.parsed[file.path].content, file.Content) {
			e.parsed[file.path] = source{file.Content, tree.language.spots(file.path, file.Content)}
		}
		for _, at := range e.parsed[file.path].spots {
			if at.kind == kind {
				choices = append(choices, func() Edit { return e.replace(file, at) })
			}
		}
	}
	return choices
}

func (e *Editor) replace(file entry, at spot) Edit {
	content := slices.Concat(file.Content[:at.start], e.stamped(at.text), file.Content[at.end:])
	return Edit{
		Path: file.path, Line: 1 + bytes.Count(content[:at.start], []byte("\n")), What: at.what,
		Before: file.File, After: &File{content, file.Mode},
	}
}

func (e *Editor) stamped(text string) []byte {
	return []byte(strings.ReplaceAll(text, stampMark, strconv.FormatInt(e.Stamp, 10)))
}

func (e *Editor) sentences(tree tree) (choices []func() Edit) {
	for _, file := range tree.docs {
		end := len(file.Content)
		at := spot{start: end, end: end, text: "\nThis is sentence " + stampMark + ".\n", what: "a sentence more"}
		choices = append(choices, func() Edit { return e.replace(file, at) })
	}
	return choices
}

func (e *Editor) corruptions(tree tree) (choices []func() Edit) {
	word := regexp.MustCompile(`[A-Za-z0-9]+|\z`)
	for _, file := range e.oneOf(tree.data, tree.fixtures) {
		choices = append(choices, func() Edit {
			words := word.FindAllIndex(file.Content, 1000)
			at := words[e.random.IntN(len(words))]
			what := fmt.Sprintf("a 7 after %.20s", file.Content[at[0]:at[1]])
			return e.replace(file, spot{start: at[1], end: at[1], text: "7", what: what})
		})
	}
	return choices
}

func (e *Editor) additions(tree tree) (choices []func() Edit) {
	add := func(name, what string, content []byte) Edit {
		return Edit{Path: name, What: what, After: &File{content, 0o644}}
	}
	for _, file := range e.oneOf(tree.sources, tree.tests, tree.data, tree.fixtures) {
		choices = append(choices, func() Edit {
			dir, name := path.Split(file.path)
			if !tree.language.owns(name) {
				return add(dir+string(e.stamped("seeded"+stampMark+"_"))+name, "a copy of "+name, file.Content)
			}
			name, text := tree.language.failingFile(file.path, file.Content)
			return add(dir+string(e.stamped(name)), "it fails if it is loaded", e.stamped(text))
		})
	}
	return choices
}

func (e *Editor) deletions(tree tree) (choices []func() Edit) {
	for _, file := range e.oneOf(tree.sources, tree.tests, tree.data, tree.fixtures) {
		choices = append(choices, func() Edit { return Edit{Path: file.path, What: "deleted", Before: file.File} })
	}
	return choices
}

func (e *Editor) modeChanges(tree tree) (choices []func() Edit) {
	const executable = 0o111
	files := slices.Concat(tree.data, tree.fixtures, tree.sources)
	programs := slices.DeleteFunc(slices.Clone(files), func(file entry) bool { return file.Mode&executable == 0 })
	for _, file := range e.oneOf(programs, programs, files) {
		mode := file.Mode | executable
		if file.Mode&executable != 0 {
			mode = file.Mode &^ executable
		}
		choices = append(choices, func() Edit {
			return Edit{Path: file.path, What: mode.String(), Before: file.File, After: &File{file.Content, mode}}
		})
	}
	return choices
}

// oneOf chooses a group that is not empty, so that a large one does not crowd out the others.
func (e *Editor) oneOf(groups ...[]entry) []entry {
	groups = slices.DeleteFunc(groups, func(group []entry) bool { return len(group) == 0 })
	if len(groups) == 0 {
		return nil
	}
	return groups[e.random.IntN(len(groups))]
}
