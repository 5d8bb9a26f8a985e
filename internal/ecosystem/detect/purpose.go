package detect

import (
	"cmp"
	"slices"
	"strings"

	"actiond/internal/core/check"
)

// kindOf returns the kind of check that a command of that role is, or "".
func (c *Catalog) kindOf(role Role) check.Kind {
	if definition, isBuiltin := c.Lookup(string(role)); isBuiltin {
		if definition.Kind == check.Report {
			return check.Lint
		}
		return definition.Kind
	}
	return map[Role]check.Kind{Tests: check.Test, Lints: check.Lint, Compiles: check.Build}[role]
}

// judging returns the commands that judge the tree, the tests first.
func (s *survey) judging() (leaves []leaf) {
	for _, wantsTests := range []bool{true, false} {
		for _, l := range s.leaves {
			if kind := s.kindOf(l.role); kind != "" && (kind == check.Test) == wantsTests {
				leaves = append(leaves, l)
			}
		}
	}
	return leaves
}

// purpose returns what the command is for, if nothing in it forbids running it: Tests, Lints, Compiles or another role.
func (s *survey) purpose() Role {
	judging := s.judging()
	switch {
	case len(judging) > 0 && s.kindOf(judging[0].role) == check.Test:
		return Tests
	case s.named == Builds || s.named == Generates:
		return s.named
	case s.named == Tests && (len(judging) == 0 || s.has(vouched)):
		return Tests
	case slices.ContainsFunc(judging, func(l leaf) bool { return s.kindOf(l.role) != check.Build }), s.named == Lints,
		s.has(Compares) && s.has(Rewrites, Generates, Builds):
		return Lints
	}
	for _, role := range []Role{Generates, Builds, Rewrites, Compares} {
		if s.has(role) || s.named == role {
			return role
		}
	}
	switch {
	case len(judging) > 0:
		return Compiles
	case slices.ContainsFunc(s.leaves, leaf.looksAtFiles):
		return Asserts
	}
	return Idles
}

// looksAtFiles tells an assertion about the tree from one about other jobs or variables.
func (l leaf) looksAtFiles() bool {
	isCondition := IsAmong(l.words[0], "test [ exit false")
	return l.role == Asserts && (!isCondition || slices.ContainsFunc(l.words, func(word string) bool {
		return IsAmong(word, "-e -f -d -s -x") || strings.Contains(word, "$(")
	}))
}

// objection returns the role and the command for which the whole must not run, if there is one.
func (s *survey) objection() (leaf, bool) {
	for _, role := range []Role{Publishes, Provides, Installs, Measures, Asks, unknown} {
		if found, exists := s.first(role); exists {
			return found, true
		}
	}
	if s.purpose() == Idles { // only a name further in has vouched, and that does not say what the whole is for
		return s.first(vouched)
	}
	return leaf{}, false
}

// WhyNotAsk says why a command whose role is Asks does not run.
const WhyNotAsk = "it asks a service, whose answer changes"

// reason words an objection.
func (l leaf) reason() string {
	command := "`" + strings.Join(l.words[:min(2, len(l.words))], " ") + "`"
	if len(l.words) > 1 && strings.HasPrefix(l.words[1], "$") {
		command = "`" + l.words[0] + "`"
	}
	if len(l.words) > 0 && l.words[0] == "sudo" {
		return "it needs root"
	}
	return cmp.Or(map[Role]string{
		Publishes: command + " may publish or deploy", Provides: command + " may change this machine or need a service",
		Installs: command + " installs software", Measures: "it is a benchmark or a fuzzer",
		Asks: WhyNotAsk,
	}[l.role], command+" is not known to be a check")
}

// mereOptions change what a tool prints, or how patient it is.
const mereOptions = "v vv q quiet verbose color colors reporter count ci run timeout json no-fail-fast locked durations"

// isMere reports whether an argument changes only what a tool prints or measures.
func isMere(word string) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	measures := strings.HasPrefix(name, "cov") || strings.HasPrefix(name, "junit")
	return word == "run" || strings.HasPrefix(word, "-") && (measures || IsAmong(name, mereOptions))
}

// signature is the same for two commands that differ only in such arguments.
func (l leaf) signature() string {
	words := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(l.words[1:]), isMere)))
	return strings.Join(append([]string{l.dir, l.given, programOf(l.words[0])}, words...), " ")
}
