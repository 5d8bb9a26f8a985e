package api

import (
	"cmp"
	"strings"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/history"
)

// Success is the status of a reply that did what was asked.
const Success = "success"

// Action is a job in the shape that ActionD's clients read.
type Action struct {
	ID            string               `json:"id"`
	RunID         string               `json:"run_id"`
	EventID       string               `json:"event_id"`
	EventType     string               `json:"event_type"`
	Repo          string               `json:"repo"`
	NameAgain     string               `json:"action"`
	Name          string               `json:"plugin_name"`
	PluginVersion string               `json:"plugin_version,omitempty"`
	Profile       string               `json:"profile,omitempty"`
	Intent        string               `json:"intent,omitempty"` // the id after "task:" or "goal:" in the commit's subject
	Status        verdict.Status       `json:"status"`
	Outcome       verdict.Outcome      `json:"outcome,omitempty"`
	Cached        bool                 `json:"cached"`
	Worker        string               `json:"worker,omitempty"` // where it ran, if not on the daemon's machine
	CachedFrom    string               `json:"cached_from,omitempty"`
	Progress      string               `json:"progress,omitempty"`
	Branch        string               `json:"branch,omitempty"`
	Tag           string               `json:"tag,omitempty"`
	Commit        Commit               `json:"commit"`
	CommitSHA     string               `json:"commit_sha,omitempty"`
	CommitMessage string               `json:"commit_message,omitempty"`
	CommitAuthor  string               `json:"commit_author,omitempty"`
	Tree          string               `json:"tree,omitempty"`
	Dirty         bool                 `json:"dirty,omitempty"`
	CreatedAt     time.Time            `json:"created_at"`
	StartedAt     time.Time            `json:"started_at,omitzero"`
	EndedAt       time.Time            `json:"ended_at,omitzero"`
	CompletedAt   time.Time            `json:"completed_at"` // the zero time until it ends
	DurationMS    int64                `json:"duration_ms"`
	ExitCode      *int                 `json:"exit_code,omitempty"`
	Error         string               `json:"error,omitempty"`
	ErrorSummary  string               `json:"error_summary,omitempty"`
	Artifacts     []string             `json:"artifacts,omitempty"`
	ArtifactDir   string               `json:"artifact_dir,omitempty"`
	RawLogPath    string               `json:"raw_log_path,omitempty"`
	TriggerReason string               `json:"trigger_reason,omitempty"`
	Trial         string               `json:"trial,omitempty"` // what a fix ran it for, on a tree of its own
	RetryCount    int                  `json:"retry_count,omitempty"`
	RetryOf       string               `json:"retry_of,omitempty"`
	OriginalRun   string               `json:"original_run,omitempty"` // the first job of a line of retries
	Needs         []string             `json:"needs,omitempty"`
	Tests         *testrun.Counts      `json:"tests,omitempty"`
	Result        *ActionResult        `json:"result,omitempty"`
	Diagnosis     *finding.Explanation `json:"diagnosis,omitempty"`
}

// Brief returns what anyone on this machine may know of the job.
func (j Action) Brief() ActionBrief {
	progress, _, _ := strings.Cut(j.Progress, "\n")
	if j.Outcome == verdict.Error {
		// The reason may name private paths.
		progress = "could not run; `actiond show " + phrase.ShortID(j.ID) + "` says why"
	}
	return ActionBrief{ID: j.ID, NameAgain: j.Name, Name: j.Name, Status: j.Status, Progress: progress}
}

// Commit describes the commit that a job stands on.
type Commit struct {
	Hash    string `json:"hash,omitempty"`
	Message string `json:"message,omitempty"`
	Author  string `json:"author,omitempty"`
}

// ActionResult is what an ended job reported.
type ActionResult struct {
	Status     string            `json:"status"` // success, failed, skipped, error or cancelled
	Summary    string            `json:"summary"`
	Decision   string            `json:"decision,omitempty"`
	FailedStep string            `json:"failed_step,omitempty"`
	Hints      []string          `json:"hints,omitempty"`
	Artifacts  []string          `json:"artifacts,omitempty"`
	Signals    map[string]any    `json:"signals,omitempty"`
	Details    map[string]string `json:"details,omitempty"`
	Metrics    struct {
		DurationMS int64 `json:"duration_ms"`
	} `json:"metrics"`
	ApprovedBy string    `json:"approved_by,omitempty"`
	ApprovedAt time.Time `json:"approved_at,omitzero"`
}

