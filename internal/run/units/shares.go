package units

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"actiond/internal/core/memo"
	"actiond/internal/core/testrun"
	"actiond/internal/core/unit"
	"actiond/internal/run/schedule"
)

// A suite is divided where its runner asks what to run. Each helper starts the same command, runs its share, and is
// stopped there. The job's own runner ends only once it has heard of all shares, and fails if one has. So whatever
// follows the tests in the command runs once, and knows their whole result.

// Offer is a suite that other workers may take shares of.
type Offer struct {
	schedule.Suite
	Group string `json:"group"` // is the same only for the same units, runner, tools and variables
}

// Helpers are the other workers of a job.
type Helpers interface {
	// Divide returns the shares that they have taken.
	Divide(ctx context.Context, offer Offer) [][]string
	// Collect waits for the one at that position.
	Collect(ctx context.Context, position int, share Share) Report
}

// Share is a helper's part of an Offer.
type Share struct {
	Group string   `json:"group"`
	Units []string `json:"units"`
	// Stop ends the helper's command.
	Stop func() `json:"-"`
}

// Report is how a share has ended. One that has neither failed nor passed in all its units says nothing.
type Report struct {
	Worker string   `json:"worker"`
	Root   string   `json:"root"` // of its workspace
	Passed []string `json:"passed,omitempty"`
	Failed bool     `json:"failed,omitempty"`
	// IsUnconfirmed says that the tree was not seen unchanged afterwards. With the next tree that may be different.
	IsUnconfirmed bool `json:"isUnconfirmed,omitempty"`

	Printed *unit.Printed `json:"printed,omitempty"`
	// In place of that:
	Log   unit.Packed    `json:"log,omitempty"`
	Cases []testrun.Case `json:"cases,omitempty"`
}

// Answers reports whether the report is a result for exactly that share.
func (r Report) Answers(share Share) bool {
	return r.Failed || slices.Equal(slices.Sorted(slices.Values(r.Passed)), slices.Sorted(slices.Values(share.Units)))
}

// sharing is a session's part in a divided suite. Only the first runner of a command is divided,
// since a helper would have to run all that comes before.
type sharing struct {
	first string // that runner's group

	handed  []Share
	isHeard bool // all of them have been answered
	isLost  bool // one of them cannot be

	hasBegun bool // on a helper
	report   *Report
}

// wholeMark is the file that keeps a check's suite whole until it is pruned.
const wholeMark = "whole"

func (s *Session) identityOf(g *group) string {
	var names []string
	for _, u := range g.ask.Units {
		names = append(names, s.nameOf(u.Name))
	}
	slices.Sort(names)
	return memo.Key(g.key, names)
}

// divide offers the units that run to the helpers, and returns those that they have taken.
func (s *Session) divide(g *group, all []*candidate, runs func(*candidate) bool) map[string]bool {
	mustStay := func(c *candidate) bool {
		return c.Whole != "" || len(c.history.Passes) > 0 && c.history.Passes[0].Leaves
	}
	if s.Helpers == nil || g.name != s.sharing.first || g.ask.Width == 0 || g.ask.Whole != "" ||
		s.KeepsReports || slices.ContainsFunc(all, mustStay) {
		return nil
	}
	offer := Offer{Suite: schedule.Suite{Width: g.ask.Width}, Group: s.identityOf(g)}
	usual := meanDuration(all)
	for _, c := range all {
		if !runs(c) {
			continue
		}
		offered := schedule.Unit{Name: s.nameOf(c.Name), Duration: usual}
		if c.history.hasRun() {
			offered.Duration = c.history.Duration
		}
		offer.Units = append(offer.Units, offered)
	}
	if len(offer.Units) < 2 || s.Files.Has(wholeMark) {
		return nil
	}
	for _, names := range s.Helpers.Divide(s.serving, offer) {
		s.sharing.handed = append(s.sharing.handed, Share{Group: offer.Group, Units: names})
		s.counts.Shares = len(s.sharing.handed) + 1
		for _, name := range names {
			s.elsewhere[name] = true
		}
	}
	return s.elsewhere
}

func (h *history) hasRun() bool { return h.Duration > 0 || len(h.Passes) > 0 }

func meanDuration(all []*candidate) time.Duration {
	var sum, count time.Duration
	for _, c := range all {
		if c.history.hasRun() {
			sum, count = sum+c.history.Duration, count+1
		}
	}
	return sum / max(1, count)
}

// collect waits for the shares, and has the runner end as they have.
func (s *Session) collect() *unit.Reply {
	reply := &unit.Reply{}
	for position, share := range s.sharing.handed {
		report := s.Helpers.Collect(s.serving, position, share)
		if !report.Answers(share) {
			s.sharing.isLost = s.serving.Err() == nil
			if s.sharing.isLost && !report.IsUnconfirmed {
				_ = s.Files.Write(wholeMark, nil) // without it, we find out again
			}
			return &unit.Reply{Failed: true}
		}
		reply.Failed = reply.Failed || report.Failed
		s.hear(share, report, reply)
	}
	s.sharing.isHeard = true
	return reply
}

// hear makes a share's output that of the job, as if it had run in this workspace.
func (s *Session) hear(share Share, report Report, reply *unit.Reply) {
	moved := func(output unit.Packed) []byte {
		return bytes.ReplaceAll(output.Bytes(), []byte(report.Root+"/"), []byte(s.Workspace.Root+"/"))
	}
	if report.Printed != nil {
		printed := unit.Printed{Stdout: unit.Pack(moved(report.Printed.Stdout)), Stderr: unit.Pack(moved(report.Printed.Stderr))}
		reply.Printed = append(reply.Printed, printed)
	} else {
		s.listener.Append(moved(report.Log))
	}
	for _, test := range report.Cases {
		s.listener.Case(test)
	}
	for i, reason := range s.reasons {
		if slices.Contains(share.Units, reason.Unit) {
			s.reasons[i].Worker = report.Worker
		}
	}
}

// LacksShares reports whether a command that has ended, with success or not, has no result for some of its units.
func (s *Session) LacksShares(hasPassed bool) bool {
	return s.sharing.isLost || hasPassed && len(s.sharing.handed) > 0 && !s.sharing.isHeard
}

// takesShare stops a helper whose runner would not do what the job's own does.
func (s *Session) takesShare(g *group) bool {
	if s.sharing.hasBegun = s.identityOf(g) == s.Share.Group; !s.sharing.hasBegun {
		s.Share.Stop()
	}
	return s.sharing.hasBegun
}

// endShare stops the helper's command. Its runner fails too, so that nothing after it can start meanwhile.
func (s *Session) endShare(g *group, end unit.End) *unit.Reply {
	s.listener.Flush()
	s.Share.Stop()
	report, passed := &Report{Failed: end.Void != "", Printed: end.Printed}, map[string]bool{}
	for _, done := range g.done {
		report.Failed, passed[s.nameOf(done.Name)] = report.Failed || !done.Passed, true
	}
	if !report.Failed {
		report.Passed = slices.Collect(maps.Keys(passed))
	}
	s.sharing.report = report
	return &unit.Reply{Failed: true}
}

// Report returns how a helper's share has ended, without its log and cases. hasFailed is for its command.
func (s *Session) Report(hasFailed bool) Report {
	report := Report{Failed: s.sharing.hasBegun && hasFailed} // such as by a crash, or a timeout
	if s.sharing.report != nil {
		report = *s.sharing.report
	}
	report.Root = s.Workspace.Root
	return report
}
