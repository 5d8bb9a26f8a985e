package actions

import "actiond/internal/core/finding"

// WatchState is the stage of a watch.
type WatchState string

// The stages of a watch.
const (
	Watching       WatchState = "watching"
	WatchCompleted WatchState = "completed"
	WatchKilled    WatchState = "killed" // cancelled
	WatchFailed    WatchState = "failed"
)

// Detection is a run that failed while it was watched.
type Detection struct {
	Number           int                `json:"number"` // counts from 1 within its watch
	RunID            int64              `json:"runId"`
	Attempt          int                `json:"attempt"`
	RunURL           string             `json:"runUrl"`
	Workflow         string             `json:"workflow"`
	Branch           string             `json:"branch"`
	SHA              string             `json:"sha"`
	Diagnosis        *finding.Diagnosis `json:"diagnosis,omitempty"`
	DiagnosisError   string             `json:"diagnosisError,omitempty"`
	Next             string             `json:"next"` // the call that an agent can make
	RepositoryWrites bool               `json:"repositoryWrites"`
}
