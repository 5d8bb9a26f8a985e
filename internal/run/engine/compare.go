package engine

import (
	"context"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/run/runner"
	"actiond/internal/run/units"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

// Baseline is what a run is compared with.
type Baseline struct {
	Snapshot git.Snapshot // zero before the first commit
	Env      []string     // the caller's
	// InPassing starts in the background what the base has no record of, and leaves those jobs without a label.
	InPassing bool
}

// BaseOf resolves a revision in the repository of a run that can be compared with it.
func (e *Engine) BaseOf(ctx context.Context, id, rev string, env []string) (Baseline, error) {
	_, run, _, err := e.store.Find(ctx, id)
	if err != nil {
		return Baseline{}, err
	}
	if live := e.live.get(run.ID); run.Workflow != nil || run.Trial != "" || live != nil && live.work.FailFast {
		return Baseline{}, fault.New(fault.Usage, "--base compares all failures of the checks; leave out --fail-fast and --workflow")
	}
	repo, err := e.Host.Library.Open(run.Location, e.Host.Env(env))
	if err != nil {
		return Baseline{}, err
	}
	defer repo.Close()
	snapshot, err := resolve(ctx, repo, rev, "")
	return Baseline{Snapshot: snapshot, Env: env}, err
}

// Compare says which failures of a run its base does not have. If one is known to be flaky, the tree is checked
// once more, and the answer is about that run.
func (e *Engine) Compare(ctx context.Context, id string, base Baseline) (verdict.Run, error) {
	_, run, jobs, err := e.store.Find(ctx, id)
	if err != nil {
		return verdict.Run{}, err
	}
	flaky := e.Explainer.KnownFlaky(ctx, run, jobs)
	if len(flaky) > 0 && !base.InPassing {
		if id, err = e.checkAgain(ctx, run, jobs, base.Env); err == nil {
			_, run, jobs, err = e.store.Find(ctx, id)
		}
		if err != nil {
			return verdict.Run{}, err
		}
	}
	view := ViewRun(run, jobs)
	failing := slices.DeleteFunc(jobs, func(job store.Job) bool {
		return job.Outcome != verdict.Failed && (!job.Unfinished() || job.Diagnosis == nil)
	})
	before, err := e.onBase(ctx, run, failing, base)
	if err != nil {
		return view, err
	}
	for _, job := range failing {
		at := slices.IndexFunc(view.Jobs, func(shown verdict.Job) bool { return shown.ID == job.ID })
		failure, isKnown := before[job.Name]
		if at < 0 || !isKnown {
			continue
		}
		shown := &view.Jobs[at]
		shown.Diagnosis, shown.Label = e.Explainer.Compare(ctx, store.Entry{Run: run, Job: job}, failure)
		if shown.Label == finding.Inherited && (job.Unfinished() || job.Reason == runner.ErrFailFast.Error()) {
			shown.Label = "" // more may fail
		}
	}
	return view.ComparedWith(base.Snapshot.Commit.ID, flaky), nil
}

// draftLike begins a run in the repository of another, for the caller. The caller closes its repository.
func (e *Engine) draftLike(run store.Run, env []string) (d draft, err error) {
	d = e.newDraft(run.Trigger, env)
	d.filter = check.Filter{Profile: run.Profile, NoEffects: true}
	d.repo, err = e.Host.Library.Open(run.Location, d.env)
	return d, err
}

// checkAgain returns the id of an ended run of the same checks on the same tree. What has passed is reused.
func (e *Engine) checkAgain(ctx context.Context, run store.Run, jobs []store.Job, env []string) (string, error) {
	d, err := e.draftLike(run, env)
	if err != nil {
		return "", err
	}
	defer d.repo.Close()
	d.only = units.Selection(run.Only)
	for _, job := range jobs {
		if run.Partial {
			d.filter.Names = append(d.filter.Names, job.Name)
		}
	}
	again, err := e.start(ctx, d.of(run.Snapshot()), nil)
	if err == nil {
		again, err = e.Follow(ctx, again.RunID, env, nil)
	}
	if len(again.Jobs) != len(ViewRun(run, jobs).Jobs) { // a check with effects is not repeated
		return run.ID, err
	}
	return again.RunID, err
}

// onBase returns, by name, how the checks of these jobs have failed on the base; nil for one that has not.
func (e *Engine) onBase(
	ctx context.Context, run store.Run, jobs []store.Job, base Baseline,
) (map[string]*store.Entry, error) {
	failures := map[string]*store.Entry{}
	if len(jobs) == 0 {
		return failures, nil
	}
	d, err := e.draftLike(run, base.Env)
	if err != nil {
		return nil, err
	}
	defer d.repo.Close()
	d.background = base.InPassing
	d = d.of(base.Snapshot)
	var unrecorded []string
	for _, job := range jobs {
		failure, needsRun, err := e.recorded(ctx, d, job.Name)
		if err != nil {
			return nil, err
		}
		if needsRun {
			unrecorded = append(unrecorded, job.Name)
		} else {
			failures[job.Name] = failure
		}
	}
	if d.filter.Names = unrecorded; len(unrecorded) == 0 {
		return failures, nil
	}
	started, err := e.start(ctx, d, nil)
	if err == nil && !base.InPassing {
		_, err = e.Follow(ctx, started.RunID, base.Env, nil)
	}
	if err != nil {
		return nil, err
	}
	_, baseRun, baseJobs, err := e.store.Find(ctx, started.RunID)
	for _, job := range baseJobs {
		if job.Outcome == verdict.Failed {
			failures[job.Name] = &store.Entry{Run: baseRun, Job: job}
		} else if !job.Unfinished() && job.Outcome != verdict.Cancelled {
			failures[job.Name] = nil
		}
	}
	return failures, err
}

// recorded returns a check's last failure on the draft's tree, with the same environment and tools.
// A pass needs a run, which the cache answers if it still holds.
func (e *Engine) recorded(ctx context.Context, d draft, name string) (failure *store.Entry, needsRun bool, err error) {
	if d.snapshot.Tree == "" {
		return nil, false, nil
	}
	d.filter.Names = []string{name}
	planned, err := d.planned(ctx, e.Host)
	if err != nil && fault.KindOf(err) != fault.Internal {
		return nil, false, nil // the base has no such check
	}
	if err != nil {
		return nil, false, err
	}
	at := slices.IndexFunc(planned.jobs.Records(), func(job store.Job) bool { return job.Name == name })
	if at < 0 {
		return nil, false, nil
	}
	const searched = 20
	recent := store.RunFilter{Tree: d.snapshot.Tree, Since: time.Now().Add(-check.PassLifetime), Limit: searched}
	entries, err := e.store.Jobs(ctx, store.JobFilter{RunFilter: recent, Key: planned.jobs.Records()[at].Key})
	for _, entry := range entries {
		if entry.Job.Outcome == verdict.Passed {
			break
		}
		if entry.Job.Outcome == verdict.Failed && entry.Job.Reason != runner.ErrFailFast.Error() {
			return &entry, false, nil
		}
	}
	return nil, true, err
}
