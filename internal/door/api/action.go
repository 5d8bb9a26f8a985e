package api

import (
	"time"

	"actiond/internal/core/verdict"
)

// JobBrief is as much of a job as a caller without the token may see.
type JobBrief struct {
	ID         string         `json:"id"`
	Action     string         `json:"action"`
	PluginName string         `json:"plugin_name"`
	Status     verdict.Status `json:"status"`
	Progress   string         `json:"progress,omitempty"`
}

// JobReply answers a request to cancel or retry a job.
type JobReply struct {
	Status      string `json:"status"` // "success" or "error"
	Message     string `json:"message"`
	JobID       string `json:"job_id,omitempty"`
	RetriedFrom string `json:"retried_from,omitempty"`
}

// JobAnalysis is a job's diagnosis in the shape that ActionD's clients read.
type JobAnalysis struct {
	JobID        string         `json:"job_id"`
	Plugin       string         `json:"plugin"`
	Repo         string         `json:"repo"`
	Status       verdict.Status `json:"status"`
	DurationMS   int64          `json:"duration_ms"`
	ErrorSummary string         `json:"error_summary"`
	Analysis     *Analysis      `json:"analysis"` // nil unless the job failed
	RelatedFiles []string       `json:"related_files"`
}

// Analysis is the likeliest cause of a failure.
type Analysis struct {
	Category         string   `json:"category"`
	Type             string   `json:"type"`
	Summary          string   `json:"summary"`
	Cause            string   `json:"cause"`
	Hints            []string `json:"hints"`
	RelatedFile      string   `json:"related_file,omitempty"`
	Severity         string   `json:"severity"` // "warning" when a retry may pass, else "critical"
	Confidence       float64  `json:"confidence"`
	EvidenceLines    []string `json:"evidence_lines"`
	AlternativeTypes []string `json:"alternative_types,omitempty"`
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
