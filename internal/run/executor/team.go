package executor

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/uuid"

	"actiond/internal/core/unit"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/testlog"
	"actiond/internal/run/evidence"
	"actiond/internal/run/runner"
	"actiond/internal/run/units"
	"actiond/internal/sys/disk"
)

// Team is what an order on a worker has of the other workers.
type Team interface {
	// Files returns what all of them know of a check's units.
	Files(check string) units.Files
	// Divide returns the shares of a job's suite that they have taken.
	Divide(ctx context.Context, jobID string, offer units.Offer) [][]string
	// Collect waits for the share at that position. It returns an empty report for one that nobody has run.
	Collect(ctx context.Context, jobID string, position int) units.Report
}

func (x *execution) unitFiles(check string) units.Files {
	if x.Team != nil {
		return x.Team.Files(check)
	}
	return units.Directory(x.unitsDir(check))
}

func (x *execution) machine() evidence.Machine {
	if x.Team == nil {
		return evidence.Machine{}
	}
	program, _ := os.Executable() // without it, less is shared
	return evidence.NewMachine(map[string]string{
		"workspace": filepath.Join(x.workspace.Root, "..", ".."), "repository": x.Repo.Dir(), "mirror": x.Repo.CommonDir,
		"worker": string(x.home), "state": filepath.Join(string(x.home), "..", ".."), "home": x.Caller["HOME"], "program": program,
	})
}

// helpersOf returns nil for a job that another worker could not get to, or only with effects.
func (x *execution) helpersOf(job Item) units.Helpers {
	hasEffects := func(other Item) bool { return other.Check.HasEffects() }
	if x.Team == nil || x.share != nil || x.Outputs.Restore || x.Outputs.Save ||
		slices.ContainsFunc(withNeeds(x.Jobs, job.ID), hasEffects) {
		return nil
	}
	return helpers{x, job.ID}
}

// withNeeds returns a job, after all that it needs. Each of jobs comes after its own needs.
func withNeeds(jobs []Item, jobID string) (chosen []Item) {
	var needs []string
	for _, job := range slices.Backward(jobs) {
		if job.ID == jobID || slices.Contains(needs, job.Check.Name) {
			chosen, needs = append(chosen, job), append(needs, job.Check.Needs...)
		}
	}
	slices.Reverse(chosen)
	return chosen
}

type helpers struct {
	*execution
	jobID string
}

func (h helpers) Divide(ctx context.Context, offer units.Offer) [][]string {
	return h.Team.Divide(ctx, h.jobID, offer)
}

// Collect runs a share here if no other worker has, in the slot of the job that waits for it.
func (h helpers) Collect(ctx context.Context, position int, share units.Share) units.Report {
	if report := h.Team.Collect(ctx, h.jobID, position); report.Answers(share) || ctx.Err() != nil {
		return report
	}
	order := h.Order
	order.Repo, order.Nested = order.Repo.Copy(), true
	defer order.Repo.Close()
	return h.RunShare(ctx, order, h.jobID, share)
}

// sharedPart is the state of an order for a share.
type sharedPart struct {
	units.Share
	jobID  string
	report units.Report
}

// RunShare runs a share of one job of an order, after what that job needs. It leaves no job's folder behind.
func (e *Executor) RunShare(ctx context.Context, order Order, jobID string, share units.Share) units.Report {
	order.Jobs, order.share = withNeeds(order.Jobs, jobID), &sharedPart{Share: share}
	for i := range order.Jobs {
		order.share.jobID = uuid.NewString() // the job itself may run on this worker too
		order.Jobs[i].ID, order.Jobs[i].Ctx = order.share.jobID, ctx
		defer disk.RemoveAll(e.home.Job(order.share.jobID)) //nolint:errcheck // the next start removes what stays
	}
	changed, err := e.Execute(ctx, order, unheard{order.share})
	if isUnconfirmed := err != nil || len(changed) > 0; isUnconfirmed && !order.share.report.Failed || ctx.Err() != nil {
		return units.Report{IsUnconfirmed: true}
	}
	return withOutput(order.share.report, e.home.Job(order.share.jobID))
}

// runShare is the part of runCheck for a share. Its command never runs again without its session, nor to its end.
func (x *execution) runShare(
	job Item, w *watch, task runner.Task, options units.Options, stop func(), run func(runner.Task) verdict.Result,
) verdict.Result {
	options.Share = &units.Share{Group: x.share.Group, Units: x.share.Units, Stop: stop}
	task.Units, task.Observer = units.NewSession(options), w.observer
	result := run(task)
	if w.observer == nil || !w.observer.Saw() || !w.hasDisturbed(task, result) {
		x.ends[job.Check.Name].units = task.Units
		x.share.report = task.Units.Report(result.Outcome == verdict.Failed)
	}
	return result
}

// withOutput adds the log and the cases to a report that lacks its runner's output. One with too much says nothing.
func withOutput(report units.Report, dir string) units.Report {
	size := 0
	if report.Printed != nil {
		size = max(len(report.Printed.Stdout.Bytes()), len(report.Printed.Stderr.Bytes()))
	} else if log, err := joblog.Open(dir); err == nil {
		defer log.Close()
		content, _ := io.ReadAll(io.LimitReader(log, unit.MaxShareOutput+1)) // the verdict does not rest on it
		report.Log, report.Cases, size = unit.Pack(content), slices.Collect(testlog.Read(dir)), len(content)
	}
	if size > unit.MaxShareOutput {
		return units.Report{}
	}
	return report
}

// unheard observes the order for a share, whose report says all.
type unheard struct{ share *sharedPart }

func (unheard) Waiting(Item, string) {}
func (unheard) Started(Item)         {}
func (unheard) Failing(Item, string) {}

// Finished takes the report back if the workspace was lost.
func (u unheard) Finished(job Item, result verdict.Result, _ string) {
	if job.ID == u.share.jobID && result.Outcome == verdict.Error {
		u.share.report = units.Report{}
	}
}
