package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"actiond/internal/fault"
	"actiond/internal/usertext"
)

// Filter chooses among a suite's checks.
type Filter struct {
	Names     []string // when given, only NoEffects still applies
	Profile   string
	Event     string
	Ref       string
	NoEffects bool // leave out checks with effects, and those that need them
	Echo      bool // add echo whatever the suite says

	Workflow *Workflow // when set, this job runs in place of the suite
}

// Select returns the chosen checks and all they need, each after its needs.
func (s *Suite) Select(filter Filter) ([]Check, error) {
	filter.Profile = cmp.Or(filter.Profile, DefaultProfile)
	if !slices.Contains(Profiles(), filter.Profile) {
		return nil, fault.New(fault.Usage, "unknown profile %q; %s", filter.Profile, usertext.Suggest(filter.Profile, Profiles()))
	}
	names := s.withSubprojects(filter.Names)
	if len(names) == 0 {
		for _, c := range s.Checks {
			if filter.matches(c) && c.HasCommand() {
				names = append(names, c.Name)
			}
		}
		for _, c := range s.Checks { // the engine's own come last
			if filter.matches(c) && !c.HasCommand() {
				names = append(names, c.Name)
			}
		}
	}
	selected := Suite{}
	for _, name := range names {
		c := s.Find(name)
		switch {
		case c == nil:
			return nil, fault.New(fault.Usage, "this tree has no check %q; %s", name, usertext.Suggest(name, s.Names()))
		case c.Disabled:
			return nil, fault.New(fault.Usage, "check %q is disabled; enable it to run it", name)
		}
		closure := Suite{Checks: slices.Clone(selected.Checks)}
		s.addWithNeeds(&closure, *c)
		if !filter.NoEffects || !slices.ContainsFunc(closure.Checks, Check.HasEffects) {
			selected = closure
		}
	}
	if filter.Echo && selected.Find(EchoName) == nil {
		selected.Checks = append(selected.Checks, Echo())
	}
	return selected.Checks, nil
}

// withSubprojects lets a built-in's name stand for its checks in all sub-projects too.
func (s *Suite) withSubprojects(names []string) (expanded []string) {
	for _, name := range names {
		family := slices.DeleteFunc(slices.Clone(s.Checks), func(c Check) bool { return c.Disabled || c.Name != name && !c.isSubprojectOf(name) })
		if len(family) == 0 {
			expanded = append(expanded, name)
		}
		for _, c := range family {
			expanded = append(expanded, c.Name)
		}
	}
	return expanded
}

// isSubprojectOf reports whether the check is the named built-in in a sub-project.
func (c Check) isSubprojectOf(name string) bool {
	return c.Kind != Custom && !strings.Contains(name, ":") && strings.HasPrefix(c.Name, name+":")
}

func (s *Suite) addWithNeeds(selected *Suite, c Check) {
	if selected.Find(c.Name) != nil {
		return
	}
	for _, need := range c.Needs {
		s.addWithNeeds(selected, *s.Find(need))
	}
	selected.Checks = append(selected.Checks, c)
}

func (f Filter) matches(c Check) bool {
	matchesRef := func(glob string) bool { return doublestar.MatchUnvalidated(glob, f.Ref) }
	return !c.Disabled &&
		slices.Contains(c.On, cmp.Or(f.Event, OnPush)) &&
		(len(c.Profiles) == 0 || slices.Contains(c.Profiles, f.Profile)) &&
		(len(c.Refs) == 0 || slices.ContainsFunc(c.Refs, matchesRef))
}
