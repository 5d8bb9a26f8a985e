package units

import (
	"cmp"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"actiond/internal/core/memo"
	"actiond/internal/core/unit"
	"actiond/internal/core/verdict"
	"actiond/internal/run/evidence"
)

// likelihood ranks the units that must run by their chance to fail. It is a guess, and chooses only their order.
type likelihood int

const (
	failedLast likelihood = iota
	besideEdit            // it is new, or is the test of what was edited
	executesEdit
	reached
	unreached
)

// candidate is a unit with what its history says about it.
type candidate struct {
	unit.Unit
	key     string
	history *history
	hint    *hint   // in its place, for a unit that shares its process
	holding []*pass // whose facts all hold
	reuse   *pass
	despite []string // see unit.Reused
	wanted  []string // see unit.Reply

	why  string
	rank likelihood
}

// change is why a pass does not hold.
type change struct {
	why  string
	rank likelihood
}

type sharedFacts struct{ Facts []evidence.Fact }

// answer chooses the units of a group that run.
func (s *Session) answer(g *group) *unit.Reply {
	candidates := s.judgeAll(g)
	reply := &unit.Reply{Observed: s.isObserved(), Learning: s.Learning, Run: []string{}}
	for _, c := range candidates {
		reply.Wanted = append(reply.Wanted, c.wanted...)
	}
	if slices.Sort(reply.Wanted); len(reply.Wanted) > 0 {
		reply.Wanted = slices.Compact(reply.Wanted)
		return reply
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.history.Duration, b.history.Duration))
	})
	runs := s.chooser()
	if s.Share != nil && !s.takesShare(g) {
		return nil // its check is being stopped
	}
	if g.ask.NeedsOne && !s.Learning && len(candidates) > 0 && !slices.ContainsFunc(candidates, runs) {
		candidates[0].reuse, candidates[0].why, candidates[0].rank = nil, "its runner must run something", failedLast
	}
	g.units, s.groups[g.name], s.counts.Noun = map[string]*candidate{}, g, g.ask.Noun
	handed := s.divide(g, candidates, runs)
	reply.IsShare, reply.Awaits = s.Share != nil, len(handed) > 0
	for _, c := range candidates {
		switch {
		case runs(c):
			if !handed[s.nameOf(c.Name)] {
				g.units[c.Name], reply.Run = c, append(reply.Run, c.Name)
			}
			s.counts.Ran, s.reasons = s.counts.Ran+1, append(s.reasons, verdict.UnitReason{Unit: s.nameOf(c.Name), Why: c.why})
		case s.Share != nil:
			s.elsewhere[s.nameOf(c.Name)] = true
		case s.Learning:
		case c.reuse != nil:
			reply.Reused = append(reply.Reused, unit.Reused{Name: c.Name, Output: c.reuse.Output, Despite: c.despite})
			s.take(c, g)
		default:
			s.counts.Left++
		}
	}
	return reply
}

// chooser returns the test of whether a unit runs.
func (s *Session) chooser() func(*candidate) bool {
	switch {
	case s.Learning:
		return func(c *candidate) bool { return c.reuse != nil && c.reuse.CanLearn && !s.elsewhere[s.nameOf(c.Name)] }
	case s.Share != nil:
		return func(c *candidate) bool { return slices.Contains(s.Share.Units, s.nameOf(c.Name)) }
	case s.Selection == Failed && s.shelf.hasFailures():
		return func(c *candidate) bool { return c.rank == failedLast }
	case s.Selection == Affected:
		return func(c *candidate) bool { return c.reuse == nil && c.rank != unreached }
	}
	return func(c *candidate) bool { return c.reuse == nil }
}

// take lets a pass stand for its unit. What that has depended on, the check does too.
func (s *Session) take(c *candidate, g *group) {
	p := c.reuse
	s.counts.Reused, s.counts.Saved = s.counts.Reused+1, s.counts.Saved+c.history.Duration
	s.reasons = append(s.reasons, verdict.UnitReason{Unit: s.nameOf(c.Name)})
	s.reused.Store(s.nameOf(c.Name), nil)
	for _, test := range p.Cases {
		s.listener.Case(test)
	}
	s.offerLearning(p, g)
	if s.isObserved() {
		s.Workspace.Retouch(s.Observer, p.Facts)
		s.Workspace.Retouch(s.Observer, s.sharedFacts(p.Shared).Facts)
	}
}

func (s *Session) judgeAll(g *group) []*candidate {
	ask := g.ask
	j := &judge{Session: s, ask: ask, world: s.Workspace, sharedChanges: memo.New[string, *change](64)}
	if s.isObserved() { // as when the facts were taken, what the runner has made is no part of it
		j.world = s.Workspace.Without(s.Observer.MadeBy(g.name+unit.ScopeAll, g.name+unit.ScopeNone).HasMade)
	}
	switch {
	case s.Force:
		j.whole = "the run was forced"
	case ask.Reports && s.KeepsReports:
		j.whole = "what its check leaves is stored, or is there for another check"
	case !s.isObserved() && !ask.Logs:
		j.whole = "what it reads cannot be observed here"
	}
	g.key = s.keyOf(ask)
	candidates := make([]*candidate, len(ask.Units))
	for i, u := range ask.Units {
		candidates[i] = &candidate{Unit: u, key: memo.Key(g.key, u.Key, u.Components)}
	}
	each(s.width(), candidates, j.judge)
	return candidates
}

