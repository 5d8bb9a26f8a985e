package units

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/unit"
	"actiond/internal/run/evidence"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
)

// result is what a job has found out about a unit, until Keep stores it.
type result struct {
	name   string
	change func(*history)
	passed bool
}

// common is what the units of a group depend on together.
type common struct {
	scopes    map[string]*observe.Scope // all of the group, by the rest of their names
	servers   []*observe.Scope          // that a unit may call
	workspace evidence.Workspace        // without what the runner has made
	id, blind string
}

// conclude turns the results of a group into passes.
func (s *Session) conclude(g *group, end unit.End) {
	delete(s.groups, g.name)
	shared := s.commonTo(g, end)
	results := map[string]*unit.Done{}
	for _, done := range g.done {
		if earlier := results[done.Name]; earlier == nil || earlier.Passed {
			results[done.Name] = done
		}
	}
	for _, done := range results {
		c, name := g.units[done.Name], s.nameOf(done.Name)
		scope := s.scopeOf(c, shared)
		switch {
		case s.Learning:
			s.results = append(s.results, result{name, s.learned(c, g.ask, scope, done), true})
		case !done.Passed:
			s.results = append(s.results, result{name, c.supersede(done, nil), false})
		case end.Void == "":
			p := s.passOf(c, g.ask, done, scope, shared)
			s.results = append(s.results, result{name, c.supersede(done, p), true})
			s.offerLearning(p, g)
		}
	}
}

// scopeOf returns what a unit was seen to do.
func (s *Session) scopeOf(c *candidate, shared common) *observe.Scope {
	if scope := shared.scopes[unit.ScopeOwn+cmp.Or(c.Scope, c.Name)]; scope != nil {
		return scope
	}
	scope := &observe.Scope{Touches: map[string]observe.Touch{}}
	if isOnlyBuilt := c.Scope == "" && len(c.Components) > 0; s.isObserved() && !isOnlyBuilt {
		scope.Blind = "its process could not be followed"
	}
	return scope
}

// supersede replaces the passes that held when the unit started: with the new one, or after a failure with none.
func (c *candidate) supersede(done *unit.Done, latest *pass) func(*history) {
	return func(known *history) {
		known.Failed, known.Duration = latest == nil, done.Duration
		held := func(p *pass) bool { return slices.ContainsFunc(c.holding, p.is) }
		known.Passes = slices.DeleteFunc(known.Passes, held)
		if latest != nil {
			known.Passes = slices.Insert(known.Passes, 0, latest)
		}
	}
}

func (p *pass) is(other *pass) bool { return p.At.Equal(other.At) }

func (s *Session) passOf(c *candidate, ask *unit.Ask, done *unit.Done, scope *observe.Scope, shared common) *pass {
	p := &pass{Key: c.key, At: time.Now(), Shared: shared.id, Sources: map[string]*source{}, Cases: done.Cases}
	for _, name := range c.Components {
		p.Sources[name] = &source{Files: ask.Components[name].Files}
	}
	for i, test := range p.Cases {
		test.ID, test.Unit, test.File = s.listener.Mask(test.ID), s.nameOf(test.Unit), s.nameOf(test.File)
		p.Cases[i] = test
	}
	s.addReads(scope, done.Reads, shared)
	facts, unsteady := shared.workspace.Facts(scope.Touches)
	p.Facts, p.Blind = facts, cmp.Or(ask.Whole, c.Whole, done.Blind, scope.Blind, shared.blind)
	isStranger := func(server *observe.Scope) bool { return !slices.Contains(shared.servers, server) }
	switch {
	case unsteady != "":
		p.Blind, p.Leaves = "it leaves or changes "+unsteady+", or another program did meanwhile", true
	case slices.ContainsFunc(scope.Calls, isStranger):
		p.Blind = "it connects to another process of its check"
	case p.Blind == "":
		p.Output = done.Output
		hasComponents := len(c.Components) > c.Own || ask.Loads && len(done.Reads) > 1
		p.CanLearn = ask.Learner != nil && s.isObserved() && hasComponents && isDiscreet(scope, ask.Env)
	}
	return p
}

