package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"actiond/internal/core/check"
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

// digestInputs errs toward covering more: that costs a run, and covering too
// little gives a false pass. also holds the files that the command names.
func digestInputs(tree *git.Tree, in inputs, also map[string]bool) (digest string, unmatched bool) {
	hash, matched := sha256.New(), false
	for _, file := range tree.Files {
		named := in.cover(file.Path)
		if (named || also[file.Path]) && file.Mode == git.ModeSymlink && !in.shallow {
			return tree.ID, false // its target may lie outside the inputs
		}
		if matched = matched || named; named || also[file.Path] || file.Mode == git.ModeSubmodule || affectsEveryCheck(file.Path) {
			hash.Write([]byte(file.Path + "\x00" + file.ID))
			hash.Write([]byte{byte(file.Mode >> 8), byte(file.Mode)})
		}
	}
	if !matched {
		return tree.ID, true
	}
	return hex.EncodeToString(hash.Sum(nil)), false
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

// affectsEveryCheck names the files that choose toolchains or how files are written.
func affectsEveryCheck(name string) bool {
	name = name[strings.LastIndexByte(name, '/')+1:]
	return name == ".gitattributes" || slices.Contains(ecosystem.Known().Tools.Pins, name)
}

// Covers returns the test of whether a file is among a command's inputs.
func Covers(command check.Command) func(name string) bool { return inputsOf(command).cover }

// Excludes returns the test of whether a command's inputs say that a file does not matter.
func Excludes(command check.Command) func(name string) bool {
	rest := inputs{exclude: inputsOf(command).exclude}
	return func(name string) bool { return !rest.cover(name) }
}
