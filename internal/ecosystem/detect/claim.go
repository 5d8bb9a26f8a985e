package detect

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/sys/git"
)

// DropCovered removes the checks that stand for suites which another check runs after all. That one
// may be disabled or in another profile: then it is the user who has left the suite out.
func (c *Catalog) DropCovered(ctx context.Context, tree *git.Tree, suite *check.Suite) {
	if !slices.ContainsFunc(suite.Checks, func(c check.Check) bool { return c.Unrun }) {
		return
	}
	d := &Detector{Catalog: c, Tree: tree, ctx: ctx, Folders: findManifests(tree, c.Manifests)}
	var claims []claim
	var needed []string
	for _, c := range suite.Checks {
		if !c.Unrun && c.Skip == "" && c.Refusal == "" && (c.Kind == check.Test || c.Kind == check.Custom) {
			claims = append(claims, d.claimOf(c))
		}
		needed = append(needed, c.Needs...)
	}
	suite.Checks = slices.DeleteFunc(suite.Checks, func(c check.Check) bool {
		covers := func(by claim) bool { return by.covers(d.conventionOf(c.Name), c.Dir) }
		return c.Unrun && !slices.Contains(needed, c.Name) && slices.ContainsFunc(claims, covers)
	})
}

// claim is what a check seems to run.
type claim struct {
	dir   string
	kinds []*Convention
	// all is set for a check of tests that does not show which. Whoever wrote it is taken at their word.
	all bool
}

func (c claim) covers(kind *Convention, dir string) bool {
	contains := Within(dir, c.dir)
	return c.all && contains || slices.Contains(c.kinds, kind) && (contains || Within(c.dir, dir))
}

func (d *Detector) claimOf(c check.Check) claim {
	command := c.Run
	if c.Plugin != nil {
		command = strings.Join(c.Plugin.Argv, " ")
	}
	text := d.surveyOf(c.Dir, command, c.Env).text()
	phrases, result := phraseText(text), claim{dir: c.Dir}
	for _, kind := range d.Conventions {
		if kind == d.conventionOf(c.Name) || kind.isNamedIn(phrases) || d.startsFileOf(kind, text) {
			result.kinds = append(result.kinds, kind)
		}
	}
	definition, isBuiltin := d.Lookup(c.Name)
	isOpaque := command != "" && (!isBuiltin || definition.Opaque)
	// A shell script is as often the way to other tests as a suite of its own.
	isSpecific := slices.ContainsFunc(result.kinds, func(kind *Convention) bool {
		return kind.Name != "shell-tests" || kind == d.conventionOf(c.Name)
	})
	result.all = isOpaque && !isSpecific && (c.Kind == check.Test || speaksOfTests(c.Name, command))
	return result
}

// speaksOfTests reports whether a check's name, its program or a task that it names says that it runs tests.
func speaksOfTests(name, command string) bool {
	words := wordsIn(command)
	says := func(text string) bool {
		parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
		return slices.ContainsFunc(parts, func(part string) bool {
			return IsAmong(part, "test tests spec specs unit ci")
		})
	}
	isTask := func(word string) bool { return IsAmong(word, "test tests spec") }
	if len(words) == 0 || words[0] == "test" || isLinting(words) {
		return says(name)
	}
	return says(name) || says(words[0]) || slices.ContainsFunc(words, isTask)
}

// readScript returns nothing for a file that is too large to be one.
func (d *Detector) readScript(name string) string {
	content, _ := d.Tree.Read(d.ctx, name, maxScriptSize)
	return string(content)
}

// commandsIn returns the names in each command of a script: its words, their parts, and then those of its assignments.
func commandsIn(text string) (commands [][]string) {
	for _, call := range shell.Reachable(text) {
		if words := wordsIn(strings.Join(slices.Concat(call.Words, call.Assignments()), " ")); len(words) > 0 {
			commands = append(commands, words)
		}
	}
	return commands
}

func wordsIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+./*", r)
	})
}

// isLinting reports whether a command reads the files that it names, and does not run them.
func isLinting(words []string) bool {
	onlyParses := len(words) > 1 && IsAmong(words[0]+words[1], "sh-n bash-n zsh-n ruby-c perl-c php-l node--check")
	const linters = "shellcheck shfmt rubocop standardrb prettier ruff luacheck phpstan phpcs"
	return onlyParses || slices.ContainsFunc(words, func(word string) bool {
		return strings.HasSuffix(word, "lint") || IsAmong(path.Base(word), linters)
	})
}

// phraseText prepares a script for isNamedIn: each command on a line, each program without its folder.
func phraseText(script string) string {
	var text strings.Builder
	for _, words := range commandsIn(script) {
		if isLinting(words) {
			continue
		}
		for _, word := range words {
			text.WriteString(" " + path.Base(word))
		}
		text.WriteString(" \n")
	}
	return text.String()
}

func (c *Convention) isNamedIn(phrases string) bool {
	return slices.ContainsFunc(c.Runners, func(runner string) bool { return strings.Contains(phrases, " "+runner+" ") })
}

// startsFileOf reports whether a script runs a file of the convention: itself, by an interpreter or in a loop.
func (d *Detector) startsFileOf(c *Convention, script string) bool {
	isTest := func(word string) bool {
		dir, base := path.Split(path.Clean(word))
		return slices.Contains(c.Extensions, path.Ext(base)) &&
			c.likeness(d.placeOf(strings.TrimSuffix(dir, "/")), base) != unlike
	}
	starts := func(word string) bool { return word == "for" || slices.Contains(c.Interpreters, path.Base(word)) }
	return slices.ContainsFunc(commandsIn(script), func(words []string) bool {
		return isTest(words[0]) ||
			!isLinting(words) && slices.ContainsFunc(words, starts) && slices.ContainsFunc(words, isTest)
	})
}
