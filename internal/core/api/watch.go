package api

import (
	"time"

	"actiond/internal/core/finding"
)

// WatchRequest asks to be told of the GitHub Actions runs that fail from now on.
type WatchRequest struct {
	Repo            string   `json:"repo,omitempty"` // empty means a remote of Dir
	Dir             string   `json:"dir,omitempty"`
	Workflow        string   `json:"workflow,omitempty"` // a file, a name or an id; empty means all
	Branch          string   `json:"branch,omitempty"`   // empty means all
	IntervalSeconds int      `json:"intervalSeconds,omitempty"`
	TimeoutMinutes  int      `json:"timeoutMinutes,omitempty"`
	Once            *bool    `json:"once,omitempty"` // end at the first detection; the default
	Env             []string `json:"env,omitempty"`  // the caller's; empty means the daemon's
}

// WatchWait waits until a watch has ended, or has more than After detections.
type WatchWait struct {
	After          int      `json:"after,omitempty"`          // these are left out of the answer
	TimeoutSeconds int      `json:"timeoutSeconds,omitempty"` // 0 waits as long as it takes
	Env            []string `json:"env,omitempty"`            // the caller's, for a daemon that has restarted
}

// WatchState is the stage of a watch.
type WatchState string

// The stages of a watch.
const (
	Watching       WatchState = "watching"
	WatchCompleted WatchState = "completed"
	WatchKilled    WatchState = "killed" // cancelled
	WatchFailed    WatchState = "failed"
)

// Watch is how far a watch has come.
type Watch struct {
	Markdown         string      `json:"markdown"`
	JobID            string      `json:"jobId"`
	Repo             string      `json:"repo"`
	Workflow         string      `json:"workflow,omitempty"`
	Branch           string      `json:"branch,omitempty"`
	IntervalSeconds  int         `json:"intervalSeconds"`
	TimeoutMinutes   int         `json:"timeoutMinutes"`
	Once             bool        `json:"once"`
	Watching         bool        `json:"watching"`
	State            WatchState  `json:"state"`
	Status           string      `json:"status"` // one line on the last poll
	Polls            int         `json:"polls"`
	Detected         int         `json:"detected"`
	Detections       []Detection `json:"detections,omitempty"` // some of them, oldest first; none in a list of watches
	CreatedAt        time.Time   `json:"createdAt"`
	Deadline         time.Time   `json:"deadline"`
	RepositoryWrites bool        `json:"repositoryWrites"`
}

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
