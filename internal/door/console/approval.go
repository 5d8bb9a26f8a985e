package console

import (
	"context"
	"net/http"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/history"
	"actiond/internal/logs/redact"
	"actiond/internal/run/plan"
)

// approval is a job that waits, with what it would do.
type approval struct {
	job   history.Entry
	check check.Check
}

// command is empty for a gate, which only lets the jobs behind it go on.
func (a approval) command() string {
	if !a.check.HasCommand() {
		return ""
	}
	return redact.String(a.check.Run)
}

func (c *console) approvals(ctx context.Context, jobs []history.Entry) (waiting []approval, err error) {
	for _, job := range withStatus(jobs, verdict.StatusNeedsApproval) {
		checks, err := c.Engine.Planned(ctx, job.RunID)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(checks, func(c plan.Check) bool { return c.Name == job.Name }); i >= 0 {
			waiting = append(waiting, approval{job, checks[i].Check})
		}
	}
	return waiting, nil
}

// approve takes one job: given a run, the engine would approve all that wait.
func (c *console) approve(r *http.Request) (outcome, error) {
	job, err := c.History.Job(r.Context(), r.PathValue("id"))
	if err == nil {
		_, err = c.Engine.Approve(r.Context(), job.ID, nil)
	}
	return outcome{Message: job.Name + " is approved."}, err
}
