package verdict

import (
	"fmt"
	"time"

	"actiond/internal/core/phrase"
)

// Units counts the parts of a job that run apart from one another, such as Go's packages.
type Units struct {
	Noun   string `json:"noun"`
	Ran    int    `json:"ran"`
	Reused int    `json:"reused"`
	Left   int    `json:"left_out,omitempty"` // by a run of only the failed or the affected ones
	Shares int    `json:"shares,omitempty"`   // into which those that ran were divided, if several slots took part

	Saved time.Duration `json:"saved_ns,omitempty"` // what the reused ones took when they last ran
}

func (u Units) String() string {
	text := fmt.Sprintf("%s ran, %d reused", phrase.Count(u.Ran, u.Noun), u.Reused)
	if u.Shares > 0 {
		text = fmt.Sprintf("%s ran in %d shares, %d reused", phrase.Count(u.Ran, u.Noun), u.Shares, u.Reused)
	}
	if u.Left > 0 {
		text += fmt.Sprintf(", %d left out", u.Left)
	}
	return text
}

// UnitReason says why a unit ran.
type UnitReason struct {
	Unit string `json:"unit"`
	Why  string `json:"why"`
	// Worker is the one that ran it, if that is not its job's.
	Worker string `json:"worker,omitempty"`
}

// Name is the unit's, with its worker's if it has one.
func (r UnitReason) Name() string {
	if r.Worker != "" {
		return r.Unit + " (on " + r.Worker + ")"
	}
	return r.Unit
}

// Reasons says why the jobs of a run ran, or did not need to.
type Reasons struct {
	RunID string      `json:"run_id"`
	Jobs  []JobReason `json:"jobs"`
}

// JobReason says why one job ran, or did not need to.
type JobReason struct {
	Name   string       `json:"name"`
	Ran    bool         `json:"ran"`
	Why    string       `json:"why"`
	Unseen string       `json:"unseen,omitempty"` // why its pass holds only for its own tree
	Counts *Units       `json:"counts,omitempty"`
	Units  []UnitReason `json:"units,omitempty"`
	Reused []string     `json:"reused,omitempty"` // the units whose passes held
}
