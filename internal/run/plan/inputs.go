package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/ecosystem"
	"actiond/internal/sys/git"
)

// inputs are the globs that choose a command's files.
type inputs struct {
	include, exclude []inputGlob
	shallow          bool // a link among them does not stand for what it leads to
}

func inputsOf(command check.Command) inputs {
	var include, exclude []inputGlob
	for _, pattern := range command.Inputs {
		if rest, negated := strings.CutPrefix(pattern, "!"); negated {
			exclude = append(exclude, newInputGlob(rest))
			continue
		}
		include = append(include, newInputGlob(pattern))
		if command.Dir != "" {
			include = append(include, newInputGlob(path.Join(command.Dir, pattern)))
		}
		if strings.HasPrefix(pattern, "*") && !strings.Contains(pattern, "/") {
			include = append(include, newInputGlob("**/"+pattern)) // as in .gitignore
		}
	}
	return inputs{include: include, exclude: exclude}
}

func (in inputs) cover(name string) bool {
	matches := func(glob inputGlob) bool { return glob.matches(name) }
	return (len(in.include) == 0 || slices.ContainsFunc(in.include, matches)) && !slices.ContainsFunc(in.exclude, matches)
}

// digester digests the inputs of one tree's commands, many of which have the same.
type digester struct {
	tree   *git.Tree
	shared string // the digest of what counts for every command
	known  map[string]inputsDigest
}

type inputsDigest struct {
	value     string
	unmatched bool
}

// digest errs toward covering more: that costs a run, and covering too
// little gives a false pass. also holds the files that the command names.
func (d *digester) digest(in inputs, also map[string]bool) inputsDigest {
	if d.known == nil {
		d.known, d.shared = map[string]inputsDigest{}, d.digestOf(affectsEveryCheck)
	}
	question := fmt.Sprintf("%#v %#v", in, also)
	if answer, isKnown := d.known[question]; isKnown {
		return answer
	}
	var matched, hasLink bool
	own := d.digestOf(func(file git.File) bool {
		named := in.cover(file.Path)
		counts := named || also[file.Path]
		matched, hasLink = matched || named, hasLink || counts && file.Mode == git.ModeSymlink
		return counts
	})
	answer := inputsDigest{value: memo.Key(d.shared, own)}
	if !matched || hasLink && !in.shallow { // a link's target may lie outside the inputs
		answer = inputsDigest{value: d.tree.ID, unmatched: !matched}
	}
	d.known[question] = answer
	return answer
}

func (d *digester) digestOf(counts func(git.File) bool) string {
	hash := sha256.New()
	var entry []byte
	for _, file := range d.tree.Files {
		if counts(file) {
			entry = append(entry[:0], file.Path...)
			entry = append(entry, 0, byte(file.Mode>>8), byte(file.Mode))
			entry = append(entry, file.ID...)
			hash.Write(entry)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// inputGlob matches a file, or any folder above it.
type inputGlob struct{ prefix, pattern string }

func newInputGlob(pattern string) inputGlob {
	literal := strings.IndexAny(pattern, "*?[{")
	if literal < 0 {
		literal = len(pattern)
	}
	return inputGlob{prefix: strings.TrimSuffix(pattern[:literal], "/"), pattern: pattern}
}

func (g inputGlob) matches(name string) bool {
	if !strings.HasPrefix(name, g.prefix) {
		return false
	}
	literally := name == g.pattern || strings.HasPrefix(name, g.pattern+"/") // for folders such as app/[id]
	return literally || doublestar.MatchUnvalidated(g.pattern, name) || doublestar.MatchUnvalidated(g.pattern+"/**", name)
}

// affectsEveryCheck names submodules, and the files that choose toolchains or how files are written.
func affectsEveryCheck(file git.File) bool {
	name := path.Base(file.Path)
	return file.Mode == git.ModeSubmodule || name == ".gitattributes" ||
		slices.Contains(ecosystem.Known().Tools.Pins, name)
}

// Covers returns the test of whether a file is among a command's inputs.
func Covers(command check.Command) func(name string) bool { return inputsOf(command).cover }

// Excludes returns the test of whether a command's inputs say that a file does not matter.
func Excludes(command check.Command) func(name string) bool {
	rest := inputs{exclude: inputsOf(command).exclude}
	return func(name string) bool { return !rest.cover(name) }
}