// width is how many units' records are worked on at once. A worker mostly waits for the daemon.
func (s *Session) width() int {
	if s.Machine.IsShared() {
		return 16
	}
	return runtime.GOMAXPROCS(0)
}

// each does work for all items, for so many at once.
func each[Item any](width int, items []Item, work func(Item)) {
	var working errgroup.Group
	working.SetLimit(width)
	for _, item := range items {
		working.Go(func() error {
			work(item)
			return nil
		})
	}
	_ = working.Wait() // none fails
}

// judge compares passes with the workspace as it is at one Ask.
type judge struct {
	*Session
	ask           *unit.Ask
	world         evidence.Workspace
	whole         string
	sharedChanges memo.Table[string, *change]
}

func (j *judge) judge(c *candidate) {
	c.history = j.shelf.history(j.nameOf(c.Name))
	latest := &change{"it has not passed before", besideEdit}
	for i, p := range c.history.Passes {
		found, despite := j.compare(c, p)
		if found == nil {
			if c.holding = append(c.holding, p); c.reuse == nil && p.Blind == "" && p.isFresh() {
				c.reuse, c.despite = p, despite
			}
			found = &change{cmp.Or(p.Blind, "its pass is more than a day old"), unreached}
		}
		if i == 0 {
			latest = found
		}
	}
	c.why, c.rank = latest.why, latest.rank
	if c.history.Failed && c.reuse == nil {
		c.why, c.rank = "it failed when it last ran", failedLast
	}
	if why := cmp.Or(j.whole, j.ask.Whole, c.Whole); why != "" {
		c.reuse, c.why = nil, why
		if j.Force || !j.isObserved() {
			c.rank = min(c.rank, reached)
		}
	}
}

// compare returns nil if a pass holds.
func (j *judge) compare(c *candidate, p *pass) (found *change, despite []string) {
	if p.Key != c.key {
		return &change{"its arguments, variables, tools or dependencies have changed", reached}, nil
	}
	changed, facts := map[string]string{}, p.Facts // the file that has changed in each component
	for _, name := range c.Components {
		changed[name] = firstDifference(cmp.Or(p.Sources[name], &source{}).Files, j.ask.Components[name].Files)
	}
	names := slices.Clone(c.Components)
	if p.Loaded != nil {
		facts = slices.DeleteFunc(slices.Clone(facts), func(fact evidence.Fact) bool {
			components := p.Loaded[fact.Path]
			if components == nil || fact.Aspect != evidence.Content || !j.world.IsEdited(fact) {
				return false
			}
			for _, name := range components {
				names, changed[name] = append(names, name), fact.Path
			}
			return true
		})
	}
	for i, name := range names {
		now, then, file := j.ask.Components[name], cmp.Or(p.Sources[name], &source{}), changed[name]
		if file == "" {
			continue
		}
		near := map[bool]likelihood{false: reached, true: nearness(c.Name, file)}[j.ask.Loads]
		switch function := firstDifference(then.Executed, pick(now.Functions, then.Executed)); {
		case i < c.Own:
			return &change{file + " changed", besideEdit}, nil
		case then.Outline == "":
			found = cmp.Or(found, &change{file + " changed", near})
		case now.Outline == "":
			c.wanted = append(c.wanted, name)
		case now.Outline != then.Outline:
			found = cmp.Or(found, &change{file + " changed, and not only inside functions", near})
		case function != "":
			return &change{"it executes " + function + ", which changed", min(near, executesEdit)}, nil
		default:
			despite = append(despite, name)
		}
	}
	if found != nil {
		return found, nil
	}
	if fact, isBroken := evidence.Broken(facts, j.world); isBroken {
		return &change{fact.Describe(), nearness(c.Name, fact.Path)}, nil
	}
	found, _ = j.sharedChanges.Load(p.Shared, func() (*change, error) {
		if fact, isBroken := evidence.Broken(j.sharedFacts(p.Shared).Facts, j.world); isBroken {
			return &change{fact.Describe() + "; the runner reads that for all", reached}, nil
		}
		return nil, nil
	})
	return found, despite
}

func (s *Session) sharedFacts(id string) *sharedFacts {
	facts, _ := s.shared.Load(id, func() (*sharedFacts, error) {
		if id == "" {
			return &sharedFacts{}, nil
		}
		return s.shelf.shared(id), nil
	})
	return facts
}

// nearness goes by the habit of naming a test after what it tests.
func nearness(test, edited string) likelihood {
	stem, _, _ := strings.Cut(path.Base(edited), ".")
	isBeside := strings.HasSuffix(path.Dir(test), path.Dir(edited)) || stem != "index"
	if stem != "" && isBeside && strings.Contains(path.Base(test), stem) {
		return besideEdit
	}
	return executesEdit
}

func firstDifference(then, now map[string]string) string {
	if maps.Equal(then, now) {
		return ""
	}
	names := slices.Concat(slices.Collect(maps.Keys(then)), slices.Collect(maps.Keys(now)))
	return slices.Min(slices.DeleteFunc(names, func(name string) bool { return then[name] == now[name] }))
}

// pick returns the entries of all that have the keys of some.
func pick[Value any](all map[string]string, some map[string]Value) map[string]string {
	picked := map[string]string{}
	for name := range some {
		if digest, found := all[name]; found {
			picked[name] = digest
		}
	}
	return picked
}
