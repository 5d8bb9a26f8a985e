package chain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/finding"
)

// Cause is the sort of a failure.
type Cause string

// The sorts of failure.
const (
	InCode    Cause = "code"
	Transient Cause = "transient" // a re-run may pass
	Beyond    Cause = "beyond"    // no change to the code can fix it
	Inherited Cause = "inherited" // the base branch fails the same way
	OptedOut  Cause = "opted_out" // the workflow has lost its marker
)

// Triaged is the result of Triage.
type Triaged struct {
	Turn      int
	Cause     Cause
	Reason    string // for the last three causes
	Diagnosis *finding.Diagnosis
	Triggers  Triggers
	Merge     Merge
}

func (e Triaged) apply(m *machine) error {
	if !m.at(Triage, e.Turn) {
		return nil
	}
	m.Diagnosis, m.Triggers, m.Merge = e.Diagnosis, e.Triggers, e.Merge
	switch e.Cause {
	case InCode:
		m.schedule(Fix)
	case Transient:
		m.schedule(Rerun)
	case Beyond:
		m.giveUp(e.Reason)
	case Inherited:
		m.enter(Hold, e.Reason)
	case OptedOut:
		m.LastError = e.Reason
		m.enter(Exhausted, e.Reason)
	}
	return nil
}

// Reran is the result of Rerun.
type Reran struct{ Turn int }

func (e Reran) apply(m *machine) error {
	if m.at(Rerun, e.Turn) {
		m.begin(RerunKind, AttemptRerun)
		m.await(Confirm, "waiting for the re-run of the failed jobs")
		m.Dispatched = true
	}
	return nil
}

// Began asks to go from Fix to Fixing. The agent may run only if the chain then is there.
type Began struct {
	Turn      int
	AgentRuns int       // that the daily cap lets this attempt have
	CapLifts  time.Time // if that is none
	Obstacle  string    // why no fix can run on this machine
	NoAgent   bool      // only the project's own tools can
}

func (e Began) apply(m *machine) error {
	switch {
	case !m.at(Fix, e.Turn) || m.Paused:
	case !m.policy.Auto || len(m.Attempts) >= len(m.policy.Delays): // the settings have changed
		m.schedule(Fix)
	case e.Obstacle != "":
		m.giveUp(e.Obstacle)
	case e.NoAgent:
		m.begin(FixKind, AttemptStarted)
		m.enter(Fixing, "the project's tools are working")
	case e.AgentRuns == 0:
		m.Due, m.Summary, m.Stumbles = e.CapLifts, capReached, 0
	default:
		m.begin(FixKind, AttemptStarted)
		m.last().AgentRuns = e.AgentRuns
		m.enter(Fixing, "the agent is working")
	}
	return nil
}

// Fixed is the result of Fixing: the attempt that began, filled in. Its outcome is ready or a failure.
type Fixed struct {
	Turn    int
	Attempt Attempt
	IsFinal bool     // another attempt would end alike
	Flaky   bool     // the unchanged tree failed and passed here
	Offered []string // the ids of the patches that other chains have published for the branch
}

func (e Fixed) apply(m *machine) error {
	if !m.at(Fixing, e.Turn) {
		if last := m.Last(); m.Ended() && last.Number == e.Attempt.Number && last.Outcome == AttemptSuperseded && last.Seconds == 0 {
			e.Attempt.Outcome, e.Attempt.Reasons = last.Outcome, last.Reasons // keep what it made and cost
			*m.last() = e.Attempt
		}
		return nil
	}
	repeated := slices.Contains(e.Offered, e.Attempt.PatchID) ||
		slices.ContainsFunc(m.Attempts, func(a Attempt) bool { return a.Published && a.PatchID == e.Attempt.PatchID })
	*m.last() = e.Attempt
	switch {
	case e.Attempt.Outcome != AttemptReady:
		m.LastError = cmp.Or(strings.Join(e.Attempt.Reasons, "; "), string(e.Attempt.Outcome))
		switch {
		case e.Flaky:
			m.schedule(Rerun)
		case e.IsFinal:
			m.giveUp(m.LastError)
		default:
			m.schedule(Fix)
		}
	case repeated:
		m.fail(AttemptRepeated, "this patch was published before, and failed, was declined or was reverted")
		m.schedule(Fix)
	default:
		m.enter(Publish, "publishing the fix")
	}
	return nil
}

