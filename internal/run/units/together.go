package units

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"actiond/internal/core/unit"
	"actiond/internal/run/evidence"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/observe"
)

// Units that share a process can pass state to one another. So a whole run has all of them, in their runner's order.
// What is known of them here only chooses those that are tried alone beforehand, and those of a partial run.

// scoutShare is the part of a suite's time that trying likely failures may take.
const scoutShare = 4

// hint is what is known of such a unit.
type hint struct {
	Failed   bool // when it last ran
	Duration time.Duration

	Learned bool              // since it last executed an edit
	Alone   bool              // it has passed by itself, and left nothing behind
	Files   map[string]uint64 // that it has used, as they were when it last passed
	Spans   map[string][]span // the functions that it has executed in those
}

type hints map[string]*hint

func (s *Session) hints() hints {
	return *cmp.Or(load[hints](s.shelf, "hints", ""), &hints{})
}

// answerTogether is answer for units that share a process.
func (s *Session) answerTogether(g *group) *unit.Reply {
	known, lines, total := s.hints(), newLineReader(s.Workspace.Root), time.Duration(0)
	var candidates []*candidate
	for _, u := range g.ask.Units {
		h := cmp.Or(known[s.nameOf(u.Name)], &hint{})
		candidates = append(candidates, &candidate{Unit: u, hint: h, rank: s.guess(u.Name, h, lines)})
		total += h.Duration
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.hint.Duration, b.hint.Duration))
	})
	reply, limit := &unit.Reply{Observed: s.isObserved(), Learning: s.Learning, Run: []string{}}, unreached
	// With no sign of what has failed or what the edit reaches, it may be any.
	if wanted, isPartial := map[Selection]likelihood{Failed: failedLast, Affected: reached}[s.Selection]; isPartial &&
		len(candidates) > 0 && candidates[0].rank <= wanted {
		limit = wanted
	}
	g.units, s.groups[g.name] = map[string]*candidate{}, g
	for budget := total / scoutShare; len(candidates) > 0; candidates = candidates[1:] {
		c := candidates[0]
		if c.rank > limit || s.Learning && (c.hint.Learned || c.hint.Failed) {
			s.counts.Noun, s.counts.Left = g.ask.Noun, s.counts.Left+1
			continue
		}
		g.units[c.Name], reply.Run = c, append(reply.Run, c.Name)
		s.counts.Ran++
		if s.FailFast && s.Selection == Everything && c.hint.Alone && c.rank < unreached && c.hint.Duration <= budget {
			reply.Alone, budget = append(reply.Alone, c.Name), budget-c.hint.Duration
		}
	}
	return reply
}

func (s *Session) guess(name string, h *hint, lines lineReader) likelihood {
	switch {
	case h.Failed:
		return failedLast
	case h.Files == nil:
		return reached
	}
	rank := unreached
	for file, then := range h.Files {
		switch {
		case s.Workspace.Content(file) == then:
		case file == s.nameOf(name):
			return besideEdit
		case len(h.Spans[file]) == 0 || slices.ContainsFunc(h.Spans[file], lines.of(file).lacks):
			rank = min(rank, nearness(name, file))
		default:
			rank = min(rank, reached)
		}
	}
	return rank
}

// concludeTogether is conclude for units that share a process.
func (s *Session) concludeTogether(g *group) {
	delete(s.groups, g.name)
	var scopes map[string]*observe.Scope
	if s.Learning {
		scopes = s.Observer.Take(g.name + unit.ScopeOwn)
	}
	known, lines := s.hints(), newLineReader(s.Workspace.Root)
	for _, done := range g.done {
		c := g.units[done.Name]
		h := c.hint
		switch known[s.nameOf(c.Name)] = h; {
		case s.Learning:
			s.learnAlone(h, done, cmp.Or(scopes[c.Name], &observe.Scope{Blind: "it never began"}), g.ask, lines)
		case done.Passed:
			h.Failed, h.Duration, h.Learned = false, done.Duration, h.Learned && c.rank >= reached
			for file := range h.Files {
				h.Files[file] = s.Workspace.Content(file)
			}
			if !h.Learned && g.ask.Learner != nil {
				s.sharedLearners[g.name] = g.ask.Learner
			}
		default:
			h.Failed = true
		}
	}
	_ = s.shelf.save("hints", "", known) // without them, the order is the runner's
}

func (s *Session) learnAlone(h *hint, done *unit.Done, scope *observe.Scope, ask *unit.Ask, lines lineReader) {
	facts, unsteady := s.Workspace.Facts(scope.Touches)
	h.Learned, h.Alone = true, done.Passed && scope.Blind == "" && unsteady == "" && isDiscreet(scope, ask.Env)
	h.Files, h.Spans = map[string]uint64{s.nameOf(done.Name): s.Workspace.Content(s.nameOf(done.Name))}, map[string][]span{}
	for _, fact := range facts {
		if fact.IsSource() && fact.Aspect == evidence.Content {
			h.Files[fact.Path] = fact.Value
		}
	}
	for path, ranges := range done.Spans {
		file := s.nameOf(path)
		if !filepath.IsLocal(file) {
			continue
		}
		h.Files[file] = s.Workspace.Content(file)
		for _, r := range ranges {
			if found, fits := lines.of(file).span(r[0]-1, r[1]-r[0]+1); fits {
				h.Spans[file] = append(h.Spans[file], found)
			}
		}
	}
}

// mayLearnTogether reports whether all that the check has done could be done again without anybody noticing.
func (s *Session) mayLearnTogether(command *unit.Command) bool {
	if !s.isObserved() || s.Observer.Whole().Blind != "" {
		return false
	}
	whole := s.Observer.Whole()
	outside := &observe.Scope{Touches: maps.Clone(whole.Touches), Serves: whole.Serves}
	maps.DeleteFunc(outside.Touches, func(path string, _ observe.Touch) bool { return disk.Within(path, s.Workspace.Root) })
	return isDiscreet(outside, command.Env)
}
