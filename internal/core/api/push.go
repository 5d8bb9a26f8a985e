package api

import "strings"

// The types of event, which are also the triggers of their runs.
const (
	EventPush = "git.push"
	EventTag  = "git.tag"
	// EventRepoAdded gets only echo.
	EventRepoAdded = "repo.added"
)

// Change is one ref that a push has moved.
type Change struct {
	Ref string `json:"ref"`
	Old string `json:"old"` // all zeros for a new ref
	New string `json:"new"` // all zeros for a deleted one
}

// Deleted reports whether the ref is gone.
func (c Change) Deleted() bool { return strings.Trim(c.New, "0") == "" }

// IsTag reports whether the ref is a tag.
func (c Change) IsTag() bool { return strings.HasPrefix(c.Ref, "refs/tags/") }

// HasCode is false for deletions and notes, which have nothing to check.
func (c Change) HasCode() bool { return !c.Deleted() && !strings.HasPrefix(c.Ref, "refs/notes/") }

// PushRequest tells of refs that have arrived in a repository.
type PushRequest struct {
	Dir     string   `json:"dir"`
	Changes []Change `json:"changes"`
	Env     []string `json:"env,omitempty"` // the caller's; empty means the daemon's
}

// LGHPing says whether LGH answers.
type LGHPing struct {
	Status string `json:"status"` // "online" or "offline"
	Error  string `json:"error,omitempty"`
}
