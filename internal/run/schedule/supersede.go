package schedule

import (
	"slices"
	"time"

	"actiond/internal/run/plan"
)

// Interest is one request's reason to want a run.
type Interest struct {
	Checkout string // the working tree that it asked about; empty for a commit, which no edit outdates
	Tree     string // what the checkout held
	At       time.Time
}

// Supersedes reports whether a request, with these checks, leaves no use for a run that nobody waits for.
// All who asked for that run must have asked about an earlier state of the same checkout, and the request must
// judge all that the run does. A run with effects is more than a verdict, so it goes on.
func (newer Interest) Supersedes(checks []string, askers []Interest, run []plan.Check) bool {
	stillWants := func(asker Interest) bool {
		return asker.Checkout != newer.Checkout || asker.Tree == newer.Tree || !asker.At.Before(newer.At)
	}
	doesMore := func(c plan.Check) bool { return c.HasEffects() || !slices.Contains(checks, c.Name) }
	return newer.Checkout != "" && len(askers) > 0 &&
		!slices.ContainsFunc(askers, stillWants) && !slices.ContainsFunc(run, doesMore)
}
