package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
)

// Filter chooses among a suite's checks.
type Filter struct {
	Names     []string // when given, only NoEffects still applies
	Among     []string // those of the named checks, or of all, that run; ignored if none of them can
	Profile   string
	Event     string
	AlsoPush  bool // the checks of a push beside those of Event
	Ref       string
	NoEffects bool // leave out checks with effects, and those that need them

	Workflow *Workflow // when set, this job runs in place of the suite
}

// VerifyProfile refuses a name that is no profile's.
func VerifyProfile(name string) error {
	if !slices.Contains(Profiles(), name) {
		return fault.New(fault.Usage, "unknown profile %.80q; %s", name, usertext.Suggest(name, Profiles()))
	}
	return nil
}

// Select returns the chosen checks and all they need, each after its needs.
func (s *Suite) Select(filter Filter) ([]Check, error) {
	if err := VerifyProfile(cmp.Or(filter.Profile, DefaultProfile)); err != nil {
		return nil, err
	}
	names := s.among(filter.Among, s.withSubprojects(filter.Names))
	if len(names) == 0 {
		names = s.matching(filter, func(Check) bool { return true })
	} else if slices.ContainsFunc(s.Checks, func(c Check) bool { return slices.Contains(names, c.Name) && s.leadsTo(c, isGate) }) {
		// A gate alone would have nothing to judge.
		names = append(s.matching(filter, func(c Check) bool { return !s.leadsTo(c, Check.HasEffects) }), names...)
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
		if !filter.NoEffects || !s.leadsTo(*c, Check.HasEffects) {
			s.addWithNeeds(&selected, *c)
		}
	}
	if i := slices.IndexFunc(selected.Checks, func(c Check) bool { return c.Disabled }); i >= 0 {
		return nil, fault.New(fault.Usage, "check %q is disabled, but another needs it; `actiond plugins enable %[1]s` enables it", selected.Checks[i].Name)
	}
	return selected.Checks, nil
}

// among narrows the named checks, or all without effects if none is named, to the wanted ones.
func (s *Suite) among(wanted, named []string) []string {
	kept := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		c := s.Find(name)
		return c == nil || c.Disabled || !slices.Contains(named, name) && (len(named) > 0 || s.leadsTo(*c, Check.HasEffects))
	})
	if len(kept) == 0 {
		return named
	}
	return kept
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

func isGate(c Check) bool { return c.Kind == Gate }

// matching names the wanted checks that the filter admits, those that the engine judges last.
func (s *Suite) matching(filter Filter, wanted func(Check) bool) []string {
	var commands, others []string
	for _, c := range s.Checks {
		switch {
		case filter.WhyNot(c) != "" || !wanted(c):
		case c.HasCommand():
			commands = append(commands, c.Name)
		default:
			others = append(others, c.Name)
		}
	}
	return append(commands, others...)
}

// leadsTo reports whether the test holds for c or for anything it needs.
func (s *Suite) leadsTo(c Check, test func(Check) bool) bool {
	var closure Suite
	s.addWithNeeds(&closure, c)
	return slices.ContainsFunc(closure.Checks, test)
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

// WhyNot says why the filter leaves a check out, or is "" if it admits it.
func (f Filter) WhyNot(c Check) string {
	matchesRef := func(glob string) bool { return doublestar.MatchUnvalidated(glob, f.Ref) }
	onEvent := slices.Contains(c.On, cmp.Or(f.Event, OnPush)) || f.AlsoPush && slices.Contains(c.On, OnPush)
	switch {
	case c.Disabled:
		return "is disabled"
	case !onEvent:
		return fmt.Sprintf("runs only on a %s; `actiond check %s` runs it now", strings.Join(c.On, " or "), c.Name)
	case len(c.Profiles) > 0 && !slices.Contains(c.Profiles, cmp.Or(f.Profile, DefaultProfile)):
		return fmt.Sprintf("is only in another profile; try `actiond check --profile %s`", c.Profiles[0])
	case f.NoEffects && c.Approval:
		return "needs approval, which a hook does not wait for"
	case len(c.Refs) > 0 && !slices.ContainsFunc(c.Refs, matchesRef):
		return "runs only for " + strings.Join(c.Refs, ", ")
	}
	return ""
}
