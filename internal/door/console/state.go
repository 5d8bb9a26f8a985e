package console

import (
	"cmp"
	"slices"
	"strings"

	"actiond/internal/core/verdict"
	"actiond/internal/forge/actions"
	"actiond/internal/heal/chain"
	"actiond/internal/heal/watch"
	"actiond/internal/history"
)

// tone picks a state's colour and, so that colour is never alone, its shape.
type tone string

const (
	good    tone = "good"
	bad     tone = "bad"
	unsure  tone = "unsure"
	busy    tone = "busy"
	held    tone = "held"
	idle    tone = "idle"
	stopped tone = "stopped"
	reused  tone = "reused"
)

// glyph is the path that is drawn inside the tone's ring, on a 16 by 16 grid.
func (t tone) glyph() string {
	return map[tone]string{
		good:    "M5 8.3l2 2 4-4.4",
		bad:     "M5.6 5.6l4.8 4.8m0-4.8l-4.8 4.8",
		unsure:  "M8 4.6v4m0 2.6v.1",
		held:    "M6.4 5.5v5m3.2-5v5",
		stopped: "M5.3 10.7l5.4-5.4",
		reused:  "M4.9 5.6L7.3 8l-2.4 2.4m3.9-4.8L11.2 8l-2.4 2.4",
		busy:    "M8 1a7 7 0 0 1 7 7",
	}[t]
}

type state struct {
	tone tone
	word string
}

func runState(run verdict.Run) state {
	has := func(status verdict.Status) bool {
		return slices.ContainsFunc(run.Jobs, func(job verdict.Job) bool { return job.Status == status })
	}
	switch {
	case run.Running:
		return state{busy, "Running"}
	case run.Verification == verdict.Fail:
		return state{bad, "Failed"}
	case run.NeedsApproval:
		return state{held, "Needs approval"}
	case run.Verification == verdict.Pass:
		return state{good, "Passed"}
	case has(verdict.StatusCancelled):
		return state{stopped, "Cancelled"}
	}
	return state{unsure, "Unknown"}
}

func jobState(job history.Entry) state {
	switch {
	case job.Cached():
		return state{reused, "Cached"}
	case job.Outcome == verdict.Passed:
		return state{good, "Passed"}
	case job.Outcome == verdict.Failed:
		return state{bad, "Failed"}
	case job.Outcome == verdict.Error:
		return state{unsure, "Could not run"}
	case job.Outcome == verdict.Skipped:
		return state{stopped, "Skipped"}
	case job.Outcome == verdict.Cancelled:
		return state{stopped, "Cancelled"}
	case job.Status() == verdict.StatusRunning:
		return state{busy, "Running"}
	case job.Status() == verdict.StatusNeedsApproval:
		return state{held, "Needs approval"}
	}
	return state{idle, "Queued"}
}

func chainState(phase chain.Phase) state {
	tones := map[chain.Phase]tone{
		chain.PhaseDiagnosing: busy, chain.PhaseFixing: busy, chain.PhasePublishing: busy, chain.PhaseReporting: busy,
		chain.PhasePaused: held, chain.PhaseCapped: held, chain.PhaseStalled: unsure,
		chain.PhaseGreen: good, chain.PhaseGaveUp: bad, chain.PhaseDeleted: stopped,
	}
	return state{cmp.Or(tones[phase], idle), capital(phase.Words())}
}

func attemptState(a chain.AttemptView) state {
	tones := map[chain.AttemptOutcome]tone{
		chain.AttemptStarted: busy, chain.AttemptConfirmed: good,
		chain.AttemptReady: idle, chain.AttemptPushed: idle, chain.AttemptProposed: idle, chain.AttemptRerun: idle,
		chain.AttemptCIFailed: bad, chain.AttemptRejected: bad, chain.AttemptUnfixed: bad,
		chain.AttemptError: unsure, chain.AttemptUnconfirmed: unsure,
	}
	return state{cmp.Or(tones[a.Outcome], stopped), capital(a.Status)}
}

func guardState(guard string) state {
	switch guard {
	case "passed":
		return state{good, "Passed"}
	case "rejected":
		return state{bad, "Rejected"}
	}
	return state{unsure, "Needs review"}
}

func proofState(proved bool) state {
	if proved {
		return state{good, "Proved"}
	}
	return state{unsure, "Not proved"}
}

func watchState(w watch.View) state {
	switch {
	case w.Outage != nil:
		return state{unsure, "Cannot read GitHub"}
	case w.State == actions.Watching:
		return state{busy, "Watching"}
	case w.State == actions.WatchFailed:
		return state{unsure, "Broke off"}
	case w.State == actions.WatchKilled:
		return state{stopped, "Cancelled"}
	case w.Detected > 0:
		return state{bad, "Saw a failure"}
	}
	return state{stopped, "Ended"}
}

func capital(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
