// Package chain decides how a failing workflow on one branch is healed. It is
// pure: Apply takes a chain and an event and returns the next chain, whose Step
// names the effect that someone else must carry out and report on.
package chain

import (
	"cmp"
	"slices"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/forge/github"
)

// Key is what a chain heals. A key has at most one chain that has not ended.
type Key struct {
	Repo     string `json:"repo"`
	Workflow string `json:"workflow"` // the file's path
	Branch   string `json:"branch"`
}

// Step is what a chain needs next.
type Step string

// The steps that are effects. Each is carried out when it is due, and is safe to carry out twice.
const (
	Triage   Step = "triage"
	Rerun    Step = "rerun"
	Fix      Step = "fix"
	Fixing   Step = "fixing" // if it is found due, the process that ran the agent has died
	Publish  Step = "publish"
	Dispatch Step = "dispatch"
	Report   Step = "report"
)

// The steps that wait for news from GitHub, and the two ends.
const (
	Confirm   Step = "confirm" // for the run on the branch's head
	Review    Step = "review"  // for our pull request
	Hold      Step = "hold"    // for the base branch's fix to arrive
	Done      Step = "done"
	Exhausted Step = "exhausted"
)

// Policy is the settings that decisions depend on.
type Policy struct {
	Auto     bool            // an agent may run
	Delays   []time.Duration // before each attempt; their number is the budget
	Grace    time.Duration   // for a push to start a run, before one is dispatched
	Patience time.Duration   // for CI's verdict on a commit
}

// Triggers says how a workflow can be started.
type Triggers struct {
	Push     bool `json:"push"` // or the pull request that a push updates
	Dispatch bool `json:"dispatch"`
}

// Merge is the commit that a pull request's run tests, in place of the branch's own.
type Merge struct {
	SHA     string `json:"sha"`
	Base    string `json:"base"` // the branch
	BaseSHA string `json:"baseSha"`
}

// Chain is all that is known about the healing of a Key.
type Chain struct {
	ID int64 `json:"id"`
	Key
	Step   Step      `json:"step"`
	Turn   int       `json:"turn"` // counts steps, so that a late or doubled result is known as such
	Due    time.Time `json:"due,omitzero"`
	Paused bool      `json:"paused"`

	Run       github.Run         `json:"run"` // the latest failure
	Diagnosis *finding.Diagnosis `json:"diagnosis,omitempty"`
	Triggers  Triggers           `json:"triggers"`
	Merge     Merge              `json:"merge,omitzero"` // of Run, if it has one
	Attempts  []Attempt          `json:"attempts"`

	Head       string    `json:"head"`
	SeenAt     time.Time `json:"seenAt"`
	WaitsSince time.Time `json:"waitsSince,omitzero"`
	Dispatched bool      `json:"dispatched"`
	Stumbles   int       `json:"stumbles"` // failures in a row to carry out the step

	Summary   string    `json:"summary"`
	LastError string    `json:"lastError,omitempty"`
	IssueURL  string    `json:"issueUrl,omitempty"`
	Untold    bool      `json:"untold,omitempty"` // it has ended, and its earlier issue does not say so yet
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Start returns the chain for a failure, unless it is one that the last of the key's past chains has dealt with.
func Start(key Key, past []Chain, seen Seen, now time.Time) (Chain, bool) {
	if seen.Verification != verdict.Fail || len(past) > 0 && past[len(past)-1].covers(seen) {
		return Chain{}, false
	}
	m := machine{Chain: Chain{Key: key, Head: seen.Head, SeenAt: seen.At, CreatedAt: now, UpdatedAt: now}, now: now}
	m.retarget(seen.Run)
	return m.Chain, true
}

func (c Chain) covers(seen Seen) bool {
	return !c.Ended() || !seen.At.After(c.SeenAt) || seen.Run.Is(c.Run) || c.Step == Exhausted && seen.Head == c.Head
}

// Ended reports whether nothing can change the chain's state any more.
func (c Chain) Ended() bool { return c.Step == Done || c.Step == Exhausted }

// Waits reports whether the chain needs news rather than an effect.
func (c Chain) Waits() bool { return c.Step == Confirm || c.Step == Review || c.Step == Hold }

// Acts reports whether the step is an effect to carry out at Due.
func (c Chain) Acts() bool { return c.Untold || !c.Paused && !c.Ended() && !c.Waits() }

// Tested returns the commit that the failed run has checked out.
func (c Chain) Tested() string { return cmp.Or(c.Merge.SHA, c.Run.SHA) }

// Last returns the latest attempt, or the zero one.
func (c Chain) Last() Attempt {
	if len(c.Attempts) == 0 {
		return Attempt{}
	}
	return c.Attempts[len(c.Attempts)-1]
}

// State sums the step up for users.
func (c Chain) State() State {
	switch last := c.Last(); {
	case c.Step == Done:
		return StateDone
	case c.Step == Exhausted:
		return StateExhausted
	case c.Paused:
		return StatePaused
	case c.Waits() || c.Step == Dispatch:
		return StateWaiting
	case c.Step == Fix && last.Kind == FixKind && !last.Published && last.Outcome != AttemptSuperseded:
		return StateFixError
	}
	return StateRunning
}

// WithoutEvidence returns the chain without its large parts.
func (c Chain) WithoutEvidence() Chain {
	c.Diagnosis, c.Attempts = nil, slices.Clone(c.Attempts)
	for i := range c.Attempts {
		c.Attempts[i].Patch, c.Attempts[i].Reasons = "", nil
	}
	return c
}

// Trace returns what must outlast an ended chain, so that its failure is not healed again and its patches are not offered again.
func (c Chain) Trace() Chain {
	run := github.Run{ID: c.Run.ID, Attempt: c.Run.Attempt}
	trace := Chain{ID: c.ID, Key: c.Key, Step: c.Step, Run: run, Head: c.Head, SeenAt: c.SeenAt}
	for _, attempt := range c.Attempts {
		if attempt.Published {
			trace.Attempts = append(trace.Attempts, Attempt{Published: true, PatchID: attempt.PatchID})
		}
	}
	return trace
}
