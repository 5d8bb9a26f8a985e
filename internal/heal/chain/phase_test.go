package chain

import (
	"testing"
	"time"

	"actiond/internal/core/verdict"
)

func (s *script) shows(phase Phase, summary string) {
	s.Helper()
	if view := s.View(s.now); view.Phase != phase || view.Summary != summary || phase.Words() == "" {
		s.Fatalf("got %s: %s; want %s: %s", view.Phase, view.Summary, phase, summary)
	}
}

// retryWould requires whether a retry is allowed, and the pull request that it supersedes: 0 for none.
func (s *script) retryWould(allowed bool, pull int) {
	s.Helper()
	detail, got := s.Detail(Policy{Auto: true, Delays: make([]time.Duration, 2)}, s.now), 0
	if detail.RetrySupersedes != nil {
		got = detail.RetrySupersedes.Number
	}
	if detail.CanRetry != allowed || got != pull {
		s.Fatalf("at %s, a retry is allowed: %v, and supersedes %d", s.Step, detail.CanRetry, got)
	}
}

func (s *script) proposes(pull int, patch string) {
	s.Helper()
	s.then(Began{Turn: s.Turn, AgentRuns: 3}, Fixing)
	s.shows(PhaseFixing, "the agent is working")
	s.retryWould(false, 0)
	attempt := s.Last()
	if view := attempt.View(); view.AgentRuns != 0 || view.AgentRunsHeld != 3 {
		s.Fatalf("got %+v", view)
	}
	attempt.Outcome, attempt.Commit, attempt.PatchID = AttemptReady, patch, patch
	s.then(Pause{}, Fixing)
	s.then(Fixed{Turn: s.Turn, Attempt: attempt}, Publish)
	s.shows(PhasePaused, "publishing the fix follows once the chain is resumed")
	s.then(Resume{}, Publish)
	s.shows(PhasePublishing, "publishing the fix")
	s.then(Published{Turn: s.Turn, PullRequest: pull}, Review)
	s.shows(PhaseAwaitingPull, "waiting for the pull request")
}

func (s *script) seesPull(pull Pull, want Step) {
	s.Helper()
	s.now = s.now.Add(time.Second)
	s.then(Seen{At: s.now, Head: "base", CI: red("base", 1), Pull: &pull}, want)
}

func triaged(t *testing.T, cause Cause, want Step) *script {
	s := &script{T: t, now: time.Unix(1e9, 0)}
	s.Chain, _ = Start(Key{}, nil, Seen{At: s.now, Head: "base", CI: red("base", 1)}, s.now)
	s.shows(PhaseDiagnosing, "diagnosing the failure")
	s.then(Triaged{Turn: s.Turn, Cause: cause, Reason: "a reason"}, want)
	return s
}

func TestPhaseAndSummarySayWhatTheChainWaitsFor(t *testing.T) {
	triaged(t, Inherited, Hold).shows(PhaseAwaitingBase, "a reason")
	triaged(t, Beyond, Report).shows(PhaseReporting, "a reason")
	triaged(t, OptedOut, Exhausted).shows(PhaseGaveUp, "a reason")

	s := triaged(t, InCode, Fix)
	s.shows(PhaseQueued, "a fix is due, and waits for its turn")
	s.then(Stumbled{Turn: s.Turn, Reason: "502"}, Fix)
	s.shows(PhaseStalled, "starting the fix has failed, and is tried again: 502")
	s.then(Began{Turn: s.Turn, CapLifts: s.now.Add(time.Hour)}, Fix)
	s.shows(PhaseCapped, capReached)
	s.now = s.Due
	s.shows(PhaseQueued, "a fix is due, and waits for its turn")
	s.proposes(7, "a")
	s.seesPull(Pull{Number: 7, Closed: true}, Fix)
	s.shows(PhaseDelayed, "a fix is due after a delay")

	s = pushed(t, Triggers{})
	s.shows(PhaseAwaitingCI, "the fix is pushed, and not confirmed by CI yet")
	s.sees(time.Second, "", CI{}, Exhausted)
	s.shows(PhaseDeleted, "the branch was deleted")
}

func TestRetryNamesOnlyAPullRequestThatIsStillOpen(t *testing.T) {
	proposed := func() *script {
		s := triaged(t, InCode, Fix)
		s.retryWould(true, 0)
		s.proposes(7, "a")
		return s
	}
	s := proposed()
	s.seesPull(Pull{Number: 7, CI: CI{Verification: verdict.Pass}}, Review)
	s.retryWould(true, 7)
	s.seesPull(Pull{Number: 7, CI: red("a", 2)}, Fix)
	s.retryWould(true, 7)
	s.proposes(8, "b")
	s.retryWould(false, 0) // the budget is spent

	s = proposed()
	s.seesPull(Pull{Number: 7, Closed: true}, Fix)
	s.retryWould(true, 0)

	s = proposed()
	s.seesPull(Pull{Number: 7, Closed: true, Merged: true}, Confirm)
	s.sees(time.Second, "merge", red("merge", 3), Triage)
	s.then(Triaged{Turn: s.Turn, Cause: InCode}, Fix)
	s.retryWould(true, 0)
}
