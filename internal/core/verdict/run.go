package verdict

import (
	"slices"
	"strings"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/shell"
	"actiond/internal/core/testrun"
)

// Run is the verdict on one request, or how far it has come.
type Run struct {
	RunID        string       `json:"run_id"`
	Success      bool         `json:"success"`
	Verification Verification `json:"verification"`
	Summary      string       `json:"summary"`
	Commit       string       `json:"commit"`
	Tree         string       `json:"tree"`
	Duration     string       `json:"duration"`
	Running      bool         `json:"running,omitempty"`
	Jobs         []Job        `json:"jobs"`

	Repo           string    `json:"repo,omitempty"`
	Ref            string    `json:"ref,omitempty"`
	Dirty          bool      `json:"dirty,omitempty"`   // the tree holds uncommitted work
	Partial        bool      `json:"partial,omitempty"` // it ran chosen checks, not all of a profile, or on part of the tree
	Trial          string    `json:"trial,omitempty"`   // what a fix ran it for, confined and on a tree of its own
	CreatedAt      time.Time `json:"created_at,omitzero"`
	NothingApplied bool      `json:"nothing_applied,omitempty"`
	NeedsApproval  bool      `json:"needs_approval,omitempty"` // it has not ended, but nothing happens until someone approves
	ChangedFiles   []string  `json:"changed_files,omitempty"`
	EditedFiles    []string  `json:"edited_files,omitempty"` // of the working tree, while the run went on
	Notes          []string  `json:"notes,omitempty"`
	NotCovered     []Gap     `json:"not_covered,omitempty"`
	Rewrite        *Rewrite  `json:"rewrite,omitempty"`

	Introduction *Introduction `json:"introduction,omitempty"` // only for a request that asks for one

	Base *Comparison `json:"base,omitempty"` // only for a request that names one; it is never stored
}

// HasID tells the answer to a run's id, or its start, from the answer to a job's.
func (r Run) HasID(id string) bool { return strings.HasPrefix(r.RunID, strings.ToLower(id)) }

// Mendable names the checks whose failures the project's own tools may mend.
func (r Run) Mendable() (names []string) {
	for _, job := range r.Jobs {
		if job.Mendable && r.Trial == "" {
			names = append(names, job.Name)
		}
	}
	return names
}

// MendCommand returns the command that has those tools do so, or "".
func (r Run) MendCommand() string {
	command, names := "actiond fix --apply", r.Mendable()
	if len(names) == 0 {
		return ""
	}
	needsAgent := func(job Job) bool { return job.Status == StatusFailed && !job.Mendable }
	if r.Partial || slices.ContainsFunc(r.Jobs, needsAgent) {
		for _, name := range names {
			command += " " + shell.Quote(name)
		}
	}
	return command
}

// Job is a job as a part of its run.
type Job struct {
	ID         string               `json:"id"`
	Name       string               `json:"plugin"`
	Status     Status               `json:"status"`
	Outcome    Outcome              `json:"outcome,omitempty"`
	Cached     bool                 `json:"cached"`
	CachedFrom string               `json:"cached_from,omitempty"` // the run that earned the pass
	Duration   string               `json:"duration"`
	StartedAt  time.Time            `json:"started_at,omitzero"`
	Reason     string               `json:"reason,omitempty"` // why it did not pass, or what it waits for
	Tests      *testrun.Counts      `json:"tests,omitempty"`
	Units      *Units               `json:"units,omitempty"`
	Artifacts  []string             `json:"artifacts,omitempty"`
	Diagnosis  *finding.Explanation `json:"diagnosis,omitempty"` // of a running job: its failures so far
	Label      finding.Label        `json:"label,omitempty"`     // in a comparison: New, or Inherited if all its failures are
	Mendable   bool                 `json:"mendable,omitempty"`  // `actiond fix` may need no agent for it

	Remedy   *Remedy `json:"-"`
	HasTests bool    `json:"-"` // its command is meant to run some
	Evidence bool    `json:"-"` // false for reports, whose success says nothing about the code
	Blocked  bool    `json:"-"`
}

// VerdictName is what LGH calls the run's verdict. Each ref has its own, so that a pass on one cannot cover another.
func (r Run) VerdictName() string {
	return "verdict:" + strings.TrimPrefix(strings.TrimPrefix(r.Ref, "refs/heads/"), "refs/tags/")
}

// Rewrite is what a run's checks have changed in the tracked files of their workspace.
type Rewrite struct {
	Diff  string `json:"diff"`  // its start
	Apply string `json:"apply"` // the command that makes the same changes in the checkout
	// Harmless names the files if nothing has read them afterwards, so that the checks have judged the tree all the
	// same.
	Harmless []string `json:"harmless,omitempty"`
}
