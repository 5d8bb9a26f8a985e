package console

import (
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
	switch t {
	case good:
		return "M5 8.3l2 2 4-4.4"
	case bad:
		return "M5.6 5.6l4.8 4.8m0-4.8l-4.8 4.8"
	case unsure:
		return "M8 4.6v4m0 2.6v.1"
	case held:
		return "M6.4 5.5v5m3.2-5v5"
	case stopped:
		return "M5.3 10.7l5.4-5.4"
	case reused:
		return "M4.9 5.6L7.3 8l-2.4 2.4m3.9-4.8L11.2 8l-2.4 2.4"
	case busy:
		return "M8 1a7 7 0 0 1 7 7"
	}
	return ""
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

func chainState(s chain.State) state {
	switch s {
	case chain.StateRunning:
		return state{busy, "Fixing"}
	case chain.StateWaiting:
		return state{idle, "Waiting"}
	case chain.StateFixError:
		return state{unsure, "Will try again"}
	case chain.StatePaused:
		return state{held, "Paused"}
	case chain.StateDone:
		return state{good, "Green again"}
	}
	return state{bad, "Gave up"}
}

func attemptState(outcome chain.AttemptOutcome) state {
	switch outcome {
	case chain.AttemptStarted:
		return state{busy, "The agent is working"}
	case chain.AttemptReady:
		return state{busy, "Publishing"}
	case chain.AttemptPushed:
		return state{idle, "Pushed, waiting for CI"}
	case chain.AttemptProposed:
		return state{idle, "Proposed in a pull request"}
	case chain.AttemptRerun:
		return state{idle, "Running again on GitHub"}
	case chain.AttemptConfirmed:
		return state{good, "Confirmed by CI"}
	case chain.AttemptCIFailed:
		return state{bad, "CI failed with it"}
	case chain.AttemptRejected:
		return state{bad, "Rejected by the guard"}
	case chain.AttemptUnfixed:
		return state{bad, "Not fixed"}
	case chain.AttemptError:
		return state{unsure, "Could not be carried out"}
	}
	return state{stopped, capital(string(outcome))}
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
