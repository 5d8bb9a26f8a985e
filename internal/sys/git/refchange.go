package git

import "strings"

// RefChange is one ref that a push has moved.
type RefChange struct {
	Ref string `json:"ref"`
	Old string `json:"old"` // all zeros for a new ref
	New string `json:"new"` // all zeros for a deleted one
}

// Deleted reports whether the ref is gone.
func (c RefChange) Deleted() bool { return strings.Trim(c.New, "0") == "" }

// IsTag reports whether the ref is a tag.
func (c RefChange) IsTag() bool { return strings.HasPrefix(c.Ref, "refs/tags/") }

// HasCode is false for deletions and notes, which have nothing to check.
func (c RefChange) HasCode() bool { return !c.Deleted() && !strings.HasPrefix(c.Ref, "refs/notes/") }
