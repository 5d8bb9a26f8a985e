package history

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/testlog"
	"actiond/internal/store"
)

// Sizes of a page of a list.
const (
	defaultPage = 100
	maxPage     = 1000
)

// Jobs lists jobs, the newest first.
func (r *Reader) Jobs(ctx context.Context, filter Filter) ([]Entry, error) {
	if filter.Ref != "" {
		return nil, fault.New(fault.Usage, "ref filters runs, not jobs")
	}
	page, err := r.page(ctx, filter)
	if err != nil {
		return nil, err
	}
	stored, err := r.store.Jobs(ctx, store.JobFilter{RunFilter: page, Name: filter.Name, Status: filter.Status})
	entries := make([]Entry, len(stored))
	for i, found := range stored {
		entries[i] = r.entryOf(found.Run, found.Job)
	}
	return entries, err
}

// JobCount returns how many jobs the history holds.
func (r *Reader) JobCount(ctx context.Context) (int, error) { return r.store.JobCount(ctx) }

// Runs lists runs, the newest first and without their diagnoses.
func (r *Reader) Runs(ctx context.Context, filter Filter) ([]verdict.Run, error) {
	if filter.Name != "" || filter.Status != "" {
		return nil, fault.New(fault.Usage, "plugin and status filter jobs, not runs")
	}
	reports, err := r.Reports(ctx, filter)
	views := make([]verdict.Run, len(reports))
	for i, report := range reports {
		views[i] = report.Run
		for j := range report.Jobs {
			report.Jobs[j].Diagnosis = nil
		}
	}
	return views, err
}

func (r *Reader) page(ctx context.Context, filter Filter) (store.RunFilter, error) {
	repo, err := r.choose(ctx, filter.Repo)
	page := store.RunFilter{
		RepoName: repo.Name, RepoID: repo.ID, Ref: filter.Ref, EventID: filter.Event, Tree: filter.Tree,
		Verification: filter.Verification, Unfinished: filter.Unfinished, Limit: filter.PageSize(),
	}
	if err != nil {
		return page, err
	}
	if known := []verdict.Verification{"", verdict.Pass, verdict.Fail, verdict.Unknown}; !slices.Contains(known, filter.Verification) {
		return page, fault.New(fault.Usage, "unknown verification %.40q; choose from %v", filter.Verification, known[1:])
	}
	page.WithTrials = filter.Tree == "" && !filter.NoTrials // they are history, but no evidence about a tree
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
	Repo     string         `query:"repo" doc:"A repository's name"`
	Ref      string         `query:"ref" doc:"Such as main or refs/heads/main; for runs only"`
	Event    string         `query:"event" doc:"An event's id"`
	Tree     string         `query:"tree" doc:"The full id of the git tree that was checked"`
	Name     string         `query:"plugin" doc:"A check's name; for jobs only"`
	Status   verdict.Status `query:"status" doc:"For jobs only" enum:"pending running needs_approval done failed cancelled"`
	NoTrials bool           `query:"no_trials" doc:"Leave out what fixes have run, as the filter tree does"`
	Before   string         `query:"before" doc:"The last id of the page before"`
	Limit    int            `query:"limit" doc:"100 by default and at most 1000"`

	Verification verdict.Verification `query:"verification" doc:"Of the run, once it has ended" enum:"pass fail unknown"`
	Unfinished   bool                 `query:"unfinished" doc:"Only runs that have not ended, and their jobs"`
}

// PageSize is the most that a list under the filter holds.
func (f Filter) PageSize() int { return min(cmp.Or(f.Limit, defaultPage), maxPage) }

// sightingsShown goes with a record that is asked for alone.
const sightingsShown = 10

// Ledger lists the failures seen. A single match comes with its latest sightings.
func (r *Reader) Ledger(ctx context.Context, filter finding.LedgerFilter) ([]finding.Record, error) {
	if filter.Category != "" && !slices.Contains(finding.Categories(), filter.Category) {
		return nil, fault.New(fault.Usage, "there is no category %.40q: choose one of %s", filter.Category, finding.Categories())
	}
	filter.Limit = min(cmp.Or(max(filter.Limit, 0), defaultPage), maxPage)
	if !slices.Contains([]string{"", finding.ByRecency, finding.ByCount}, filter.Sort) {
		return nil, fault.New(fault.Usage, "the ledger is sorted by %s or %s, not by %.40q", finding.ByRecency, finding.ByCount, filter.Sort)
	}
	repo, err := r.choose(ctx, filter.Repo)
	if err != nil {
		return nil, err
	}
	records, err := r.store.Ledger(ctx, repo, filter)
	if len(records) == 1 {
		records[0].Sightings, err = r.store.Sightings(ctx, repo, records[0].ID, sightingsShown)
	}
	return append([]finding.Record{}, records...), err
}

// Test is a case with the check that ran it.
type Test struct {
	Check string `json:"check"`
	testrun.Case
}

// Tests yields the tests of a job, or of each job of a run, that have ended so far.
func (r *Reader) Tests(ctx context.Context, id string) (iter.Seq[Test], error) {
	_, _, jobs, err := r.store.Find(ctx, id)
	return func(yield func(Test) bool) {
		for _, job := range jobs {
			for c := range testlog.Read(r.home.Job(job.OutputID())) {
				if !yield(Test{job.Name, c}) {
					return
				}
			}
		}
	}, err
}
