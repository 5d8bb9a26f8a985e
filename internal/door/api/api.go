// Package api holds what the API sends and takes. Many of its shapes are ActionD's, and are made only here.
package api

import (
	"net/http"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/sys/git"
)

// Frame is one line of a followed run: its state, or why following ended.
type Frame struct {
	Run   *verdict.Run `json:"run,omitempty"`
	Error string       `json:"error,omitempty"`
}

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

// StatusOf returns the HTTP status for a kind of error.
func StatusOf(kind fault.Kind) int {
	switch kind {
	case fault.Usage:
		return http.StatusBadRequest
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Conflict:
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}

// KindOf is the inverse of StatusOf.
func KindOf(status int) fault.Kind {
	for _, kind := range []fault.Kind{fault.Usage, fault.NotFound, fault.Conflict} {
		if StatusOf(kind) == status {
			return kind
		}
	}
	return fault.Internal
}
