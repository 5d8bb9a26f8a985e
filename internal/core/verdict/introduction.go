package verdict

import (
	"slices"

	"actiond/internal/core/phrase"
)

// Introduction is what the first run in a repository tells whoever asked for it.
type Introduction struct {
	Checks     []Found `json:"checks"`
	Setups     []Found `json:"setups,omitempty"`     // in the order they run
	Configured bool    `json:"configured,omitempty"` // the tree has an .actiond.yml
}

// Found is a check or a set-up of a run.
type Found struct {
	Name string `json:"name"`
	From string `json:"from,omitempty"` // FILE:LINE, "built-in" or "plugin"
	Runs string `json:"runs"`
}

// Step is a command to suggest, and what it is for.
type Step struct{ Command, Purpose string }

// WaitingForSetup is the reason of a job whose set-up has begun.
func WaitingForSetup(name string) string { return "running " + name }

// SetupsBegun returns the set-ups of the introduction that jobs have last waited for.
func (r Run) SetupsBegun() (begun []Found) {
	if r.Introduction == nil {
		return nil
	}
	for _, setup := range r.Introduction.Setups {
		if slices.ContainsFunc(r.Jobs, func(job Job) bool { return job.Reason == WaitingForSetup(setup.Name) }) {
			begun = append(begun, setup)
		}
	}
	return begun
}

// NextSteps says what a newcomer can do after the verdict on a run with an introduction.
func (r Run) NextSteps() (steps []Step) {
	if r.Introduction == nil || r.Running || r.NeedsApproval { // whose summary has the command
		return nil
	}
	switch {
	case r.NothingApplied && r.Introduction.Configured:
		return []Step{{"actiond init --dry-run", "show what is detected; your own checks go in .actiond.yml"}}
	case r.NothingApplied:
		return []Step{{"actiond init", "write an .actiond.yml, in which to name your checks"}}
	case r.Verification == Pass:
		steps = []Step{
			{"actiond hook install", "check each push before it leaves"},
			{"actiond hook install --agent claude", "check a coding agent's work before it stops"},
		}
	case r.Verification == Fail:
		steps = []Step{{"actiond check --failed", "after an edit, run only what failed"}, r.fixStep()}
	default:
		steps = r.stepsToAVerdict()
	}
	if !r.Introduction.Configured {
		steps = append(steps, Step{"actiond init", "write an .actiond.yml, to change the checks"})
	}
	return steps
}

func (r Run) fixStep() Step {
	if command := r.MendCommand(); command != "" {
		return Step{command, "have the project's own tools mend what they can"}
	}
	return Step{"actiond fix", "have a coding agent make a patch, and prove it"}
}

func (r Run) stepsToAVerdict() (steps []Step) {
	hasLog := func(job Job) bool {
		return job.Outcome == Error && job.Diagnosis != nil && job.Diagnosis.LogExcerpt != ""
	}
	if i := slices.IndexFunc(r.Jobs, hasLog); i >= 0 {
		steps = append(steps, Step{"actiond log " + phrase.ShortID(r.Jobs[i].ID), "read what went wrong"})
	}
	return append(steps, Step{"actiond check", "try again, once the cause above is gone"})
}
