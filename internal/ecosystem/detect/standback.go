package detect

import (
	"slices"
	"strings"
	"unicode"

	"actiond/internal/core/check"
	"actiond/internal/core/phrase"
)

// standBack takes out of the default profile the built-ins that CI's own commands replace, and the suites that it
// does not run.
func (f *follower) standBack() {
	testsSomething := f.testsSomething()
	f.omitted = slices.DeleteFunc(f.omitted, func(o omission) bool {
		return slices.ContainsFunc(f.adopted, o.isCoveredBy)
	})
	f.restoreTaken()
	var idle []string
	for _, p := range f.Projects {
		// A report on a built-in's output has nothing to read after another command.
		p.Checks = slices.DeleteFunc(p.Checks, func(c *check.Check) bool {
			return c.Kind == check.Report && c.Source == "" && slices.ContainsFunc(f.adopted, func(a *adoption) bool {
				return slices.Contains(c.Needs, a.Name) && a.Kind == check.Test && len(a.Artifacts) == 0 &&
					len(a.wasBuiltin.Artifacts) > 0
			})
		})
		for _, c := range p.Checks {
			if c.Source != "" || !c.Kind.Evidence() || !isEveryday(c) || f.standsIn(p, c) {
				continue
			}
			definition, _ := f.Lookup(c.Name)
			isReplaced := slices.ContainsFunc(f.adopted, func(a *adoption) bool { return f.replaces(a, p, c) })
			isIdle := testsSomething && !f.mayRunAll && !f.hasActionFor(c) && (p.Dir != "" || c.Unrun || definition.Opaque)
			if isReplaced || isIdle {
				c.Profiles = slices.DeleteFunc(slices.Clone(c.Profiles), func(name string) bool {
					return name == check.DefaultProfile
				})
			}
			if isIdle && !isReplaced && c.Kind == check.Test && c.Skip == "" && !f.mayReach(p) {
				idle = append(idle, c.Name)
			}
		}
	}
	if len(idle) > 0 {
		f.Suite.Notes = append(f.Suite.Notes,
			"CI does not run "+phrase.List(idle)+", and neither does the default profile")
	}
}

// hasActionFor reports whether an action that does not run here is named after the check's tool, and so may run it.
func (f *follower) hasActionFor(c *check.Check) bool {
	tool, _, _ := strings.Cut(c.Name, "-")
	return slices.ContainsFunc(f.actions, func(action string) bool {
		return slices.Contains(strings.FieldsFunc(action, func(r rune) bool { return !unicode.IsLetter(r) }), tool)
	})
}

// restoreTaken brings back a built-in test whose name has gone to a command for only some tests, for standsIn to
// decide on.
func (f *follower) restoreTaken() {
	for _, a := range f.adopted {
		isNarrow := slices.ContainsFunc(a.leaves, func(l leaf) bool {
			return slices.ContainsFunc(l.words[1:], func(word string) bool {
				return word == "-k" || word == "-run" || word == "-m" || word != "./..." && f.isPath(l.dir, word)
			})
		})
		if a.home == nil || a.Kind != check.Test || a.wasBuiltin.Name != a.Name || a.isAsBuiltin || !isNarrow {
			continue
		}
		whole := a.wasBuiltin
		if whole.Name += ":all"; f.standsIn(a.home, &whole) {
			a.home.Checks = append(a.home.Checks, &whole)
		}
	}
}

func (f *follower) isPath(dir, word string) bool {
	name := Folder(dir, strings.TrimSuffix(word, "..."))
	return name != dir && (f.Tree.Has(name) || strings.Contains(word, "/") && len(f.Tree.Under(name)) > 0)
}

// mayReach reports whether a check from CI may run a project's tests in a way that we have not followed.
func (f *follower) mayReach(p *Project) bool {
	return slices.ContainsFunc(f.adopted, func(a *adoption) bool {
		return a.Kind == check.Test && Within(p.Dir, a.dir) &&
			(len(a.leaves) == 0 || a.startsBuilt || a.leaves[0].language == p.Language && len(a.leaves) > 1)
	})
}

// standsIn reports whether a built-in must run for a command that CI has and we have left out.
// It then gets that one's needs.
func (f *follower) standsIn(p *Project, c *check.Check) bool {
	for _, omitted := range f.omitted {
		dir := omitted.step.Dir
		isAround := Within(p.Dir, dir) || Within(dir, p.Dir) && f.isHome(p, dir) || omitted.step.Lacks != ""
		judging := omitted.judging()
		isAlike := slices.ContainsFunc(judging, func(l leaf) bool { return string(l.role) == baseName(c.Name) }) ||
			c.Kind == check.Test && omitted.mayTest() && (len(judging) == 0 || c.Unrun)
		if !isAround || !isAlike {
			continue
		}
		isMissing := func(tool check.Tool) bool { return !f.isAtHand(omitted.command, tool.Name) }
		if c.Kind != check.Test && (omitted.isNightly ||
			slices.ContainsFunc(c.Tools, isMissing)) { // which is named as not covered
			c.Profiles = slices.DeleteFunc(slices.Clone(c.Profiles), func(name string) bool {
				return name == check.DefaultProfile
			})
		} else if c.Kind == check.Test && !c.Unrun && !slices.Contains(omitted.needs, c.Name) {
			c.Needs = slices.Concat(c.Needs, slices.DeleteFunc(slices.Clone(omitted.needs), func(need string) bool {
				return slices.Contains(c.Needs, need)
			}))
		}
		return true
	}
	return false
}

// replaces reports whether a check from CI does a built-in's job for its project.
func (f *follower) replaces(a *adoption, p *Project, c *check.Check) bool {
	if a.Kind == check.Report {
		return false
	}
	if c.Kind == check.Build { // what needs it still has it run
		return f.isHome(p, a.dir) && len(a.leaves) > 0 && a.leaves[0].language == p.Language
	}
	return slices.ContainsFunc(a.leaves, func(l leaf) bool {
		isAlike := classOf(f.kindOf(l.role)) == classOf(c.Kind)
		if f.mayRunAll && classOf(c.Kind) == check.Lint { // what we cannot see of CI may run this very linter
			isAlike = string(l.role) == baseName(c.Name)
		}
		return isAlike && l.language == p.Language && f.isHome(p, l.dir)
	})
}

// isHome reports whether no project of the same language lies between a folder and the one given.
func (f *follower) isHome(p *Project, dir string) bool {
	home := f.homeOf(p.Language, dir)
	return home != nil && home.Dir == p.Dir
}
