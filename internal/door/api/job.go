package api

import (
	"strings"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
)

// Job is a job by itself, in the shape that ActionD's clients read.
type Job struct {
	ID            string               `json:"id"`
	RunID         string               `json:"run_id"`
	EventID       string               `json:"event_id"`
	EventType     string               `json:"event_type"`
	Repo          string               `json:"repo"`
	Action        string               `json:"action"`
	PluginName    string               `json:"plugin_name"`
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
	RetryCount    int                  `json:"retry_count,omitempty"`
	RetryOf       string               `json:"retry_of,omitempty"`
	OriginalRun   string               `json:"original_run,omitempty"` // the first job of a line of retries
	Needs         []string             `json:"needs,omitempty"`
	Tests         *testrun.Counts      `json:"tests,omitempty"`
	Result        *JobResult           `json:"result,omitempty"`
	Diagnosis     *finding.Explanation `json:"diagnosis,omitempty"`
}

// Brief returns what anyone on this machine may know of the job.
func (j Job) Brief() JobBrief {
	progress, _, _ := strings.Cut(j.Progress, "\n")
	if j.Outcome == verdict.Error {
		// The reason may name private paths.
		progress = "could not run; `actiond show " + phrase.ShortID(j.ID) + "` says why"
	}
	return JobBrief{ID: j.ID, Action: j.Action, PluginName: j.PluginName, Status: j.Status, Progress: progress}
}

// Commit describes the commit that a job stands on.
type Commit struct {
	Hash    string `json:"hash,omitempty"`
	Message string `json:"message,omitempty"`
	Author  string `json:"author,omitempty"`
}
