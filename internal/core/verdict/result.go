package verdict

import (
	"context"
	"fmt"

	"actiond/internal/core/testrun"
)

// Result is how a job ended.
type Result struct {
	Outcome   Outcome         `json:"outcome,omitempty"`
	Reason    string          `json:"reason,omitempty"` // for every outcome but a pass
	ExitCode  *int            `json:"exitCode,omitempty"`
	Blocked   bool            `json:"blocked,omitempty"`   // it was skipped because a need did not pass
	Uncovered bool            `json:"uncovered,omitempty"` // see the function
	TimedOut  bool            `json:"timedOut,omitempty"`
	Tests     *testrun.Counts `json:"tests,omitempty"`
	Artifacts []string        `json:"artifacts,omitempty"`
	Units     *Units          `json:"units,omitempty"`
	Recorded  bool            `json:"recorded,omitempty"` // its pass has a record of what it depended on
	Unseen    string          `json:"unseen,omitempty"`   // why it has none, or why that may not be all

	Notes   []string `json:"notes,omitempty"`   // for its run
	Ignored []string `json:"ignored,omitempty"` // paths that it has missed, and that git ignores in the checkout

	FailedSteps []string `json:"failedSteps,omitempty"` // of a workflow's job, by name
	FailedSetup string   `json:"failedSetup,omitempty"` // the set-up whose failure and log the job has
	Remedy      *Remedy  `json:"remedy,omitempty"`

	// What a check reports about itself, as ActionD's plugins do.
	Summary string         `json:"summary,omitempty"`
	Hints   []string       `json:"hints,omitempty"`
	Signals map[string]any `json:"signals,omitempty"` // such as tests_passed or coverage_percent

	Decision   string            `json:"decision,omitempty"`
	FailedStep string            `json:"failedStep,omitempty"`
	Details    map[string]string `json:"details,omitempty"`
}

// Remedy is a script by which the project's own tools may mend a job's failure.
type Remedy struct {
	Run        string `json:"run"`
	Setup      string `json:"setup,omitempty"` // it runs as that set-up does, and else as the check
	IsLockfile bool   `json:"lockfile,omitempty"`
	Creates    bool   `json:"creates,omitempty"` // the files that it adds belong to the tree
}

// Errorf returns the result of a job that could not judge the code.
func Errorf(format string, args ...any) Result {
	return Result{Outcome: Error, Reason: fmt.Sprintf(format, args...)}
}

// Blocked is the result of a job that cannot run because its need ended as it did. Behind a failure
// it is skipped, which leaves the word to that failure. Behind a need that had nothing to do it is
// an error, since no other job would say that a wanted check has not run.
func Blocked(need string, ended Result) Result {
	if ended.Outcome == Skipped && !ended.Blocked {
		return Errorf("it needs %s, which was skipped (%s); remove that need from .actiond.yml", need, ended.Reason)
	}
	return Result{Outcome: Skipped, Blocked: true, Reason: "it needs " + need + ", which did not pass"}
}

// Interrupted returns the result of a job whose context has ended.
func Interrupted(ctx context.Context) Result {
	return Result{Outcome: Cancelled, Reason: context.Cause(ctx).Error()}
}

// Status is a job's state as ActionD's clients know it.
type Status string

// The states of a job.
const (
	StatusPending       Status = "pending"
	StatusRunning       Status = "running"
	StatusNeedsApproval Status = "needs_approval"
	StatusDone          Status = "done"
	StatusFailed        Status = "failed"
	StatusCancelled     Status = "cancelled"
)

// Statuses lists them all.
func Statuses() []Status {
	return []Status{StatusPending, StatusRunning, StatusNeedsApproval, StatusDone, StatusFailed, StatusCancelled}
}

// Status returns the state of a job that ended this way.
func (o Outcome) Status() Status {
	switch o {
	case Passed, Skipped:
		return StatusDone
	case Cancelled:
		return StatusCancelled
	}
	return StatusFailed
}

// Uncovered is the result of a check from the project's CI that this machine cannot run.
func Uncovered(why string) Result { return Result{Outcome: Skipped, Reason: why, Uncovered: true} }
