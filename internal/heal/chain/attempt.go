package chain

import (
	"time"

	"actiond/internal/fix/agent"
)

// AttemptOutcome is what became of an attempt.
type AttemptOutcome string

// The outcomes of an attempt that may still succeed.
const (
	AttemptStarted  AttemptOutcome = "started"  // the agent works
	AttemptReady    AttemptOutcome = "ready"    // its patch is to be published
	AttemptPushed   AttemptOutcome = "pushed"   // to the failing branch
	AttemptProposed AttemptOutcome = "proposed" // in a pull request
	AttemptRerun    AttemptOutcome = "rerun"    // GitHub runs the failed jobs again
)

// The outcomes of an attempt that is over.
const (
	AttemptConfirmed   AttemptOutcome = "confirmed"   // CI passed with it
	AttemptCIFailed    AttemptOutcome = "ci_failed"   // CI failed with it
	AttemptUnconfirmed AttemptOutcome = "unconfirmed" // CI gave no verdict in time
	AttemptDeclined    AttemptOutcome = "declined"    // its pull request was closed
	AttemptRejected    AttemptOutcome = "rejected"    // by the guard
	AttemptUnfixed     AttemptOutcome = "unfixed"     // no patch, or the proof failed
	AttemptRepeated    AttemptOutcome = "repeated"    // the same patch was published before
	AttemptSuperseded  AttemptOutcome = "superseded"  // the branch moved first
	AttemptError       AttemptOutcome = "error"       // it could not be carried out
)

// The kinds of attempt.
const (
	FixKind   = "fix"
	RerunKind = "rerun"
)

// Mechanical is the evidence of a patch that the project's own tools have made.
const Mechanical = "mechanical"

// Attempt is one run of the fixer, or one re-run on GitHub.
type Attempt struct {
	Number  int            `json:"number"`
	Kind    string         `json:"kind"` // fix or rerun
	Outcome AttemptOutcome `json:"outcome"`
	Reasons []string       `json:"reasons,omitempty"` // the guard's, the proof's and ours
	RunID   int64          `json:"run_id"`            // the failure that it answers
	BaseSHA string         `json:"base_sha"`

	Patch       string `json:"patch,omitempty"`      // masked, and cut if very long
	PatchFile   string `json:"patch_file,omitempty"` // all of it, on the service's machine
	PatchID     string `json:"patch_id,omitempty"`
	Guard       string `json:"guard,omitempty"` // passed, needs_review or rejected
	Proved      bool   `json:"proved"`
	NeedsReview bool   `json:"needs_review"`
	Proof       string `json:"proof,omitempty"`    // what was run, or why nothing could be
	Evidence    string `json:"evidence,omitempty"` // mechanical, second_opinion or tests
	// BringsBase says that its commit lies on the branch's merge into its base, since the patch needs that.
	BringsBase bool `json:"brings_base,omitempty"`

	Commit         string `json:"commit,omitempty"`
	Published      bool   `json:"published"`
	PullRequest    int    `json:"pull_request,omitempty"`
	PullRequestURL string `json:"pull_request_url,omitempty"`
	Merged         bool   `json:"merged,omitempty"`
	CIRunURL       string `json:"ci_run_url,omitempty"` // the run that judged it

	StartedAt time.Time `json:"started_at"`
	Seconds   float64   `json:"seconds"`    // that the fixer took
	AgentRuns int       `json:"agent_runs"` // until the fixer reports, the most that it may use
	agent.Usage
}

// IsToWithdraw reports whether the attempt has a pull request that failed or was replaced.
func (a Attempt) IsToWithdraw() bool {
	return a.PullRequest != 0 && !a.Merged && (a.Outcome == AttemptCIFailed || a.Outcome == AttemptSuperseded)
}
