// Package fixer has an agent fix a failure, and proves the fix: reproduce,
// brief, run, take the diff, guard, prove. Its checks run in the engine, as trials.
// It writes to a user's repository only to apply a patch.
package fixer

import (
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/finding"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/fix/agent"
	"actiond/internal/fix/guard"
	"actiond/internal/sys/config"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// The limits of a request that names none.
const (
	DefaultRounds       = 3
	DefaultAgentTimeout = 30 * time.Minute
)

// Request is one failure to fix.
type Request struct {
	Repo     git.Location // it may be bare
	Snapshot git.Snapshot
	// Checks chooses what must pass afterwards. The tree's other default checks must not break.
	Checks check.Filter
	// MoreJobs are workflow jobs that must pass too, beside the one in Checks.
	MoreJobs []check.Workflow
	// Diagnosis is the failure as it was seen elsewhere. If it does not recur here, the result is Unproved.
	Diagnosis *finding.Diagnosis
	// SeenHere says that Diagnosis was made on this machine, so that a pass now starts no agent.
	SeenHere bool

	Earlier []Attempt // their patches are not offered again
	Refused []string  // further patch ids not to offer, such as those that a person reverted

	Agent        config.Agent
	Rounds       int           // how often the agent may run
	AgentTimeout time.Duration // for each round
	Env          environ.Env   // GitHub credentials are taken out
	Progress     func(step string)
}

// Attempt is what an earlier fix of the same failure tried.
type Attempt struct {
	PatchID string
	Patch   string // the file
	Result  string // what came of it, in a sentence
}

// Outcome is how a fix ended.
type Outcome string

// The outcomes of a fix.
const (
	Fixed        Outcome = "fixed"        // proved, and the guard has no doubt
	NeedsReview  Outcome = "needs_review" // a person must read the patch first
	Rejected     Outcome = "rejected"     // the patch cheats
	Unfixed      Outcome = "unfixed"
	NothingToFix Outcome = "nothing_to_fix"
)

// Result is the end of a fix. It describes the last round that made a new patch.
type Result struct {
	Outcome Outcome  `json:"outcome"`
	Reasons []string `json:"reasons"`
	RunID   string   `json:"run_id,omitempty"`   // the ordinary run that it started from
	Patch   string   `json:"patch"`              // a file for `git apply`; empty when there is none
	PatchID string   `json:"patch_id,omitempty"` // the same for the same change on any base
	Files   []string `json:"files,omitempty"`
	Base    string   `json:"base,omitempty"` // the tree that the patch applies to
	Tree    string   `json:"tree,omitempty"` // the patched tree, in the repository's private objects; only for Fixed and NeedsReview

	Unproved bool `json:"unproved,omitempty"` // no run here shows the failure going away; never with Fixed
	Flaky    bool `json:"flaky,omitempty"`    // the unchanged tree failed and passed
	Unknown  bool `json:"unknown,omitempty"`  // the checks could not judge the tree
	Applied  bool `json:"applied,omitempty"`

	Agent   string      `json:"agent,omitempty"`
	Sandbox string      `json:"sandbox,omitempty"`
	Before  *Proof      `json:"before,omitempty"` // the checks on the unchanged tree
	Rounds  []Round     `json:"rounds,omitempty"` // one for each run of the agent
	Usage   agent.Usage `json:"usage,omitzero"`
	Millis  int64       `json:"duration_ms"`
	Trials  []string    `json:"trials,omitempty"` // the ids of its own runs, in order
	Logs    string      `json:"logs,omitempty"`   // a folder
}

// Round is one run of the agent, and what became of its work.
type Round struct {
	Outcome     Outcome       `json:"outcome"`
	Reasons     []string      `json:"reasons"`
	Patch       string        `json:"patch,omitempty"`
	PatchID     string        `json:"patch_id,omitempty"`
	Guard       *guard.Report `json:"guard,omitempty"`
	Proof       *Proof        `json:"proof,omitempty"`
	Message     string        `json:"message,omitempty"` // the agent's last words: untrusted text
	Usage       agent.Usage   `json:"usage,omitzero"`
	AgentMillis int64         `json:"agent_ms"`

	number   int
	tree     string
	files    []string
	unproved bool
	flaky    bool
	final    bool // another round would not help
}

// Proof is one uncached, confined run of checks.
type Proof struct {
	RunID        string               `json:"run_id"`
	Verification verdict.Verification `json:"verification"`
	Summary      string               `json:"summary"`
	Checks       []Checked            `json:"checks"`

	changed []string
}

// Checked is one check of a proof.
type Checked struct {
	JobID     string               `json:"job_id"`
	Name      string               `json:"name"`
	Outcome   verdict.Outcome      `json:"outcome"`
	Reason    string               `json:"reason,omitempty"`
	Tests     *testrun.Counts      `json:"tests,omitempty"`
	Diagnosis *finding.Explanation `json:"diagnosis,omitempty"`

	job      verdict.Job // as the engine gave it, which alone is judged
	outcomes testrun.Outcomes
	workflow bool
}
