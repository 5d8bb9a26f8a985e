package chain

import "time"

// Phase is what a chain does or waits for. It is finer than State, whose values are fixed.
type Phase string

// The phases of a chain.
const (
	PhaseDiagnosing   Phase = "diagnosing"
	PhaseDelayed      Phase = "delayed" // the delay before an attempt has not passed
	PhaseCapped       Phase = "capped"
	PhaseQueued       Phase = "queued" // an attempt is due, and has not begun
	PhaseFixing       Phase = "fixing"
	PhasePublishing   Phase = "publishing"
	PhaseReporting    Phase = "reporting"
	PhaseStalled      Phase = "stalled" // a step could not be carried out, and is tried again
	PhaseAwaitingCI   Phase = "awaiting_ci"
	PhaseAwaitingPull Phase = "awaiting_pull_request"
	PhaseAwaitingBase Phase = "awaiting_base"
	PhasePaused       Phase = "paused"
	PhaseGreen        Phase = "green"
	PhaseGaveUp       Phase = "gave_up"
	PhaseDeleted      Phase = "branch_deleted"
)

// Words names the phase for people.
func (p Phase) Words() string {
	return map[Phase]string{
		PhaseDiagnosing:   "diagnosing",
		PhaseDelayed:      "waiting for the next attempt",
		PhaseCapped:       "at the daily cap",
		PhaseQueued:       "waiting for its turn",
		PhaseFixing:       "fixing",
		PhasePublishing:   "publishing",
		PhaseReporting:    "opening an issue",
		PhaseStalled:      "held up by an error",
		PhaseAwaitingCI:   "waiting for CI",
		PhaseAwaitingPull: "waiting for its pull request",
		PhaseAwaitingBase: "waiting for the base branch",
		PhasePaused:       "paused",
		PhaseGreen:        "green again",
		PhaseGaveUp:       "gave up",
		PhaseDeleted:      "branch deleted",
	}[p]
}

func (c Chain) phase(now time.Time) Phase {
	switch {
	case c.Step == Done:
		return PhaseGreen
	case c.Step == Exhausted && c.Head == "":
		return PhaseDeleted
	case c.Step == Exhausted:
		return PhaseGaveUp
	case c.Paused:
		return PhasePaused
	case c.Stumbles > 0:
		return PhaseStalled
	case c.Step == Triage:
		return PhaseDiagnosing
	case c.Step == Fixing:
		return PhaseFixing
	case c.Step == Publish:
		return PhasePublishing
	case c.Step == Report:
		return PhaseReporting
	case c.Step == Hold:
		return PhaseAwaitingBase
	case c.Last().Outcome == AttemptProposed:
		return PhaseAwaitingPull
	case c.Step == Confirm || c.Step == Dispatch:
		return PhaseAwaitingCI
	case !c.Due.After(now):
		return PhaseQueued
	case c.Summary == capReached:
		return PhaseCapped
	}
	return PhaseDelayed
}

// summaryIn amends the stored summary, which was written when the step was entered.
func (c Chain) summaryIn(phase Phase) string {
	const onResume = " once the chain is resumed"
	switch {
	case phase == PhaseStalled:
		return c.Step.task() + " has failed, and is tried again: " + c.LastError
	case phase == PhaseQueued && c.Step == Fix:
		return fixIsDue + ", and waits for its turn"
	case phase == PhaseDelayed:
		return c.Summary + " after a delay"
	case phase != PhasePaused || c.Waits():
		return c.Summary
	case c.Step == Fixing:
		return c.Summary + "; the chain goes on from there" + onResume
	}
	return c.Step.task() + " follows" + onResume
}

func (s Step) task() string {
	return map[Step]string{
		Triage: "diagnosing the failure", Rerun: "starting the re-run", Fix: "starting the fix",
		Publish: "publishing the fix", Dispatch: "starting the workflow", Report: "opening the issue",
	}[s]
}
