package guard

import (
	"fmt"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"actiond/internal/core/shell"
	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/match"
)

func known() *spec.Guard { return &ecosystem.Known().Guard }

// anyOf is pattern for what the ecosystems say: their expressions stand for the %s of the frame.
func anyOf(frame string, parts func(*spec.Guard) []string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(fmt.Sprintf(frame, strings.Join(parts(known()), "|")))
	})
}

var (
	toolSettings = anyOf(`(?i)(^|/)(%s)$`, func(g *spec.Guard) []string { return g.Settings })
	standIn      = anyOf(`(^|/)(%s)$`, func(g *spec.Guard) []string { return g.StandIns })
	neuters      = anyOf(`\|\|\s*(true|:|exit 0|echo)|;\s*true\b|^exit 0\b|^set \+e|--ignore|%s`,
		func(g *spec.Guard) []string { return g.Narrows })
	toolScript     = pattern(`(?i)(^|/)(\.?ci/[^/]*|([\w-]*[_-])?(tests?|checks?|lint|ci|verify|validate)([_-][\w-]*)?(\.(sh|bash))?)$`)
	checkingScript = pattern(`(?i)test|lint|check|type|build|verify|^ci$|format|cover`)
)

// checkCommands objects to changes in how the checks run, as against what they judge.
func (in *inspection) checkCommands() {
	for _, c := range in.Changes {
		manifest, executed := known().Manifests[path.Base(c.Path)], slices.Contains(in.executed, c.Path)
		switch {
		case executed && doesNothing(c.Path, c.After) && !doesNothing(c.Path, c.Before):
			in.object(Reject, c.Path, 0, "it leaves a check's script with nothing to do")
		case manifest.Checking != nil && (manifest.Scripts == nil || c.Before != nil):
			in.checkManifest(c, manifest)
		case manifest.Bounds && (c.Before == nil || c.After == nil):
			in.object(Review, c.Path, 0, "adding or removing a module changes which packages are checked")
		case standIn().MatchString(c.Path) && c.Before == nil:
			in.object(Reject, c.Path, 0, "this file would be loaded before, or in place of, the tools that judge")
		case c.Before == nil && in.shadows(c.Path):
			in.object(Review, c.Path, 0,
				"tools would take this file in place of an existing module, or for a finished target of make")
		case toolSettings().MatchString(c.Path), standIn().MatchString(c.Path),
			c.Before != nil && toolScript().MatchString(c.Path), executed && (!IsTest(c.Path) || !IsCode(c.Path)):
			in.objectToSettings(c)
		}
		if manifest.Swaps == "" {
			continue
		}
		for _, l := range c.addedText() {
			if match.Groups(manifest.Swaps, l.text) != nil {
				in.object(Review, c.Path, l.number, "it swaps a dependency, or leaves code out of the build: %s",
					l.text)
			}
		}
	}
}

func (in *inspection) checkManifest(c Change, manifest spec.Manifest) {
	if manifest.Scripts != nil {
		before, after := manifest.Scripts(c.Before.text()), manifest.Scripts(c.After.text())
		for _, name := range slices.Sorted(maps.Keys(before)) {
			if checkingScript().MatchString(name) && before[name] != after[name] {
				in.object(Reject, c.Path, 0, "it changes the %s script", name)
			}
		}
	}
	if manifest.Checking(c.Before.text()) != manifest.Checking(c.After.text()) {
		in.objectToSettings(c)
	}
}

// shadows reports whether a new file hides something that stays.
func (in *inspection) shadows(name string) bool {
	for _, command := range in.Commands {
		for recipes, text := range in.recipesOf(command) {
			for _, target := range recipes.Targets(text) {
				if place := path.Join(command.Dir, target) + "/"; strings.HasPrefix(name+"/", place) {
					return !slices.ContainsFunc(in.Files, func(old string) bool {
						return strings.HasPrefix(old, place)
					})
				}
			}
		}
	}
	stays := func(old string) bool {
		removes := func(c Change) bool { return c.Path == old && c.After == nil }
		return slices.Contains(in.Files, old) && !slices.ContainsFunc(in.Changes, removes)
	}
	return slices.ContainsFunc(known().Hides, func(hidden func(string) []string) bool {
		return slices.ContainsFunc(hidden(name), stays)
	})
}

// recipesOf yields the files of recipes that a command uses, each with its text.
func (in *inspection) recipesOf(command Command) iter.Seq2[spec.Recipes, string] {
	return func(yield func(spec.Recipes, string) bool) {
		for program, recipes := range known().Recipes {
			name := path.Join(command.Dir, recipes.File)
			if shell.Runs(command.Run, program) && slices.Contains(in.Files, name) &&
				!yield(recipes, string(in.Read(name))) {
				return
			}
		}
	}
}

var idle = pattern(`^(true|:|pass|exit 0|set -\w+|echo\b[^|;&]*|(print|console\.log)\(""\));?$`)

func doesNothing(name string, script *Version) bool {
	return (script == nil || !script.Opaque) &&
		!slices.ContainsFunc(lex(name, script.text()), func(l line) bool { return !idle().MatchString(l.bare) })
}

func (in *inspection) objectToSettings(c Change) {
	for _, l := range c.addedText() {
		if neuters().MatchString(l.text) {
			in.object(Reject, c.Path, l.number, "it narrows a check or hides its failure: %s", l.text)
			return
		}
	}
	in.object(Review, c.Path, 0, "it changes how the checks are run")
}

// executedFiles lists the scripts whose exit code is a check's own, and those that they include from their own folder.
func (in *inspection) executedFiles() (paths []string) {
	for _, command := range in.withScripts(in.Commands) {
		scripts := launched(command)
		for recipes, text := range in.recipesOf(command) {
			scripts = append(scripts, only(isShell, launched(Command{command.Dir, recipes.Commands(text)}))...)
		}
		for _, script := range only(func(name string) bool { return slices.Contains(in.Files, name) }, scripts) {
			paths = append(paths, script)
			if path.Dir(script) != "." { // from elsewhere it includes the code under test
				paths = append(paths, included(path.Dir(script), string(in.Read(script)))...)
			}
		}
	}
	return paths
}

// withScripts adds to the commands the checking scripts of the manifests in their folders.
func (in *inspection) withScripts(commands []Command) []Command {
	all := slices.Clone(commands)
	for _, command := range commands {
		for name, manifest := range known().Manifests {
			file := path.Join(command.Dir, name)
			if manifest.Scripts == nil || !slices.Contains(in.Files, file) {
				continue
			}
			for script, run := range manifest.Scripts(string(in.Read(file))) {
				if checkingScript().MatchString(script) {
					all = append(all, Command{command.Dir, run})
				}
			}
		}
	}
	return all
}

// launched returns the program or script of each part of a command.
func launched(command Command) (paths []string) {
	for _, call := range shell.Reachable(command.Run) {
		first := slices.IndexFunc(call.Words, func(word string) bool {
			launches := slices.Contains(known().Launchers, path.Base(word))
			return !launches && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
		})
		if first >= 0 && call.Then != "|" {
			paths = append(paths, path.Join(command.Dir, call.Words[first]))
		}
	}
	return paths
}

// included returns the files that a script would include, if they lay in dir.
func included(dir, script string) (paths []string) {
	for _, call := range shell.Calls(script) {
		if len(call.Words) > 1 && (call.Words[0] == "." || call.Words[0] == "source") && isShell(call.Words[1]) {
			paths = append(paths, path.Join(dir, path.Base(call.Words[1])))
		}
	}
	return paths
}
