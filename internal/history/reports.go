package history

import (
	"cmp"
	"context"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/run/engine"
	"actiond/internal/store"
)

// How much Standings and Unfinished return.
const (
	refsPerRepo    = 8
	mostStandings  = 48
	mostUnfinished = 50
	mostEarlier    = 20 // jobs of other runs that may count against a branch
)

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

// Standings says where each repository's recent branches stand, the newest first.
// A branch's last run may have been a retry or a single check, so what did not
// pass on the same tree, and has not run since, still counts against it.
func (r *Reader) Standings(ctx context.Context) ([]Report, error) {
	runs, err := r.store.LatestRuns(ctx, refsPerRepo, mostStandings)
	standings := make([]Report, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		jobs, jobsErr := r.store.JobsOf(ctx, runs[i].ID)
		earlier, earlierErr := r.store.JobsLeftOut(ctx, runs[i], mostEarlier)
		seen := map[string]bool{}
		for _, job := range earlier {
			if !seen[job.Name] && job.Outcome != verdict.Passed {
				jobs = append(jobs, job)
			}
			seen[job.Name] = true
		}
		standings[i], err = r.report(runs[i], jobs), cmp.Or(jobsErr, earlierErr)
	}
	return standings, err
}

// Repos lists the names of the repositories that have runs.
func (r *Reader) Repos(ctx context.Context) ([]string, error) {
	names, err := r.store.RepoNames(ctx)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}

// ProjectDir returns the folder whose settings applied to the last run of a repository.
func (r *Reader) ProjectDir(ctx context.Context, repo string) (string, error) {
	runs, err := r.store.Runs(ctx, store.RunFilter{RepoName: repo, Limit: 1})
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", fault.New(fault.NotFound, "no run is of a repository named %.80q; run `actiond check` in it", repo)
	}
	return cmp.Or(runs[0].Project, runs[0].Location.Project()), nil
}
