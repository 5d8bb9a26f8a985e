package api

import "time"

// Headers by which a command tells the daemon which binary it is.
const (
	HeaderVersion = "Actiond-Version"
	HeaderBuilt   = "Actiond-Built"   // the binary's modification time, in Unix nanoseconds
	HeaderProgram = "Actiond-Program" // its path, query-escaped
	// HeaderRestart is set on a refusal by a daemon that is making way for the
	// caller's binary. It is "self" when the daemon starts that binary itself.
	HeaderRestart = "Actiond-Restart"
)

// Service is what `actiond start` asks of the daemon.
type Service struct {
	Dir string   `json:"dir"`
	Env []string `json:"env,omitempty"`
}

// DaemonStatus describes a running daemon.
type DaemonStatus struct {
	PID       int       `json:"pid"`
	Version   string    `json:"version"`
	Service   bool      `json:"service"`
	StartedAt time.Time `json:"started_at"`
	LiveRuns  int       `json:"live_runs"`
}
