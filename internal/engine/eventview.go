package engine

import (
	"context"
	"slices"
	"time"

	"actiond/internal/api"
	"actiond/internal/store"
	"actiond/internal/verdict"
)

// eventHold stays under the second that `lgh up` gives a request.
const eventHold = 900 * time.Millisecond

// EventJobs returns an event's jobs, the oldest first. It waits a moment for
// them to appear and end, which saves a client that polls its next round.
func (e *Engine) EventJobs(ctx context.Context, eventID string) ([]api.Job, error) {
	changes, unsubscribe := e.Subscribe("")
	defer unsubscribe()
	hold := time.After(eventHold)
	for waiting := true; ; {
		entries, err := e.store.Jobs(ctx, store.JobFilter{RunFilter: store.RunFilter{EventID: eventID}})
		ended := len(entries) > 0 && !slices.ContainsFunc(entries, func(entry store.Entry) bool { return !entry.Run.Ended() })
		if err != nil || ended || !waiting {
			slices.Reverse(entries)
			return e.viewJobs(entries), err
		}
		select {
		case <-changes:
		case <-hold:
			waiting = false
		case <-e.ctx.Done():
			waiting = false
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// EventVerdicts returns where each ref of an event stands, its retries included.
func (e *Engine) EventVerdicts(ctx context.Context, eventID string) ([]api.Run, error) {
	runs, err := e.store.Runs(ctx, store.RunFilter{EventID: eventID})
	if err != nil {
		return nil, err
	}
	var firsts []store.Run
	latest := map[string][]store.Job{} // by ref
	for _, run := range slices.Backward(runs) {
		jobs, err := e.store.JobsOf(ctx, run.ID)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(firsts, func(first store.Run) bool { return first.Ref == run.Ref })
		switch {
		case i < 0 && run.RetryOf != "":
			continue // its first run was deleted, and a part cannot speak for the whole
		case i < 0:
			firsts = append(firsts, run)
		case !run.Ended():
			firsts[i].EndedAt = time.Time{}
		default:
			firsts[i].Changed = append(firsts[i].Changed, run.Changed...)
		}
		latest[run.Ref] = append(slices.DeleteFunc(latest[run.Ref], func(earlier store.Job) bool {
			return slices.ContainsFunc(jobs, func(job store.Job) bool { return job.Name == earlier.Name })
		}), jobs...)
	}
	verdicts := make([]api.Run, len(firsts))
	for i, run := range firsts {
		verdicts[i] = viewRun(run, blockedByRetried(latest[run.Ref]))
	}
	return verdicts, nil
}

// blockedByRetried marks the jobs that were skipped behind a failure which a
// retry has since mended. They never ran, so they must not let the verdict pass.
func blockedByRetried(jobs []store.Job) []store.Job {
	for i, job := range jobs {
		mended := func(need store.Job) bool {
			return need.Outcome == verdict.Passed && job.Reason == verdict.Blocked(need.Name, need.Result).Reason
		}
		if job.Outcome == verdict.Skipped && slices.ContainsFunc(jobs, mended) {
			jobs[i].End(verdict.Errorf("it has not run; retry the whole run"), job.EndedAt)
		}
	}
	return jobs
}