// MayPush reports whether an attempt is good enough for the failing branch itself.
func MayPush(a Attempt, agentsMay bool) bool {
	return a.Proved && !a.NeedsReview && !a.BringsBase && (a.Evidence == Mechanical || agentsMay)
}

// Published is the result of Publish.
type Published struct {
	Turn           int
	Moved          bool // someone else pushed first, so we did not
	PullRequest    int  // 0 for a push to the failing branch
	PullRequestURL string
}

func (e Published) apply(m *machine) error {
	switch {
	case !m.at(Publish, e.Turn):
	case e.Moved:
		m.fail(AttemptSuperseded, "the branch moved while the agent worked; the patch is kept, and was not pushed")
		m.awaitTheirs()
	case e.PullRequest != 0:
		last := m.last()
		last.Outcome, last.Published, last.PullRequest, last.PullRequestURL = AttemptProposed, true, e.PullRequest, e.PullRequestURL
		m.await(Review, "waiting for the pull request")
	default:
		last := m.last()
		last.Outcome, last.Published, m.Head, m.SeenAt = AttemptPushed, true, last.Commit, m.now
		m.await(Confirm, "the fix is pushed, and "+notConfirmed+" yet")
	}
	return nil
}

// Dispatched is the result of Dispatch.
type Dispatched struct{ Turn int }

func (e Dispatched) apply(m *machine) error {
	if m.at(Dispatch, e.Turn) {
		m.afterDispatch()
	}
	return nil
}

func (m *machine) afterDispatch() {
	m.Dispatched = true
	if m.Last().Outcome == AttemptProposed {
		m.enter(Review, m.Summary)
	} else {
		m.enter(Confirm, m.Summary)
	}
}

// Reported says that the chain has its issue: by Report, or at a person's wish.
type Reported struct {
	Turn int
	URL  string
}

func (e Reported) apply(m *machine) error {
	if m.at(Report, e.Turn) {
		m.enter(Exhausted, m.Summary) // only an issue from before is out of date
	}
	m.IssueURL = cmp.Or(m.IssueURL, e.URL)
	return nil
}

// Told says that an ended chain's issue has heard of the end.
type Told struct{}

func (Told) apply(m *machine) error {
	m.Untold = false
	return nil
}

// Stumbled is the result of a step that could not be carried out.
type Stumbled struct {
	Turn      int
	Stumbles  int // the chain's, when the step was taken up
	Reason    string
	Permanent bool
	RetryAt   time.Time // when a rate limit lifts
}

const (
	// With pauses that double from a second, this outlasts an outage of a day.
	maxStumbles     = 36
	maxStumblePause = time.Hour
)

func (e Stumbled) apply(m *machine) error {
	if m.Turn != e.Turn || m.Stumbles != e.Stumbles || m.Ended() && !m.Untold || m.Waits() {
		return nil
	}
	if !m.Ended() {
		m.LastError = e.Reason
	}
	if !e.Permanent && m.Stumbles < maxStumbles && m.Step != Fixing {
		m.Due = m.now.Add(max(min(time.Second<<min(m.Stumbles, 20), maxStumblePause), e.RetryAt.Sub(m.now)))
		m.Stumbles++
		return nil
	}
	switch m.Step {
	case Done, Exhausted:
		m.Untold = false
	case Fixing:
		m.fail(AttemptError, e.Reason)
		m.schedule(Fix)
	case Dispatch:
		m.afterDispatch()
	case Report:
		m.LastError = "no issue could be opened: " + e.Reason
		m.enter(Exhausted, m.Summary)
	default:
		m.fail(AttemptError, e.Reason)
		m.giveUp(e.Reason)
	}
	return nil
}
