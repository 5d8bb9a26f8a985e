package chain

// AttemptView is an attempt as users see it.
type AttemptView struct {
	Attempt
	Status string `json:"status"` // the outcome in words
	// AgentRunsHeld is what the daily cap counts for an attempt that has not reported how many it used.
	AgentRunsHeld int `json:"agent_runs_held,omitempty"`
}

// View tells the agent runs that an attempt has used from those that it only holds.
func (a Attempt) View() AttemptView {
	view := AttemptView{Attempt: a, Status: a.status()}
	if a.Seconds == 0 {
		view.AgentRuns, view.AgentRunsHeld = 0, a.AgentRuns
	}
	return view
}

func (a Attempt) status() string {
	switch {
	case a.Outcome == AttemptPushed && a.PullRequest != 0:
		return "merged, waiting for CI"
	case a.Outcome == AttemptProposed && a.CIRunURL != "":
		return "passed CI, waiting for review"
	case a.Outcome == AttemptConfirmed && a.Kind == RerunKind:
		return "passed when run again"
	case a.Outcome == AttemptCIFailed && a.Kind == RerunKind:
		return "CI failed again"
	case a.Outcome == AttemptRejected && a.Guard == "rejected":
		return "rejected by the guard"
	}
	return map[AttemptOutcome]string{
		AttemptStarted:     "under way",
		AttemptReady:       "ready to publish",
		AttemptPushed:      "pushed, waiting for CI",
		AttemptProposed:    "proposed in a pull request",
		AttemptRerun:       "running again on GitHub",
		AttemptConfirmed:   "confirmed by CI",
		AttemptCIFailed:    "CI failed with it",
		AttemptUnconfirmed: notConfirmed,
		AttemptDeclined:    "its pull request was closed",
		AttemptRejected:    "rejected",
		AttemptUnfixed:     "not fixed",
		AttemptRepeated:    "the same patch as before",
		AttemptSuperseded:  "superseded",
		AttemptError:       "could not be carried out",
	}[a.Outcome]
}
