package chain

import (
	"time"

	"actiond/internal/core/finding"
)

// State is how far the healing of one workflow on one branch has come.
type State string

// The states of a chain.
const (
	StateRunning   State = "running"   // an attempt is due or under way
	StateWaiting   State = "waiting"   // for CI, or for a person
	StateFixError  State = "fix_error" // an attempt gave nothing to publish, and the next is due
	StatePaused    State = "paused"
	StateDone      State = "done"      // the branch is green
	StateExhausted State = "exhausted" // it ended without that
)

// States lists them all.
func States() []State {
	return []State{StateRunning, StateWaiting, StateFixError, StatePaused, StateDone, StateExhausted}
}

// TimeLayout is the layout of a View's times, which are in UTC.
const TimeLayout = "2006-01-02T15:04:05-07:00"

// View has the fields of gh-workflow-fix's, and ours below them.
type View struct {
	ID           int64   `json:"id"`
	Repo         string  `json:"repo"`
	WorkflowPath string  `json:"workflow_path"`
	WorkflowName string  `json:"workflow_name"`
	HeadBranch   string  `json:"head_branch"`
	RunID        int64   `json:"run_id"`
	Attempt      int     `json:"attempt"`
	State        State   `json:"state"`
	NextRetryAt  *string `json:"next_retry_at"`
	IssueURL     *string `json:"issue_url"`
	LastError    *string `json:"last_error"`
	CreatedAt    string  `json:"created_at"`
	UpdatedAt    string  `json:"updated_at"`

	Phase          Phase  `json:"phase"`
	AttemptsMade   int    `json:"attempts_made"` // one that is under way included
	Summary        string `json:"summary"`       // what it does now, or how it ended
	HeadSHA        string `json:"head_sha"`
	RunURL         string `json:"run_url"`
	PullRequestURL string `json:"pull_request_url,omitempty"` // the latest
}

// Detail is a chain with its evidence.
type Detail struct {
	View
	Diagnosis *finding.Diagnosis `json:"diagnosis,omitempty"` // of the latest failure
	Attempts  []AttemptView      `json:"attempts"`

	CanRetry        bool      `json:"can_retry"`
	RetrySupersedes *PullLink `json:"retry_supersedes,omitempty"`
}

// Detail returns the chain with its evidence, and with what a retry would do.
func (c Chain) Detail(policy Policy, now time.Time) Detail {
	detail := Detail{View: c.View(now), Diagnosis: c.Diagnosis, Attempts: []AttemptView{}}
	for _, attempt := range c.Attempts {
		detail.Attempts = append(detail.Attempts, attempt.View())
	}
	if retried, err := Apply(c, Retry{}, policy, now); err == nil {
		detail.CanRetry, detail.RetrySupersedes = true, retried.Replaces()
	}
	return detail
}

// View returns the chain as the API lists it.
func (c Chain) View(now time.Time) View {
	stamp := func(t time.Time) string { return t.UTC().Format(TimeLayout) }
	optional := func(text string) *string {
		if text == "" {
			return nil
		}
		return &text
	}
	phase := c.phase(now)
	view := View{
		ID: c.ID, Repo: c.Repo, WorkflowPath: c.Workflow, WorkflowName: c.Run.Name, HeadBranch: c.Branch, RunID: c.Run.ID,
		Attempt: max(1, len(c.Attempts)), State: c.State(), IssueURL: optional(c.IssueURL), LastError: optional(c.LastError),
		CreatedAt: stamp(c.CreatedAt), UpdatedAt: stamp(c.UpdatedAt), HeadSHA: c.Head, RunURL: c.Run.URL,
		Phase: phase, Summary: c.summaryIn(phase), AttemptsMade: len(c.Attempts),
	}
	if c.Step == Fix || c.Step == Rerun {
		view.Attempt = len(c.Attempts) + 1
	}
	if c.Acts() && c.Step != Fixing && !c.Ended() {
		view.NextRetryAt = optional(stamp(c.Due))
	}
	for _, attempt := range c.Attempts {
		if attempt.PullRequestURL != "" {
			view.PullRequestURL = attempt.PullRequestURL
		}
	}
	return view
}
