package api

import (
	"time"

	"actiond/internal/run/fleet"
)

// Headers by which a command tells the daemon which binary it is.
const (
	HeaderVersion = "Actiond-Version"
	HeaderBuilt   = "Actiond-Built"   // the binary's modification time, in Unix nanoseconds; replies have it too
	HeaderProgram = "Actiond-Program" // its path, query-escaped
	// HeaderDatabase is a digest of the database URL that the command has, if any.
	HeaderDatabase = "Actiond-Database"
	// HeaderWorld describes what the command sees and may do, and HeaderSeen is set if it may look into the daemon's process.
	HeaderWorld = "Actiond-World"
	HeaderSeen  = "Actiond-Seen"
	// HeaderRestart is set on a refusal by a daemon that is making way for the
	// caller's binary. It is "self" when the daemon starts that binary itself.
	HeaderRestart = "Actiond-Restart"
)

// Service is what `actiond start` asks of the daemon. All the service's
// settings come from here, never from the daemon's own environment.
type Service struct {
	Dir      string   `json:"dir"`
	Env      []string `json:"env,omitempty"`
	RepoRoot string   `json:"repo_root,omitempty"` // holds repositories that LGH's mappings lack
	WebDir   string   `json:"web_dir,omitempty"`   // is served at /
}

// DaemonStatus describes a running daemon.
type DaemonStatus struct {
	PID          int                  `json:"pid"`
	Version      string               `json:"version"`
	Service      bool                 `json:"service"`
	StartedAt    time.Time            `json:"started_at"`
	LiveRuns     int                  `json:"live_runs"`
	Learning     int                  `json:"learning,omitempty"` // workspaces in which tests run again in idle time
	ConfigPath   string               `json:"config_path,omitempty"`
	URL          string               `json:"url,omitempty"` // of the TCP listener
	WebDir       string               `json:"web_dir,omitempty"`
	LGHConnected bool                 `json:"lgh_connected"`
	Postgres     bool                 `json:"postgres,omitempty"`
	Workers      []fleet.WorkerStatus `json:"workers,omitempty"`
}

// Token is the secret that the TCP listener asks for.
type Token struct {
	Token string `json:"token"`
}

// Health is the answer to anyone who asks whether the service is up.
type Health struct {
	Status  string    `json:"status"`
	Service string    `json:"service"`
	Time    time.Time `json:"time"`
}

// DefaultCleanupDays is the age at which a cleanup deletes, unless told otherwise.
const DefaultCleanupDays = 7

// Cleanup says what a cleanup has deleted.
type Cleanup struct {
	Status            string `json:"status"`
	DeletedJobs       int    `json:"deleted_jobs"`
	DeletedDirs       int    `json:"deleted_dirs"`
	DeletedWorkspaces int    `json:"deleted_workspaces"`
	RetentionDays     int    `json:"retention_days"`
	Message           string `json:"message"`
}

// Cleared says what clearing the history has deleted.
type Cleared struct {
	Status      string `json:"status"`
	JobsDeleted int    `json:"jobs_deleted"`
	DirsDeleted int    `json:"dirs_deleted"`
	Message     string `json:"message"`
}
