package history

import (
	"context"
	"slices"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/run/engine"
	"actiond/internal/store"
)

// eventHold stays under the second that `lgh up` gives a request.
const eventHold = 900 * time.Millisecond

// loadedRun is a run with its jobs, which are final if it has ended.
type loadedRun struct {
	store.Run
	jobs []store.Job
}

func (l loadedRun) standing() verdict.Run {
	return engine.ViewRun(l.Run, l.jobs)
}

// EventJobs returns an event's jobs, the oldest first. Its callers read only statuses, and take
// a list of done jobs for a pass. So a ref whose jobs would mislead them also gets an entry for its verdict.
func (r *Reader) EventJobs(ctx context.Context, eventID string) ([]api.Job, error) {
	if err := r.holdForEvent(ctx, eventID); err != nil {
		return nil, err
	}
	runs, err := r.loadEvent(ctx, eventID)
	if err != nil {
		return nil, err
	}
	var entries []store.Entry
	for _, run := range runs {
		for _, job := range run.jobs {
			entries = append(entries, store.Entry{Run: run.Run, Job: job})
		}
	}
	jobs := r.viewJobs(entries)
	for _, ref := range mergeRetries(runs) {
		standing := ref.standing()
		if jobsMislead(ref, standing) {
			jobs = append(jobs, r.viewVerdict(ref.Run, standing))
		}
	}
	return jobs, nil
}

// holdForEvent waits a moment for an event's runs to appear and end, which saves a client that polls its next round.
func (r *Reader) holdForEvent(ctx context.Context, eventID string) error {
	changes, unsubscribe := r.engine.Feed.Subscribe("")
	defer unsubscribe()
	for hold := time.After(eventHold); ; {
		runs, err := r.store.Runs(ctx, store.RunFilter{EventID: eventID})
		ended := len(runs) > 0 && !slices.ContainsFunc(runs, func(run store.Run) bool { return !run.Ended() })
		if err != nil || ended {
			return err
		}
		select {
		case <-changes:
		case <-hold:
			return nil
		case <-r.engine.Interrupted():
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// jobsMislead reports whether the jobs look finished before the verdict is stored, or green although it is no pass.
func jobsMislead(run loadedRun, standing verdict.Run) bool {
	if !run.Ended() {
		return !slices.ContainsFunc(run.jobs, store.Job.Unfinished)
	}
	return !standing.Success && !slices.ContainsFunc(run.jobs, func(job store.Job) bool {
		return job.Status() != verdict.StatusDone
	})
}

// viewVerdict shows a verdict that is no pass, or none yet, as a job with the run's id.
func (r *Reader) viewVerdict(run store.Run, standing verdict.Run) api.Job {
	job := store.Job{ID: run.ID, Name: standing.VerdictName(), State: store.Running, CreatedAt: run.CreatedAt}
	job.Reason = standing.Summary
	if run.Ended() {
		job.End(verdict.Errorf("%s", standing.Summary), run.EndedAt)
	}
	view := r.viewJob(store.Entry{Run: run, Job: job})
	view.RawLogPath, view.Result, view.Outcome = "", nil, ""
	return view
}

// EventVerdicts returns where each ref of an event stands, its retries included.
func (r *Reader) EventVerdicts(ctx context.Context, eventID string) ([]verdict.Run, error) {
	runs, err := r.loadEvent(ctx, eventID)
	var verdicts []verdict.Run
	for _, ref := range mergeRetries(runs) {
		verdicts = append(verdicts, ref.standing())
	}
	return verdicts, err
}

// loadEvent returns an event's runs, the oldest first.
func (r *Reader) loadEvent(ctx context.Context, eventID string) ([]loadedRun, error) {
	runs, err := r.store.Runs(ctx, store.RunFilter{EventID: eventID})
	if err != nil {
		return nil, err
	}
	var loaded []loadedRun
	for _, run := range slices.Backward(runs) {
		jobs, err := r.store.JobsOf(ctx, run.ID)
		if err != nil {
			return nil, err
		}
		loaded = append(loaded, loadedRun{run, jobs})
	}
	return loaded, nil
}

// mergeRetries returns each ref's first run, with the latest job of each check.
func mergeRetries(runs []loadedRun) (refs []loadedRun) {
	for _, run := range runs {
		i := slices.IndexFunc(refs, func(first loadedRun) bool { return first.Ref == run.Ref })
		switch {
		case i < 0 && run.RetryOf != "":
			continue // its first run was deleted, and a part cannot speak for the whole
		case i < 0:
			i, refs = len(refs), append(refs, loadedRun{Run: run.Run})
		case !run.Ended():
			refs[i].EndedAt = time.Time{}
		default:
			refs[i].Changed = slices.Concat(refs[i].Changed, run.Changed)
		}
		refs[i].jobs = append(slices.DeleteFunc(refs[i].jobs, func(earlier store.Job) bool {
			return slices.ContainsFunc(run.jobs, func(job store.Job) bool { return job.Name == earlier.Name })
		}), run.jobs...)
	}
	return refs
}