// ActionBrief is as much of a job as a caller without the token may see.
type ActionBrief struct {
	ID        string         `json:"id"`
	NameAgain string         `json:"action"`
	Name      string         `json:"plugin_name"`
	Status    verdict.Status `json:"status"`
	Progress  string         `json:"progress,omitempty"`
}

// ActionReply answers a request to cancel, retry or approve a job.
type ActionReply struct {
	Status      string `json:"status"` // "success" or "error"
	Message     string `json:"message"`
	JobID       string `json:"job_id,omitempty"`
	RunID       string `json:"run_id,omitempty"` // of an approved job
	RetriedFrom string `json:"retried_from,omitempty"`
}

// LogFrame is one line of a streamed log or, with Done, the job's end.
type LogFrame struct {
	JobID     string          `json:"job_id"`
	Timestamp time.Time       `json:"timestamp"` // when it was sent
	Line      string          `json:"line"`
	Progress  string          `json:"progress,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Done      bool            `json:"done,omitempty"`
	Status    verdict.Status  `json:"status,omitempty"`
	Outcome   verdict.Outcome `json:"outcome,omitempty"`
}

// ActionOf returns a job in ActionD's shape.
func ActionOf(job history.Entry) Action {
	run, commit := job.Run, job.Run.Commit
	action := Action{
		ID: job.ID, Name: job.Name, NameAgain: job.Name, PluginVersion: job.Version, Needs: job.Needs,
		RunID: run.ID, EventID: run.EventID, EventType: "git." + run.On, TriggerReason: run.Trigger,
		Repo: run.RepoName, Tree: run.Tree, Dirty: run.Snapshot().Dirty(), Profile: run.Profile,
		Commit: Commit{Hash: commit.ID, Message: commit.Subject, Author: commit.Author}, Intent: run.Intent(),
		CommitSHA: commit.ID, CommitMessage: commit.Subject, CommitAuthor: commit.Author,
		Status: job.Status(), Outcome: job.Outcome, Progress: job.Why(), Result: resultOf(job), ExitCode: job.ExitCode,
		Cached: job.Cached(), CachedFrom: job.SourceRun, Worker: job.Worker, Tests: job.Tests, Diagnosis: job.Diagnosis,
		CreatedAt: job.CreatedAt, StartedAt: job.StartedAt, EndedAt: job.EndedAt, CompletedAt: job.EndedAt,
		DurationMS: job.Duration().Milliseconds(), Artifacts: job.Artifacts, RawLogPath: job.LogPath(),
		RetryCount: job.Retries, RetryOf: job.RetryOf, OriginalRun: job.Original, Trial: run.Trial,
	}
	if run.EventID != "" {
		action.Repo += ".git" // as LGH names it
	}
	if branch, ok := strings.CutPrefix(run.Ref, "refs/heads/"); ok {
		action.Branch = branch
	} else if tag, ok := strings.CutPrefix(run.Ref, "refs/tags/"); ok {
		action.Tag = tag
	}
	if action.Status == verdict.StatusFailed {
		action.Error, action.ErrorSummary = job.Reason, job.Cause()
	}
	if len(job.Artifacts) > 0 {
		action.ArtifactDir = job.ArtifactDir()
	}
	return action
}

// ActionsOf returns jobs as a list has them: without their diagnoses.
func ActionsOf(jobs []history.Entry) []Action {
	actions := make([]Action, len(jobs))
	for i, job := range jobs {
		actions[i] = ActionOf(job)
		actions[i].Diagnosis = nil
	}
	return actions
}

// resultOf is what a job reported, or nil before it has ended.
func resultOf(job history.Entry) *ActionResult {
	if job.Unfinished() {
		return nil
	}
	result := &ActionResult{
		Status: string(job.Outcome), Summary: cmp.Or(job.Summary, job.Reason, string(job.Outcome)), Hints: job.Hints,
		Decision: job.Decision, FailedStep: job.FailedStep, Artifacts: job.Artifacts, Signals: job.Signals,
		Details: job.Details,
	}
	result.Metrics.DurationMS = job.Duration().Milliseconds()
	if job.Outcome == verdict.Passed {
		result.Status = Success
	}
	if job.Approval != nil {
		result.ApprovedBy, result.ApprovedAt = job.Approval.By, job.Approval.At
	}
	return result
}
