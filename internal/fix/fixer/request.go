// Package fixer mends a failure with the project's own tools, has an agent fix what remains, and proves the patch.
// Its checks run in the engine, as trials. It writes to a user's repository only to apply a patch.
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
	// Checked is an ordinary run of the user's own tree. The project's tools may then run as its checks did.
	Checked *verdict.Run
	// Fork is the commit at which the branch left its base, if the repository itself may not tell.
	Fork string
	// Head is the branch's own commit, where Snapshot is its merge into the base. See Result.HeadTree.
	Head string

	Earlier []Attempt // their patches are not offered again
	Refused []string  // further patch ids not to offer, such as those that a person reverted

	Agent        config.Agent
	NoAgent      bool          // only the project's tools are tried
	Rounds       int           // how often the agent may run, a second opinion included
	AgentTimeout time.Duration // for each round
	Env          environ.Env   // GitHub credentials are taken out
	Progress     func(step string)

	record *recorder // only for a working tree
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

// Evidence says what speaks for a patch.
type Evidence string

// The kinds of evidence.
const (
	Mechanical    Evidence = "mechanical" // the project's own tools made it
	SecondOpinion Evidence = "second_opinion"
	TestsAlone    Evidence = "tests"
)

// Words describes the evidence to a person.
func (e Evidence) Words() string {
	return map[Evidence]string{
		Mechanical: "mechanical: the project's own tools made the patch", TestsAlone: "tests alone",
		SecondOpinion: "tests and a second opinion",
	}[e]
}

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

	// HeadTree is the tree of Request.Head with the patch, if what failed passes there too.
	HeadTree string `json:"-"`

	Evidence Evidence `json:"evidence,omitempty"` // only for Fixed and NeedsReview
	Mended   []string `json:"mended,omitempty"`   // the checks whose own tools have changed files
	Answer   Answer   `json:"answer,omitempty"`

	Unproved bool `json:"unproved,omitempty"` // no run here shows the failure going away; never with Fixed
	Flaky    bool `json:"flaky,omitempty"`    // the unchanged tree failed and passed
	Unknown  bool `json:"unknown,omitempty"`  // the checks could not judge the tree
	Applied  bool `json:"applied,omitempty"`

	Agent   string      `json:"agent,omitempty"`
	Sandbox string      `json:"sandbox,omitempty"`
	Before  *Proof      `json:"before,omitempty"` // the checks on the unchanged tree
	Proof   *Proof      `json:"proof,omitempty"`  // and with the patch
	Rounds  []Round     `json:"rounds,omitempty"` // one for each try of the agent
	Opinion *Opinion    `json:"second_opinion,omitempty"`
	Usage   agent.Usage `json:"usage,omitzero"`
	Millis  int64       `json:"duration_ms"`
	Trials  []string    `json:"trials,omitempty"` // the ids of its own runs, in order
	Logs    string      `json:"logs,omitempty"`   // a folder

	guard *guard.Report // on Patch
}

// Offer says what the patch is good for, as the start of a sentence. It is empty if nobody should apply it.
func (r Result) Offer() string {
	switch {
	case r.Applied || r.Patch == "":
		return ""
	case r.Outcome == Fixed:
		return "To take the patch"
	case r.Outcome == NeedsReview:
		return "Read the patch, and if it is right"
	case r.Outcome == Unfixed && len(r.Mended) > 0 && len(r.Rounds) == 0:
		return "To take what is mended so far"
	}
	return ""
}

// AgentRuns counts the tries and the second opinion.
func (r Result) AgentRuns() int {
	if r.Opinion != nil {
		return len(r.Rounds) + 1
	}
	return len(r.Rounds)
}

// Session is what one run of the agent has said and spent.
type Session struct {
	Message     string      `json:"message,omitempty"` // its last words: untrusted text
	Usage       agent.Usage `json:"usage,omitzero"`
	AgentMillis int64       `json:"agent_ms"`

	answer  Answer
	why     string // the reason for its answer
	trouble string // how the agent itself has failed, as the end of a sentence
}

// Round is one run of the agent, and what became of its work.
type Round struct {
	Outcome Outcome       `json:"outcome"`
	Reasons []string      `json:"reasons"`
	Patch   string        `json:"patch,omitempty"`
	PatchID string        `json:"patch_id,omitempty"`
	Guard   *guard.Report `json:"guard,omitempty"`
	Proof   *Proof        `json:"proof,omitempty"`
	Session

	number   int
	tree     string
	files    []string
	unproved bool
	flaky    bool
	evidence Evidence
	objected bool // it passes all but the tests of the second opinion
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