// addReads counts paths as read by a unit: as the runner first found them, or else as they are now.
func (s *Session) addReads(scope *observe.Scope, paths []string, shared common) {
	ignores := s.Workspace.Options().Ignores
	for _, named := range paths {
		for _, path := range []string{named, disk.Resolved(named)} {
			stamp := disk.LinkStampOf(path)
			if ignores(path, stamp, observe.Read) || observe.IsKernels(path) {
				continue
			}
			touch, known := scope.Touches[path]
			if pooled := shared.scopes[unit.ScopePooled]; !known && pooled != nil {
				touch, known = pooled.Touches[path]
			}
			if !known {
				touch = observe.Touch{Stamp: stamp.Digest(), Kind: observe.KindOf(stamp), Access: observe.Listed}
				if stamp.IsDir() {
					touch.Stamp = observe.Entries(path, nil)
				}
			}
			touch.Access |= observe.Read
			scope.Touches[path] = touch
		}
	}
}

// commonTo takes a group's scopes from the observer. What belongs to no unit belongs to all.
func (s *Session) commonTo(g *group, end unit.End) common {
	shared := common{workspace: s.Workspace}
	if !s.isObserved() {
		return shared
	}
	shared.scopes = map[string]*observe.Scope{}
	for name, scope := range s.Observer.Take(g.name + "/") {
		shared.scopes["/"+name] = scope
	}
	shared.scopes[unit.ScopeAll+"/orphans"] = s.Observer.Copy(observe.Orphans)
	modules, tests := maps.Clone(end.Modules), map[string]bool{}
	if modules == nil {
		modules = map[string]int{}
	}
	for _, u := range g.ask.Units {
		tests[u.Name] = true
	}
	for _, done := range g.done {
		for _, path := range done.Reads {
			modules[path] = max(modules[path], 1) // for a runner that was stopped before it could say
		}
	}
	for name := range shared.scopes {
		if module, found := strings.CutPrefix(name, unit.ScopeFor); found {
			modules[module] = anyNumber
		}
	}
	all, made := map[string]observe.Touch{}, &observe.Scope{Touches: map[string]observe.Touch{}}
	for name, scope := range shared.scopes {
		isUnit := strings.HasPrefix(name, unit.ScopeOwn)
		isPooled := name == unit.ScopePooled || isUnit && g.ask.SharesProcesses
		counts := name != unit.ScopeNone && (isPooled || !isUnit)
		if counts && !isUnit {
			shared.servers, shared.blind = append(shared.servers, scope), cmp.Or(shared.blind, scope.Blind)
		}
		for path, touch := range scope.Touches {
			if touch.Access&observe.Made != 0 && !isUnit {
				made.Touches[path] = touch
			}
			opens, isModule := modules[path]
			if isPooled && isModule && int(touch.Opens) <= opens || name == unit.ScopeFor+path {
				touch.Access = observe.Looked
			}
			isOneUnits := isPooled && tests[path] || isUnit && touch.Access&observe.Made != 0
			if counts && !isOneUnits {
				touch.Access |= all[path].Access
				all[path] = touch
			}
		}
	}
	if g.ask.Reports {
		maps.Copy(s.reports, made.Touches)
	}
	shared.workspace = s.Workspace.Without(made.HasMade)
	facts, unsteady := shared.workspace.Facts(all)
	if unsteady != "" {
		shared.blind = unsteady + " changed while its runner was at work"
	}
	if len(facts) > 0 && !s.Learning {
		shared.id = s.shelf.saveShared(facts)
	}
	return shared
}

// anyNumber is more than a touch can count.
const anyNumber = 1 << 16

// Keep stores the failures and, if the checks have left the tree as it was, the passes.
func (s *Session) Keep(passesCount bool) {
	each(s.width(), s.results, func(r result) {
		if passesCount || !r.passed {
			s.shelf.update(r.name, r.change)
		}
	})
	s.results = nil
}
