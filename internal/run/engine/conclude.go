package engine

import (
	"context"
	"slices"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/store"
	"actiond/internal/sys/disk"
)

// checkpoint stores the passes of a stage if they were earned on the tree, and
// what follows from them: another stage, a pause or the verdict.
func (a *attempt) checkpoint(ctx context.Context) (more bool, err error) {
	more, err = a.storeStage(ctx)
	if err == nil && !more && !a.run.Paused {
		a.ended(ctx, a.run.ID) // which may delete much, so no request must wait for it
	}
	return more, err
}

func (a *attempt) storeStage(ctx context.Context) (more bool, err error) {
	a.admitting.Lock() // so that a request sees either the live run or its passes
	defer a.admitting.Unlock()
	run, jobs := a.run, a.jobs
	err = a.store.Write(ctx, func(tx store.Tx) (err error) {
		a.run, a.jobs = run, slices.Clone(jobs) // the store may try again
		if err := a.settleStage(ctx, tx); err != nil {
			return err
		}
		switch more = slices.Contains(runnable(a.live.work.Plan.Checks, a.jobs), true); {
		case more:
			return tx.UpdateRun(ctx, a.run)
		case slices.ContainsFunc(a.jobs, store.Job.Unfinished):
			return a.pause(ctx, tx)
		}
		return endRun(ctx, tx, a.run, a.jobs)
	})
	if err != nil || more {
		a.changes.publish(a.run.ID)
		return more, err
	}
	a.untrack(a.run.ID, nil)
	return false, nil
}

// settleStage confirms the stage's passes, and moves on the jobs that waited for them.
func (a *attempt) settleStage(ctx context.Context, tx store.Tx) (err error) {
	if !slices.ContainsFunc(a.jobs, store.Job.Unfinished) {
		return a.keepPasses(ctx, tx)
	}
	if a.jobs, err = tx.JobsOf(ctx, a.run.ID); err != nil { // an approver may have changed them
		return err
	}
	before := slices.Clone(a.jobs)
	if err := a.keepPasses(ctx, tx); err != nil {
		return err
	}
	for i, job := range a.jobs {
		if control := a.live.jobs[job.ID]; job.Unfinished() && control.ctx.Err() != nil && a.ctx.Err() == nil {
			a.jobs[i].End(verdict.Interrupted(control.ctx), time.Now())
		}
	}
	a.advance(a.live.work.Plan.Checks, a.jobs, len(a.run.Changed) > 0, a.approvalPatience())
	for i := 0; i < len(a.jobs) && err == nil; i++ {
		if job := a.jobs[i]; job.Status != before[i].Status || job.Confirmed != before[i].Confirmed {
			err = tx.UpdateJob(ctx, job)
		}
	}
	return err
}

func (a *attempt) keepPasses(ctx context.Context, tx store.Tx) error {
	for i := range a.jobs {
		job := &a.jobs[i]
		if !unconfirmed(*job) || len(a.run.Changed) > 0 {
			continue
		}
		job.Confirmed = true
		if err := a.recordPass(ctx, tx, &a.run, *job); err != nil {
			return err
		}
		if a.live.work.Plan.Checks[i].Cacheable() {
			if err := tx.KeepPass(ctx, *job); err != nil {
				return err
			}
		}
	}
	return nil
}

// unconfirmed reports whether the job passed, but may have done so on a tree that its stage changed.
func unconfirmed(job store.Job) bool {
	return job.Outcome == verdict.Passed && !job.StartedAt.IsZero() && !job.Confirmed
}

func endRun(ctx context.Context, tx store.Tx, run store.Run, jobs []store.Job) error {
	run.Paused = false
	run.Verification, run.EndedAt = judge(run, jobs).Verification, time.Now()
	_, err := tx.EndRun(ctx, run)
	return err
}

// abort ends a run that cannot go on. Its fresh passes fall with it, because
// nobody saw whether the tree stayed as it was.
func (e *Engine) abort(ctx context.Context, id string, result verdict.Result) error {
	defer e.changes.publish(id)
	endedBefore := false
	err := e.store.Write(ctx, func(tx store.Tx) error {
		run, err := tx.Run(ctx, id)
		if endedBefore = run.Ended(); err != nil || endedBefore {
			return err
		}
		jobs, err := tx.JobsOf(ctx, id)
		for i := 0; i < len(jobs) && err == nil; i++ {
			if job := &jobs[i]; job.Unfinished() || unconfirmed(*job) {
				job.End(result, time.Now())
				err = tx.UpdateJob(ctx, *job)
			}
		}
		if err != nil {
			return err
		}
		return endRun(ctx, tx, run, jobs)
	})
	if err == nil && !endedBefore {
		e.ended(ctx, id)
	}
	return err
}

// ended does what follows the storing of a verdict.
func (e *Engine) ended(ctx context.Context, id string) {
	e.announceStored(ctx, id)
	if err := disk.RemoveAll(e.outputsDir(id)); err != nil {
		e.log.Warn("cannot remove the outputs of the run", "run_id", id, "error", err)
	}
}
