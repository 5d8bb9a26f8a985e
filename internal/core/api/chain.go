package api

import (
	"time"

	"actiond/internal/core/finding"
)

// ChainState is how far the healing of one workflow on one branch has come.
type ChainState string

// The states of a chain.
const (
	ChainRunning   ChainState = "running"   // an attempt is due or under way
	ChainWaiting   ChainState = "waiting"   // for CI, or for a person
	ChainFixError  ChainState = "fix_error" // an attempt gave nothing to publish, and the next is due
	ChainPaused    ChainState = "paused"
	ChainDone      ChainState = "done"      // the branch is green
	ChainExhausted ChainState = "exhausted" // it ended without that
)

// ChainStates lists them all.
func ChainStates() []ChainState {
	return []ChainState{ChainRunning, ChainWaiting, ChainFixError, ChainPaused, ChainDone, ChainExhausted}
}

// ChainTime is the layout of a Chain's times, which are in UTC.
const ChainTime = "2006-01-02T15:04:05-07:00"

// Chain has the fields of gh-workflow-fix's, and the last four beside them.
type Chain struct {
	ID           int64      `json:"id"`
	Repo         string     `json:"repo"`
	WorkflowPath string     `json:"workflow_path"`
	WorkflowName string     `json:"workflow_name"`
	HeadBranch   string     `json:"head_branch"`
	RunID        int64      `json:"run_id"`
	Attempt      int        `json:"attempt"`
	State        ChainState `json:"state"`
	NextRetryAt  *string    `json:"next_retry_at"`
	IssueURL     *string    `json:"issue_url"`
	LastError    *string    `json:"last_error"`
	CreatedAt    string     `json:"created_at"`
	UpdatedAt    string     `json:"updated_at"`

	Summary        string `json:"summary"` // what it does now, or how it ended
	HeadSHA        string `json:"head_sha"`
	RunURL         string `json:"run_url"`
	PullRequestURL string `json:"pull_request_url,omitempty"` // the latest
}

// ChainDetail is a chain with its evidence.
type ChainDetail struct {
	Chain
	Diagnosis *finding.Diagnosis `json:"diagnosis,omitempty"` // of the latest failure
	Attempts  []ChainAttempt     `json:"attempts"`
}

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

// ChainAttempt is one run of the fixer, or one re-run on GitHub.
type ChainAttempt struct {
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
	Proof       string `json:"proof,omitempty"` // what was run, or why nothing could be

	Commit         string `json:"commit,omitempty"`
	Published      bool   `json:"published"`
	PullRequest    int    `json:"pull_request,omitempty"`
	PullRequestURL string `json:"pull_request_url,omitempty"`
	CIRunURL       string `json:"ci_run_url,omitempty"` // the run that judged it

	StartedAt    time.Time `json:"started_at"`
	Seconds      float64   `json:"seconds"` // that the fixer took
	AgentRuns    int       `json:"agent_runs"`
	InputTokens  int64     `json:"input_tokens,omitempty"` // these three where the agent reports them
	OutputTokens int64     `json:"output_tokens,omitempty"`
	CostUSD      float64   `json:"cost_usd,omitempty"`
}

// ChainResult answers a command about chains. A refusal is a result too.
type ChainResult struct {
	OK       bool   `json:"ok"`
	Reason   string `json:"reason,omitempty"`  // not_found, no_github_client, invalid_key, invalid_value, or a sentence
	Message  string `json:"message,omitempty"` // explains a reason that is a code
	IssueURL string `json:"issue_url,omitempty"`
}

// ChainSetting overrides gh_oc_auto or retry_delays_min. An empty value drops the override.
type ChainSetting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// ChainHealth says whether healing works, and with which settings.
type ChainHealth struct {
	OK          bool           `json:"ok"`
	DB          bool           `json:"db"`
	Tick        float64        `json:"tick"` // seconds between polls
	LatestEvent *string        `json:"latest_event"`
	Chains      map[string]int `json:"chains"` // by state

	Repos          []string          `json:"repos"` // empty while nothing is healed
	WebhookURL     string            `json:"webhook_url,omitempty"`
	Marker         string            `json:"marker"` // the line by which a workflow opts in
	Auto           bool              `json:"gh_oc_auto"`
	RetryDelaysMin []float64         `json:"retry_delays_min"`
	Overrides      map[string]string `json:"overrides"`
	AgentRunsLeft  int               `json:"agent_runs_left"` // under the daily cap
	Problems       []string          `json:"problems"`
}
