package history

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/run/engine"
	"actiond/internal/store"
)

// Sizes of a page of a list.
const (
	defaultPage = 100
	maxPage     = 1000
)

// Job returns the job with the given id.
func (r *Reader) Job(ctx context.Context, id string) (api.Job, error) {
	entry, err := r.entry(ctx, id)
	return r.viewJob(entry), err
}

func (r *Reader) entry(ctx context.Context, id string) (store.Entry, error) {
	target, err := r.store.Resolve(ctx, id)
	if err != nil {
		return store.Entry{}, err
	}
	if target.JobID == "" {
		return store.Entry{}, fault.New(fault.NotFound, "%s is a run; `actiond show %[1]s` lists its jobs", id)
	}
	run, jobs, err := r.store.Load(ctx, target)
	if err != nil {
		return store.Entry{}, err
	}
	return store.Entry{Run: run, Job: jobs[0]}, nil
}

// Jobs lists jobs, the newest first and without their diagnoses.
func (r *Reader) Jobs(ctx context.Context, filter Filter) ([]api.Job, error) {
	if filter.Ref != "" {
		return nil, fault.New(fault.Usage, "ref filters runs, not jobs")
	}
	page, err := r.page(ctx, filter)
	if err != nil {
		return nil, err
	}
	entries, err := r.store.Jobs(ctx, store.JobFilter{RunFilter: page, Name: filter.Name, Status: filter.Status})
	return r.viewJobs(entries), err
}

// JobCount returns how many jobs the history holds.
func (r *Reader) JobCount(ctx context.Context) (int, error) { return r.store.JobCount(ctx) }

func (r *Reader) viewJobs(entries []store.Entry) []api.Job {
	jobs := make([]api.Job, len(entries))
	for i, entry := range entries {
		jobs[i] = r.viewJob(entry)
		jobs[i].Diagnosis = nil
	}
	return jobs
}

// Runs lists runs, the newest first and without their diagnoses.
func (r *Reader) Runs(ctx context.Context, filter Filter) ([]verdict.Run, error) {
	if filter.Name != "" || filter.Status != "" {
		return nil, fault.New(fault.Usage, "plugin and status filter jobs, not runs")
	}
	page, err := r.page(ctx, filter)
	if err != nil {
		return nil, err
	}
	runs, err := r.store.Runs(ctx, page)
	views := make([]verdict.Run, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		var jobs []store.Job
		jobs, err = r.store.JobsOf(ctx, runs[i].ID)
		for j := range jobs {
			jobs[j].Diagnosis = nil
		}
		views[i] = engine.ViewRun(runs[i], jobs)
	}
	return views, err
}

func (r *Reader) page(ctx context.Context, filter Filter) (store.RunFilter, error) {
	page := store.RunFilter{RepoName: strings.TrimSuffix(filter.Repo, ".git"), Ref: filter.Ref, EventID: filter.Event, Tree: filter.Tree, Limit: min(cmp.Or(filter.Limit, defaultPage), maxPage)}
	page.WithTrials = filter.Tree == "" // they are history, but no evidence about a tree
	if filter.Status != "" && !slices.Contains(verdict.Statuses(), filter.Status) {
		return page, fault.New(fault.Usage, "unknown status %q; choose from %v", filter.Status, verdict.Statuses())
	}
	if filter.Limit < 0 {
		return page, fault.New(fault.Usage, "the limit must be positive")
	}
	if filter.Before == "" {
		return page, nil
	}
	target, run, jobs, err := r.store.Find(ctx, filter.Before)
	if page.Before, page.BeforeID = run.CreatedAt, run.ID; err == nil && target.JobID != "" {
		page.Before, page.BeforeID = jobs[0].CreatedAt, jobs[0].ID
	}
	return page, err
}

// Filter chooses jobs or runs. Empty fields match all.
type Filter struct {
	Repo   string         `query:"repo" doc:"A repository's name"`
	Ref    string         `query:"ref" doc:"In full, as refs/heads/main; for runs only"`
	Event  string         `query:"event" doc:"An event's id"`
	Tree   string         `query:"tree" doc:"The full id of the git tree that was checked"`
	Name   string         `query:"plugin" doc:"A check's name; for jobs only"`
	Status verdict.Status `query:"status" doc:"For jobs only" enum:"pending running needs_approval done failed cancelled"`
	Before string         `query:"before" doc:"The last id of the page before"`
	Limit  int            `query:"limit" doc:"100 by default and at most 1000"`
}
