package api

import "actiond/internal/sys/git"

// PushRequest tells of refs that have arrived in a repository.
type PushRequest struct {
	Dir     string          `json:"dir"`
	Changes []git.RefChange `json:"changes"`
	Env     []string        `json:"env,omitempty"` // the caller's; empty means the daemon's
}

// LGHPing says whether LGH answers.
type LGHPing struct {
	Status string `json:"status"` // "online" or "offline"
	Error  string `json:"error,omitempty"`
}
