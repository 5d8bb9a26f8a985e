package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/run/cache"
	"actiond/internal/run/policy"
	"actiond/internal/run/runner"
	"actiond/internal/run/schedule"
	"actiond/internal/store"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

// checkpoint stores the passes of a stage if they were earned on the tree, and
// what follows from them: another stage, a pause or the verdict.
func (a *attempt) checkpoint(ctx context.Context) (schedule.Phase, error) {
	err := a.storeStage(ctx)
	phase := a.jobs.Phase()
	if err == nil && phase == schedule.Finished {
		a.engine.ended(a.run, a.jobs) // which may delete much, so no request must wait for it
	}
	return phase, err
}

func (a *attempt) storeStage(ctx context.Context) error {
	e := a.engine
	e.admitting.Lock() // so that a request sees either the live run or its passes
	defer e.admitting.Unlock()
	run, jobs := a.run, a.jobs.Records()
	err := e.store.Write(ctx, func(tx store.Tx) error {
		a.run = run // the store may try again
		if err := a.settleStage(ctx, tx, jobs); err != nil {
			return err
		}
		switch a.jobs.Phase() {
		case schedule.Finished:
			a.run = concluded(a.run, a.jobs.Records())
			return tx.EndRun(ctx, a.run)
		case schedule.Paused:
			a.run.Paused, a.run.Owner = true, ""
			e.pausedCallers.Add(a.run.ID, a.live.secrets())
		}
		return tx.UpdateRun(ctx, a.run)
	})
	if err == nil && a.jobs.Phase() != schedule.Working {
		e.live.untrack(a.run.ID, nil)
	} else {
		e.Feed.Publish(a.run.ID)
	}
	return err
}

// settleStage confirms the stage's passes, and moves on the jobs that waited for them.
func (a *attempt) settleStage(ctx context.Context, tx store.Tx, jobs []store.Job) (err error) {
	goesOn := slices.ContainsFunc(jobs, store.Job.Unfinished)
	if goesOn {
		if jobs, err = tx.JobsOf(ctx, a.run.ID); err != nil { // an approver may have changed them
			return err
		}
	}
	a.jobs = schedule.Of(jobs, a.live.work.Plan.Checks)
	at := schedule.Moment{Now: time.Now(), TreeChanged: len(a.run.Changed) > 0}
	if !at.TreeChanged {
		if err := a.keepPasses(ctx, tx, a.jobs.Confirm()); err != nil {
			return err
		}
	}
	if goesOn {
		for _, job := range a.jobs.Jobs {
			if own := a.live.jobs[job.ID].ctx; job.Unfinished() && own.Err() != nil && a.engine.ctx.Err() == nil {
				job.Abort(verdict.Interrupted(own), at.Now)
			}
		}
		settings, _ := a.engine.Host.Settings() // a run under way does with the default
		at.Patience = settings.ApprovalPatience()
		a.jobs.Advance(at)
	}
	changed := a.jobs.Changes()
	if err := keepDecisions(a.engine.Host.Home, changed); err != nil {
		return err
	}
	return updateJobs(ctx, tx, changed)
}

func (a *attempt) keepPasses(ctx context.Context, tx store.Tx, passes []*schedule.Planned) (err error) {
	for i := 0; i < len(passes) && err == nil && a.trial == nil; i++ {
		err = a.engine.Explainer.RecordPass(ctx, tx, &a.run, passes[i].Job)
		if err == nil {
			err = cache.Keep(ctx, tx, passes[i].Job, passes[i].Check)
		}
	}
	return err
}

func updateJobs(ctx context.Context, tx store.Tx, jobs []*schedule.Planned) (err error) {
	for i := 0; i < len(jobs) && err == nil; i++ {
		err = tx.UpdateJob(ctx, jobs[i].Job)
	}
	return err
}

// keepDecisions gives a policy gate that has just judged its artifact.
func keepDecisions(dir home.Dir, changed []*schedule.Planned) error {
	for _, job := range changed {
		if !job.IsPolicyGate() || len(job.Artifacts) == 0 {
			continue
		}
		folder := runner.ArtifactDir(dir.Job(job.ID))
		err := os.MkdirAll(folder, 0o700)
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, policy.DecisionFile), policy.Decision(job.Result), 0o600)
		}
		if err != nil {
			return fmt.Errorf("cannot store the decision of %s: %w", job.Name, err)
		}
	}
	return nil
}

// concluded returns the run with its verdict.
func concluded(run store.Run, jobs []store.Job) store.Run {
	run.Paused, run.EndedAt = false, time.Now()
	run.Verification = ViewRun(run, jobs).Verification
	return run
}

// abort ends a run that cannot go on. Its fresh passes fall with it, because
// nobody saw whether the tree stayed as it was.
func (e *Engine) abort(ctx context.Context, id string, result verdict.Result) error {
	defer e.Feed.Publish(id)
	var run store.Run
	var jobs *schedule.Run // nil if the run had ended
	err := e.store.Write(ctx, func(tx store.Tx) (err error) {
		var stored []store.Job
		jobs = nil
		if run, stored, err = tx.Load(ctx, store.Target{RunID: id}); err != nil || run.Ended() {
			return err
		}
		jobs = schedule.Of(stored, nil)
		jobs.Abort(result, time.Now())
		if err := updateJobs(ctx, tx, jobs.Changes()); err != nil {
			return err
		}
		run = concluded(run, jobs.Records())
		return tx.EndRun(ctx, run)
	})
	if err == nil && jobs != nil {
		e.ended(run, jobs)
	}
	return err
}

// ended does what follows the storing of a verdict.
func (e *Engine) ended(run store.Run, jobs *schedule.Run) {
	e.Feed.announce(run, jobs.Records())
	if err := disk.RemoveAll(outputsDir(e.Host.Home, run.ID)); err != nil {
		e.log.Warn("cannot remove the outputs of the run", "run_id", run.ID, "error", err)
	}
}
