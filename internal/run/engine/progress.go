package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/daemonlog"
	"actiond/internal/run/cache"
	"actiond/internal/run/executor"
	"actiond/internal/run/explain"
	"actiond/internal/run/runner"
	"actiond/internal/run/schedule"
	"actiond/internal/store"
)

// change moves jobs on and stores them. During shutdown or after a failed write it does
// nothing: what the executor reports then is our interruption, not the job's result.
func (a *attempt) change(move func(now time.Time)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	ctx := a.engine.ctx
	if ctx.Err() != nil || a.failure != nil {
		return
	}
	move(time.Now())
	changed := a.jobs.Changes()
	if len(changed) == 0 {
		return
	}
	err := a.engine.store.Write(ctx, func(tx store.Tx) (err error) {
		for i := 0; i < len(changed) && err == nil; i++ {
			err = a.save(ctx, tx, changed[i])
		}
		return err
	})
	if err != nil {
		a.failure = fmt.Errorf("cannot store the state of %s: %w", changed[0].Name, err)
		a.live.cancel("", a.failure)
	}
	a.engine.Feed.Publish(a.run.ID)
}

// save stores a job. A failure also goes into the ledger, and outweighs the passes with its key.
func (a *attempt) save(ctx context.Context, tx store.Tx, job *schedule.Planned) error {
	if job.Status() == verdict.StatusFailed && a.trial == nil {
		if job.Diagnosis != nil {
			if err := a.engine.Explainer.RecordFailure(ctx, tx, a.run, job.Job); err != nil {
				return err
			}
		}
		if err := cache.Evict(ctx, tx, job.Job, job.Check); err != nil {
			return err
		}
	}
	return tx.UpdateJob(ctx, job.Job)
}

// Waiting implements executor.Observer.
func (a *attempt) Waiting(item executor.Item, reason string) {
	a.change(func(time.Time) { a.jobs.Job(item.ID).Wait(reason) })
}

// Started implements executor.Observer.
func (a *attempt) Started(item executor.Item) {
	a.change(func(now time.Time) { a.jobs.Job(item.ID).Begin(now) })
}

// Failing implements executor.Observer.
func (a *attempt) Failing(item executor.Item, workspace string) {
	if a.live.work.FailFast {
		a.live.cancel("", runner.ErrFailFast)
		return
	}
	sofar := a.explain(item, verdict.Result{Outcome: verdict.Failed}, workspace)
	a.change(func(time.Time) { a.jobs.Job(item.ID).Show(sofar.Diagnosis) })
	a.live.announceFailure()
}

func (a *attempt) explain(item executor.Item, result verdict.Result, workspace string) explain.Explained {
	w := a.live.work
	return a.engine.Explainer.Explain(a.engine.ctx, explain.Ending{
		Result: result, Run: a.run, JobID: item.ID, Check: item.Check,
		Plan: w.Plan, Env: w.Env, Withheld: w.Withheld, Workspace: workspace,
	})
}

// Rewrote hears from the executor of this machine what the checks have changed.
func (a *attempt) Rewrote(rewrite verdict.Rewrite) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rewrite = &rewrite
}

// Finished implements executor.Observer.
func (a *attempt) Finished(item executor.Item, result verdict.Result, workspace string) {
	ended, explained := time.Now(), a.explain(item, result, workspace)
	isLast := false
	a.change(func(time.Time) {
		job := a.jobs.Job(item.ID)
		job.Finish(explained.Result, ended)
		if explained.Outcome != verdict.Cancelled { // which keeps the failures that it has shown
			job.Diagnosis, job.Subject = explained.Diagnosis, explained.Subject
		}
		isLast = a.jobs.Phase() == schedule.Finished
	})
	if explained.Outcome == verdict.Failed && a.live.work.FailFast {
		a.live.cancel("", runner.ErrFailFast)
	}
	if explained.Outcome.Status() == verdict.StatusFailed && !isLast {
		a.live.announceFailure()
	}
	if isLast {
		go a.edits() // beside the comparison of the workspace; the stage waits for both
	}
	a.engine.log.Info("job ended", daemonlog.Plugin.Attr(), "run_id", a.run.ID, "job_id", item.ID, "repo", a.run.RepoName,
		"plugin", item.Check.Name, "outcome", explained.Outcome, "reason", explained.Reason)
}

// Assigned implements fleet.Observer. Only passes earned with this worker's
// platform and tools are reused, and only if they cover every job.
func (a *attempt) Assigned(items []executor.Item, worker string, keys []string) (run bool) {
	passes, err := a.engine.store.Passes(a.engine.ctx, keys, time.Now().Add(-check.PassLifetime))
	run = err != nil || a.live.work.Force || len(passes) < len(keys) || a.staged ||
		slices.ContainsFunc(items, func(item executor.Item) bool { return !item.Check.Cacheable() })
	a.change(func(now time.Time) {
		for i, item := range items {
			job := a.jobs.Job(item.ID)
			job.Assign(worker, keys[i], now)
			if !run {
				job.Reuse(passes[keys[i]], now)
			}
		}
	})
	return run && a.engine.ctx.Err() == nil
}
