package history

import (
	"context"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/run/engine"
	"actiond/internal/store"
)

// mostUnfinished is how many runs Unfinished returns.
const mostUnfinished = 50

// Report is the verdict on a run, with all that is stored of it and its jobs.
type Report struct {
	verdict.Run
	Stored  store.Run
	Entries []Entry
}

func (r *Reader) report(run store.Run, jobs []store.Job) Report {
	report := Report{Run: engine.ViewRun(run, jobs), Stored: run}
	for _, job := range jobs {
		if job.Kind != check.Record {
			report.Entries = append(report.Entries, r.entryOf(run, job))
		}
	}
	return report
}

// Report describes the whole run that a run's or a job's id belongs to.
func (r *Reader) Report(ctx context.Context, id string) (Report, error) {
	target, err := r.store.Resolve(ctx, id)
	if err != nil {
		return Report{}, err
	}
	run, jobs, err := r.store.Load(ctx, store.Target{RunID: target.RunID})
	return r.report(run, jobs), err
}

// Reports lists runs, the newest first.
func (r *Reader) Reports(ctx context.Context, filter Filter) ([]Report, error) {
	page, err := r.page(ctx, filter)
	if err != nil {
		return nil, err
	}
	return r.reports(ctx, page)
}

// Unfinished lists the runs that are queued, running or waiting for approval.
func (r *Reader) Unfinished(ctx context.Context) ([]Report, error) {
	return r.reports(ctx, store.RunFilter{Unfinished: true, WithTrials: true, Limit: mostUnfinished})
}

func (r *Reader) reports(ctx context.Context, filter store.RunFilter) ([]Report, error) {
	runs, err := r.store.Runs(ctx, filter)
	reports := make([]Report, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		var jobs []store.Job
		jobs, err = r.store.JobsOf(ctx, runs[i].ID)
		reports[i] = r.report(runs[i], jobs)
	}
	return reports, err
}

// Has reports whether the history still holds a run or job.
func (r *Reader) Has(ctx context.Context, id string) bool {
	_, err := r.store.Resolve(ctx, id)
	return fault.KindOf(err) != fault.NotFound
}
