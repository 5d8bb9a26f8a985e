package chain

import (
	"reflect"
	"slices"
	"time"

	"actiond/internal/core/phrase"
	"actiond/internal/forge/github"
)

// Event is news from GitHub, the result of an effect, or a person's command.
type Event interface{ apply(*machine) error }

// Apply returns the chain after the event, and leaves c alone. An event that is
// late or doubled changes nothing. Only a command can be refused, with an error.
func Apply(c Chain, event Event, policy Policy, now time.Time) (Chain, error) {
	m := machine{c, policy, now}
	m.Attempts = slices.Clone(c.Attempts)
	if err := event.apply(&m); err != nil {
		return c, err
	}
	if c.SeenAt = m.SeenAt; !reflect.DeepEqual(c, m.Chain) {
		m.UpdatedAt = now
	}
	return m.Chain, nil
}

type machine struct {
	Chain
	policy Policy
	now    time.Time
}

func (m *machine) enter(step Step, summary string) {
	m.Step, m.Summary, m.Turn, m.Stumbles, m.Due = step, summary, m.Turn+1, 0, m.now
	if m.Ended() {
		m.Paused, m.Untold = false, m.IssueURL != ""
	}
}

func (m *machine) at(step Step, turn int) bool { return m.Step == step && m.Turn == turn }

func (m *machine) retarget(run github.Run) {
	m.Run = run
	m.enter(Triage, "diagnosing the failure")
}

// await starts the clock on a commit's run.
func (m *machine) await(step Step, summary string) {
	m.WaitsSince, m.Dispatched = m.now, false
	m.enter(step, summary)
}

func (m *machine) giveUp(reason string) {
	m.LastError = reason
	m.enter(Report, reason)
}

const (
	autoIsOff  = "automatic fixes are off"
	fixIsDue   = "a fix is due"
	capReached = "the daily cap on agent runs is reached" // a stored chain is known as capped by these words
)

// schedule plans the next attempt, if the budget has one.
func (m *machine) schedule(step Step) {
	switch used := len(m.Attempts); {
	case used >= len(m.policy.Delays):
		m.giveUp("still failing after " + phrase.Count(used, "attempt"))
	case step == Fix && !m.policy.Auto:
		m.giveUp(autoIsOff)
	default:
		m.enter(step, map[Step]string{Fix: fixIsDue, Rerun: "a re-run is due"}[step])
		m.Due = m.now.Add(m.policy.Delays[used])
	}
}

// begin counts an attempt before it is made, so that no crash can refund it.
func (m *machine) begin(kind string, outcome AttemptOutcome) {
	m.Attempts = append(m.Attempts, Attempt{
		Number: len(m.Attempts) + 1, Kind: kind, Outcome: outcome, RunID: m.Run.ID, BaseSHA: m.Run.SHA, StartedAt: m.now,
	})
}

func (m *machine) last() *Attempt { return &m.Attempts[len(m.Attempts)-1] }

// open reports whether the latest attempt may still succeed.
func (m *machine) open() bool {
	return slices.Contains([]AttemptOutcome{AttemptStarted, AttemptReady, AttemptPushed, AttemptProposed, AttemptRerun}, m.Last().Outcome)
}

// fail ends the open attempt, if there is one.
func (m *machine) fail(outcome AttemptOutcome, reason string) {
	if m.open() {
		last := m.last()
		last.Outcome, last.Reasons, m.LastError = outcome, append(slices.Clip(last.Reasons), reason), reason
	}
}
