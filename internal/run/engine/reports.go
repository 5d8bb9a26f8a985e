package engine

import (
	"cmp"
	"context"
	"slices"

	"actiond/internal/core/api"
	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/store"
)

// How much Standings and Unfinished return.
const (
	refsPerRepo    = 8
	mostStandings  = 48
	mostUnfinished = 50
)

// Report is a run with all that is known of its commit and its jobs.
type Report struct {
	api.Run
	Subject, Author  string
	Trigger, Profile string
	RetryOf          string    // a run
	Checks           []api.Job // its jobs in full, without echo
}

func (e *Engine) report(run store.Run, jobs []store.Job) Report {
	report := Report{Run: viewRun(run, jobs), Subject: run.Commit.Subject, Author: run.Commit.Author, Trigger: run.Trigger, Profile: run.Profile, RetryOf: run.RetryOf}
	for _, job := range jobs {
		if job.Kind != check.Record {
			view := e.viewJob(store.Entry{Run: run, Job: job})
			view.RunID = job.RunID
			report.Checks = append(report.Checks, view)
		}
	}
	return report
}

// Report describes the whole run that a run's or a job's id belongs to.
func (e *Engine) Report(ctx context.Context, id string) (Report, error) {
	target, err := e.store.Resolve(ctx, id)
	if err != nil {
		return Report{}, err
	}
	run, jobs, err := e.load(ctx, store.Target{RunID: target.RunID})
	return e.report(run, jobs), err
}

// Reports lists runs, the newest first.
func (e *Engine) Reports(ctx context.Context, filter api.ListFilter) ([]Report, error) {
	page, err := e.page(ctx, filter)
	if err != nil {
		return nil, err
	}
	return e.reports(ctx, page)
}

// Unfinished lists the runs that are queued, running or waiting for approval.
func (e *Engine) Unfinished(ctx context.Context) ([]Report, error) {
	return e.reports(ctx, store.RunFilter{Unfinished: true, Limit: mostUnfinished})
}

func (e *Engine) reports(ctx context.Context, filter store.RunFilter) ([]Report, error) {
	runs, err := e.store.Runs(ctx, filter)
	reports := make([]Report, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		var jobs []store.Job
		jobs, err = e.store.JobsOf(ctx, runs[i].ID)
		reports[i] = e.report(runs[i], jobs)
	}
	return reports, err
}

// Standings says where each repository's recent branches stand, the newest first.
// A branch's last run may have been a retry or a single check, so what did not
// pass on the same tree, and has not run since, still counts against it.
func (e *Engine) Standings(ctx context.Context) ([]Report, error) {
	runs, err := e.store.LatestRuns(ctx, refsPerRepo, mostStandings)
	standings := make([]Report, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		jobs, jobsErr := e.store.JobsOf(ctx, runs[i].ID)
		earlier, earlierErr := e.store.JobsLeftOut(ctx, runs[i], historyDepth)
		seen := map[string]bool{}
		for _, job := range earlier {
			if !seen[job.Name] && job.Outcome != verdict.Passed {
				jobs = append(jobs, job)
			}
			seen[job.Name] = true
		}
		standings[i], err = e.report(runs[i], blockedByRetried(jobs)), cmp.Or(jobsErr, earlierErr)
	}
	return standings, err
}

// Repos lists the names of the repositories that have runs.
func (e *Engine) Repos(ctx context.Context) ([]string, error) {
	names, err := e.store.RepoNames(ctx)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}

// ProjectDir returns the folder whose settings applied to the last run of a repository.
func (e *Engine) ProjectDir(ctx context.Context, repo string) (string, error) {
	runs, err := e.store.Runs(ctx, store.RunFilter{RepoName: repo, Limit: 1})
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", fault.New(fault.NotFound, "no run is of a repository named %.80q; run `actiond check` in it", repo)
	}
	return cmp.Or(runs[0].Project, runs[0].Location.Project()), nil
}
