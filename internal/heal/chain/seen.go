package chain

import (
	"fmt"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/forge/github"
)

// CI is the runs of the chain's workflow on one commit of one branch.
type CI struct {
	Verification verdict.Verification
	Run          github.Run // the one behind the verdict
	Started      bool       // there is a run
	Pending      bool       // one has not finished
}

// Seen is one look at GitHub. Webhooks and polls only prompt a look, which is
// why their order and number do not matter.
type Seen struct {
	At   time.Time // before the first request
	Head string    // empty once the branch is deleted
	CI             // on Head
	Pull *Pull     // the pull request that the chain waited for, if any
}

// Pull is the state of a pull request of ours.
type Pull struct {
	Number         int
	Merged, Closed bool
	CI             // on our commit
}

const notConfirmed = "not confirmed by CI"

func (s Seen) apply(m *machine) error {
	if m.Ended() || !s.At.After(m.SeenAt) {
		return nil
	}
	last := m.Last()
	if m.Step == Publish && s.Head == last.Commit {
		return nil // our own push, which is about to be reported
	}
	if last.Outcome == AttemptPushed && s.Head == last.BaseSHA {
		s.Head, s.CI = m.Head, CI{Started: true} // GitHub still shows the commit before ours
	}
	moved := s.Head != m.Head
	m.SeenAt, m.Head = s.At, s.Head
	switch {
	case s.Head == "":
		const reason = "the branch was deleted"
		m.fail(AttemptSuperseded, reason)
		m.LastError = reason
		m.enter(Exhausted, reason)
	case s.Verification == verdict.Pass:
		m.succeed(s)
	case m.Step == Review:
		m.review(s)
	case m.Step == Confirm:
		m.confirm(s, moved)
	case s.Head == m.Run.SHA, m.Step == Fixing, m.Step == Publish, m.Step == Dispatch, m.Step == Report:
		// The step stands, or will find out by itself that the branch has moved.
	case s.Verification == verdict.Fail:
		m.retarget(s.Run)
	default:
		m.awaitTheirs()
	}
	return nil
}

func (m *machine) awaitTheirs() {
	m.await(Confirm, "the branch has moved: waiting for the run on its new head")
	m.Dispatched = true // a person's commit is not ours to start runs for
}

func (m *machine) succeed(s Seen) {
	switch last := m.Last(); {
	case last.Outcome == AttemptPushed, last.Outcome == AttemptRerun && s.Head == last.BaseSHA,
		last.Outcome == AttemptProposed && s.Pull != nil && s.Pull.Merged:
		m.last().Outcome, m.last().CIRunURL = AttemptConfirmed, s.Run.URL
	default:
		m.fail(AttemptSuperseded, "the branch turned green without it")
	}
	m.LastError = ""
	m.enter(Done, fmt.Sprint("the branch is green in run ", s.Run.ID))
}

func (m *machine) confirm(s Seen, moved bool) {
	// On the commit that failed, only the branch's return to it or a re-run that has ended is news.
	isNews := moved || s.Head != m.Run.SHA || !s.Pending && !s.Run.Is(m.Run)
	switch {
	case s.Verification == verdict.Fail && isNews:
		m.failedInCI(s.Run)
		m.retarget(s.Run)
	case moved:
		m.awaitTheirs()
	case m.overdue(s):
		reason := fmt.Sprintf("%s: no verdict on %.7s within %s", notConfirmed, m.Head, m.policy.Patience)
		m.fail(AttemptUnconfirmed, reason)
		m.giveUp(reason)
	default:
		m.dispatchIfNeeded(s, s.CI)
	}
}

func (m *machine) review(s Seen) {
	switch pull := s.Pull; {
	case pull == nil || pull.Number != m.Last().PullRequest:
	case pull.Merged:
		m.last().Outcome, m.last().Merged = AttemptPushed, true
		m.await(Confirm, "the pull request is merged: waiting for the branch's run")
	case pull.Closed:
		m.fail(AttemptDeclined, "the pull request was closed without merging")
		m.schedule(Fix)
	case pull.Verification == verdict.Fail:
		m.failedInCI(pull.Run)
		m.schedule(Fix)
	case pull.Verification == verdict.Pass:
		m.last().CIRunURL, m.Summary = pull.Run.URL, "the pull request passed CI and awaits review"
	case m.overdue(s):
		m.Summary = "the pull request awaits review, but is " + notConfirmed
	default:
		m.dispatchIfNeeded(s, pull.CI)
	}
}

func (m *machine) failedInCI(run github.Run) {
	if m.open() {
		m.last().CIRunURL = run.URL
		m.fail(AttemptCIFailed, fmt.Sprint("CI failed again in run ", run.ID))
	}
}

// overdue is judged only on a look, so that time spent offline cannot end a wait.
func (m *machine) overdue(s Seen) bool { return s.At.Sub(m.WaitsSince) >= m.policy.Patience }

func (m *machine) dispatchIfNeeded(s Seen, ci CI) {
	mayStillStart := m.Triggers.Push && s.At.Sub(m.WaitsSince) < m.policy.Grace
	if !ci.Started && !m.Dispatched && m.Triggers.Dispatch && !mayStillStart {
		m.enter(Dispatch, m.Summary)
	}
}
