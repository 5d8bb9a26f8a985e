package engine

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"actiond/internal/core/api"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/joblog"
	"actiond/internal/run/runner"
	"actiond/internal/store"
)

// Sizes of a page of a list.
const (
	defaultPage = 100
	maxPage     = 1000
)

// load reads a run with all its jobs, or with the target's one.
func (e *Engine) load(ctx context.Context, target store.Target) (store.Run, []store.Job, error) {
	// The run comes first: if it has ended, the jobs read after it are final.
	run, err := e.store.Run(ctx, target.RunID)
	if err != nil {
		return run, nil, err
	}
	if target.JobID != "" {
		job, err := e.store.Job(ctx, target.JobID)
		return run, []store.Job{job}, err
	}
	jobs, err := e.store.JobsOf(ctx, run.ID)
	return run, jobs, err
}

// find is load for an id, or the start of one.
func (e *Engine) find(ctx context.Context, id string) (target store.Target, run store.Run, jobs []store.Job, err error) {
	if target, err = e.store.Resolve(ctx, id); err == nil {
		run, jobs, err = e.load(ctx, target)
	}
	return target, run, jobs, err
}

func (e *Engine) view(ctx context.Context, target store.Target) (api.Run, error) {
	run, jobs, err := e.load(ctx, target)
	return viewRun(run, jobs), err
}

// Run returns the run with the given id. Given a job's id, it returns the
// verdict on that job alone.
func (e *Engine) Run(ctx context.Context, id string) (api.Run, error) {
	target, err := e.store.Resolve(ctx, id)
	if err != nil {
		return api.Run{}, err
	}
	return e.view(ctx, target)
}

// Job returns the job with the given id.
func (e *Engine) Job(ctx context.Context, id string) (api.Job, error) {
	entry, err := e.entry(ctx, id)
	return e.viewJob(entry), err
}

func (e *Engine) entry(ctx context.Context, id string) (store.Entry, error) {
	target, err := e.store.Resolve(ctx, id)
	if err != nil {
		return store.Entry{}, err
	}
	if target.JobID == "" {
		return store.Entry{}, fault.New(fault.NotFound, "%s is a run; `actiond show %[1]s` lists its jobs", id)
	}
	run, jobs, err := e.load(ctx, target)
	if err != nil {
		return store.Entry{}, err
	}
	return store.Entry{Run: run, Job: jobs[0]}, nil
}

// Jobs lists jobs, the newest first and without their diagnoses.
func (e *Engine) Jobs(ctx context.Context, filter api.ListFilter) ([]api.Job, error) {
	if filter.Ref != "" {
		return nil, fault.New(fault.Usage, "ref filters runs, not jobs")
	}
	page, err := e.page(ctx, filter)
	if err != nil {
		return nil, err
	}
	entries, err := e.store.Jobs(ctx, store.JobFilter{RunFilter: page, Name: filter.Plugin, Status: filter.Status})
	return e.viewJobs(entries), err
}

// JobCount returns how many jobs the history holds.
func (e *Engine) JobCount(ctx context.Context) (int, error) { return e.store.JobCount(ctx) }

func (e *Engine) viewJobs(entries []store.Entry) []api.Job {
	jobs := make([]api.Job, len(entries))
	for i, entry := range entries {
		jobs[i] = e.viewJob(entry)
		jobs[i].Diagnosis = nil
	}
	return jobs
}

// Runs lists runs, the newest first and without their diagnoses.
func (e *Engine) Runs(ctx context.Context, filter api.ListFilter) ([]api.Run, error) {
	if filter.Plugin != "" || filter.Status != "" {
		return nil, fault.New(fault.Usage, "plugin and status filter jobs, not runs")
	}
	page, err := e.page(ctx, filter)
	if err != nil {
		return nil, err
	}
	runs, err := e.store.Runs(ctx, page)
	views := make([]api.Run, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		var jobs []store.Job
		jobs, err = e.store.JobsOf(ctx, runs[i].ID)
		for j := range jobs {
			jobs[j].Diagnosis = nil
		}
		views[i] = viewRun(runs[i], jobs)
	}
	return views, err
}

func (e *Engine) page(ctx context.Context, filter api.ListFilter) (store.RunFilter, error) {
	page := store.RunFilter{RepoName: strings.TrimSuffix(filter.Repo, ".git"), Ref: filter.Ref, EventID: filter.Event, Tree: filter.Tree, Limit: min(cmp.Or(filter.Limit, defaultPage), maxPage)}
	if filter.Status != "" && !slices.Contains(verdict.Statuses(), filter.Status) {
		return page, fault.New(fault.Usage, "unknown status %q; choose from %v", filter.Status, verdict.Statuses())
	}
	if filter.Limit < 0 {
		return page, fault.New(fault.Usage, "the limit must be positive")
	}
	if filter.Before == "" {
		return page, nil
	}
	target, run, jobs, err := e.find(ctx, filter.Before)
	if page.Before, page.BeforeID = run.CreatedAt, run.ID; err == nil && target.JobID != "" {
		page.Before, page.BeforeID = jobs[0].CreatedAt, jobs[0].ID
	}
	return page, err
}

