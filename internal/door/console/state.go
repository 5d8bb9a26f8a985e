package console

import (
	"slices"
	"strings"

	"actiond/internal/core/api"
	"actiond/internal/core/verdict"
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

func runState(run api.Run) state {
	has := func(status verdict.Status) bool {
		return slices.ContainsFunc(run.Jobs, func(job api.RunJob) bool { return job.Status == status })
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

func jobState(job api.Job) state {
	switch {
	case job.Cached:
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
	case job.Status == verdict.StatusRunning:
		return state{busy, "Running"}
	case job.Status == verdict.StatusNeedsApproval:
		return state{held, "Needs approval"}
	}
	return state{idle, "Queued"}
}

func chainState(s api.ChainState) state {
	switch s {
	case api.ChainRunning:
		return state{busy, "Fixing"}
	case api.ChainWaiting:
		return state{idle, "Waiting"}
	case api.ChainFixError:
		return state{unsure, "Will try again"}
	case api.ChainPaused:
		return state{held, "Paused"}
	case api.ChainDone:
		return state{good, "Green again"}
	}
	return state{bad, "Gave up"}
}

func attemptState(outcome api.AttemptOutcome) state {
	switch outcome {
	case api.AttemptStarted:
		return state{busy, "The agent is working"}
	case api.AttemptReady:
		return state{busy, "Publishing"}
	case api.AttemptPushed:
		return state{idle, "Pushed, waiting for CI"}
	case api.AttemptProposed:
		return state{idle, "Proposed in a pull request"}
	case api.AttemptRerun:
		return state{idle, "Running again on GitHub"}
	case api.AttemptConfirmed:
		return state{good, "Confirmed by CI"}
	case api.AttemptCIFailed:
		return state{bad, "CI failed with it"}
	case api.AttemptRejected:
		return state{bad, "Rejected by the guard"}
	case api.AttemptUnfixed:
		return state{bad, "Not fixed"}
	case api.AttemptError:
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

func watchState(w api.Watch) state {
	switch {
	case w.State == api.Watching:
		return state{busy, "Watching"}
	case w.State == api.WatchFailed:
		return state{unsure, "Broke off"}
	case w.State == api.WatchKilled:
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
