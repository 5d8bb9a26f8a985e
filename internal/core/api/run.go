// Package api holds the types that the daemon and all its doors exchange.
package api

import (
	"fmt"
	"strings"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
)

// What started a run.
const (
	TriggerManual = "manual"
	TriggerHook   = "pre-push"
	TriggerRetry  = "retry"
)

// CheckRequest asks for a verdict.
type CheckRequest struct {
	Dir     string   `json:"dir"`               // any folder of the repository
	Rev     string   `json:"rev,omitempty"`     // empty means the working tree
	Ref     string   `json:"ref,omitempty"`     // the ref that Rev is pushed to
	Names   []string `json:"names,omitempty"`   // empty means all that apply
	Profile string   `json:"profile,omitempty"` // empty means the default
	Force   bool     `json:"force,omitempty"`
	Trigger string   `json:"trigger,omitempty"` // empty means TriggerManual
	Env     []string `json:"env,omitempty"`     // the caller's; empty means the daemon's

	// Workflow names a GitHub Actions file, one job of which runs in place of the checks.
	Workflow string            `json:"workflow,omitempty"`
	Job      string            `json:"job,omitempty"`    // empty means its only one
	Matrix   map[string]string `json:"matrix,omitempty"` // values that the matrix entry must have
}

// Caller is a client that acts on an existing run.
type Caller struct {
	Env []string `json:"env,omitempty"`
}

// Run is the verdict on one request, or how far it has come.
type Run struct {
	RunID        string               `json:"run_id"`
	Success      bool                 `json:"success"`
	Verification verdict.Verification `json:"verification"`
	Summary      string               `json:"summary"`
	Commit       string               `json:"commit"`
	Tree         string               `json:"tree"`
	Duration     string               `json:"duration"`
	Running      bool                 `json:"running,omitempty"`
	Jobs         []RunJob             `json:"jobs"`

	Repo           string    `json:"repo,omitempty"`
	Ref            string    `json:"ref,omitempty"`
	Dirty          bool      `json:"dirty,omitempty"`   // the tree holds uncommitted work
	Partial        bool      `json:"partial,omitempty"` // it ran chosen checks, not all of a profile, or on part of the tree
	CreatedAt      time.Time `json:"created_at,omitzero"`
	NothingApplied bool      `json:"nothing_applied,omitempty"`
	NeedsApproval  bool      `json:"needs_approval,omitempty"` // it has not ended, but nothing happens until someone approves
	ChangedFiles   []string  `json:"changed_files,omitempty"`
	EditedFiles    []string  `json:"edited_files,omitempty"` // of the working tree, while the run went on
	Notes          []string  `json:"notes,omitempty"`
}

// HasID tells the answer to a run's id, or its start, from the answer to a job's.
func (r Run) HasID(id string) bool { return strings.HasPrefix(r.RunID, strings.ToLower(id)) }

// RunJob is a job as a part of its run.
type RunJob struct {
	ID         string          `json:"id"`
	Plugin     string          `json:"plugin"`
	Status     verdict.Status  `json:"status"`
	Outcome    verdict.Outcome `json:"outcome,omitempty"`
	Cached     bool            `json:"cached"`
	CachedFrom string          `json:"cached_from,omitempty"` // the run that earned the pass
	Duration   string          `json:"duration"`
	StartedAt  time.Time       `json:"started_at,omitzero"`
	Reason     string          `json:"reason,omitempty"` // why it did not pass, or what it waits for
	Tests      *verdict.Tests  `json:"tests,omitempty"`
	Artifacts  []string        `json:"artifacts,omitempty"`
	Diagnosis  *finding.Job    `json:"diagnosis,omitempty"`
}

// Frame is one line of a followed run: its state, or why following ended.
type Frame struct {
	Run   *Run   `json:"run,omitempty"`
	Error string `json:"error,omitempty"`
}

// FormatDuration writes a duration as "850ms", "2.3s", "4m05s" or "26h10m".
func FormatDuration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d >= time.Hour:
		return fmt.Sprintf("%dh%02dm", int(d.Hours()), int(d.Minutes())%60)
	}
	return fmt.Sprintf("%dm%02ds", int(d.Minutes()), int(d.Seconds())%60)
}

// ShortID is enough of an id for any command to accept.
func ShortID(id string) string { return id[:min(len(id), 8)] }