func viewRun(run store.Run, jobs []store.Job) api.Run {
	result, end := judge(run, jobs), run.EndedAt
	if !run.Ended() {
		end = time.Now()
		if result.Verification == verdict.Pass || result.NothingApplied {
			result = verdict.Verdict{Verification: verdict.Unknown, Summary: "not finished: the run has yet to confirm that the tree is unchanged"}
		}
	}
	view := api.Run{
		RunID: run.ID, Success: result.Verification == verdict.Pass, Verification: result.Verification, Summary: result.Summary,
		Commit: run.Commit.ID, Tree: run.Tree, Duration: api.FormatDuration(end.Sub(run.CreatedAt)), Running: !run.Ended() && !run.Paused, NeedsApproval: run.Paused,
		Jobs: make([]api.RunJob, len(jobs)), Repo: run.RepoName, Ref: run.Ref, Dirty: run.Snapshot().Dirty(), CreatedAt: run.CreatedAt.UTC(),
		NothingApplied: result.NothingApplied, ChangedFiles: run.Changed, EditedFiles: run.Edited, Notes: run.Notes, Partial: run.Partial,
	}
	for i, job := range jobs {
		view.Jobs[i] = api.RunJob{
			ID: job.ID, Plugin: job.Name, Status: job.Status, Outcome: job.Outcome, Cached: job.SourceID != "", CachedFrom: job.SourceRun,
			Duration: api.FormatDuration(job.Duration()), StartedAt: job.StartedAt, Reason: cmp.Or(job.Reason, job.Progress),
			Tests: job.Tests, Artifacts: job.Artifacts, Diagnosis: job.Diagnosis,
		}
	}
	return view
}

func (e *Engine) viewJob(entry store.Entry) api.Job {
	job, run := entry.Job, entry.Run
	view := api.Job{
		Worker: job.Worker,
		ID:     job.ID, RunID: run.ID, EventID: run.EventID, Repo: run.RepoName, Action: job.Name, PluginName: job.Name, PluginVersion: job.Version, Result: viewResult(job), Profile: run.Profile,
		Status: job.Status, Outcome: job.Outcome, Cached: job.SourceID != "", CachedFrom: job.SourceRun, Progress: cmp.Or(job.Progress, job.Reason),
		Commit: api.Commit{Hash: run.Commit.ID, Message: run.Commit.Subject, Author: run.Commit.Author}, CommitSHA: run.Commit.ID,
		Tree: run.Tree, Dirty: run.Snapshot().Dirty(), CreatedAt: job.CreatedAt, StartedAt: job.StartedAt, EndedAt: job.EndedAt,
		DurationMS: job.Duration().Milliseconds(), ExitCode: job.ExitCode, Artifacts: job.Artifacts, RawLogPath: joblog.Path(e.home.Job(job.OutputID())),
		TriggerReason: run.Trigger, RetryCount: job.Retries, RetryOf: job.RetryOf, Needs: job.Needs, Tests: job.Tests, Diagnosis: job.Diagnosis,
		EventType: "git." + run.On, Intent: intentOf(run.Commit.Subject), CommitMessage: run.Commit.Subject, CommitAuthor: run.Commit.Author,
		CompletedAt: job.EndedAt, OriginalRun: job.Original,
	}
	if run.EventID != "" {
		view.Repo += ".git" // as LGH names it
	}
	if branch, ok := strings.CutPrefix(run.Ref, "refs/heads/"); ok {
		view.Branch = branch
	} else if tag, ok := strings.CutPrefix(run.Ref, "refs/tags/"); ok {
		view.Tag = tag
	}
	if job.Status == verdict.StatusFailed {
		view.Error, view.ErrorSummary = job.Reason, firstLine(job.Reason)
		if job.Diagnosis != nil && len(job.Diagnosis.Signatures) > 0 {
			view.ErrorSummary = job.Diagnosis.Signatures[0].Headline()
		}
	}
	if len(job.Artifacts) > 0 {
		view.ArtifactDir = runner.ArtifactDir(e.home.Job(job.OutputID()))
	}
	return view
}

var intentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(?:task|goal):\s*([\w.-]{1,64})`) })

func intentOf(subject string) string {
	if !strings.Contains(subject, ":") {
		return ""
	}
	if match := intentPattern().FindStringSubmatch(subject); match != nil {
		return match[1]
	}
	return ""
}
