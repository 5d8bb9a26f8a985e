package watch

import (
	"time"

	"actiond/internal/forge/actions"
)

// Request asks to be told of the GitHub Actions runs that fail from now on.
type Request struct {
	Repo            string   `json:"repo,omitempty"` // empty means a remote of Dir
	Dir             string   `json:"dir,omitempty"`
	Workflow        string   `json:"workflow,omitempty"` // a file, a name or an id; empty means all
	Branch          string   `json:"branch,omitempty"`   // empty means all
	IntervalSeconds int      `json:"intervalSeconds,omitempty"`
	TimeoutMinutes  int      `json:"timeoutMinutes,omitempty"`
	Once            *bool    `json:"once,omitempty"` // end at the first detection; the default
	Env             []string `json:"env,omitempty"`  // the caller's; empty means the daemon's
}

// Wait waits until a watch has ended, or has more than After detections.
type Wait struct {
	After          int      `json:"after,omitempty"`          // these are left out of the answer
	TimeoutSeconds int      `json:"timeoutSeconds,omitempty"` // 0 waits as long as it takes
	Env            []string `json:"env,omitempty"`            // the caller's, for a daemon that has restarted
}

// View is how far a watch has come.
type View struct {
	Markdown         string              `json:"markdown"`
	JobID            string              `json:"jobId"`
	Repo             string              `json:"repo"`
	Workflow         string              `json:"workflow,omitempty"`
	Branch           string              `json:"branch,omitempty"`
	IntervalSeconds  int                 `json:"intervalSeconds"`
	TimeoutMinutes   int                 `json:"timeoutMinutes"`
	Once             bool                `json:"once"`
	Watching         bool                `json:"watching"`
	State            actions.WatchState  `json:"state"`
	Status           string              `json:"status"`           // one line on the last poll
	Outage           *actions.Outage     `json:"outage,omitempty"` // while it watches, and its polls fail
	Polls            int                 `json:"polls"`
	Detected         int                 `json:"detected"`
	Detections       []actions.Detection `json:"detections,omitempty"` // some of them, oldest first; none in a list of watches
	CreatedAt        time.Time           `json:"createdAt"`
	Deadline         time.Time           `json:"deadline"`
	RepositoryWrites bool                `json:"repositoryWrites"`
}
