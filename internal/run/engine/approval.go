package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/run/schedule"
	"actiond/internal/store"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/world"
)

// A run whose remaining jobs all wait for approval is paused: it is only rows
// in the store, and belongs to no process until a decision wakes it.

// decision changes jobs of a run that no executor has.
type decision struct {
	run    store.Run
	jobs   *schedule.Run
	work   work
	caller environ.Env // what the run's secrets are taken from if it wakes
}

// decide stores the jobs that edit changes, and wakes their run if it is paused. What has waited too long expires first.
func (e *Engine) decide(ctx context.Context, runID string, env []string, edit func(*decision) error) error {
	e.admitting.Lock()
	defer e.admitting.Unlock()
	var woken *liveRun
	var refusal error
	err := e.store.Write(ctx, func(tx store.Tx) error {
		d, err := e.openDecision(ctx, tx, runID, env)
		if err != nil {
			return err
		}
		d.jobs.Expire(time.Now())
		changed := d.jobs.Changes()
		if refusal = edit(d); refusal == nil {
			changed = append(changed, d.jobs.Changes()...)
		}
		if err := updateJobs(ctx, tx, changed); err != nil || !d.run.Paused || len(changed) == 0 {
			return err
		}
		d.run.Paused, d.run.ResumedAt, d.run.Owner = false, time.Now(), e.dispatch.owner()
		if err := tx.UpdateRun(ctx, d.run); err != nil {
			return err
		}
		woken = e.live.track(runID, d.work, d.jobs.Records(), d.caller)
		return e.dispatch.enqueue(ctx, tx, woken)
	})
	switch {
	case woken != nil && err != nil:
		e.live.untrack(runID, err)
	case woken != nil:
		e.pausedCallers.Remove(runID)
		woken.detach()
		e.dispatch.release(woken)
	}
	e.Feed.Publish(runID)
	return cmp.Or(err, refusal)
}

func (e *Engine) openDecision(ctx context.Context, tx store.Tx, runID string, env []string) (*decision, error) {
	run, jobs, err := tx.Load(ctx, store.Target{RunID: runID})
	if err != nil {
		return nil, err
	}
	d := &decision{run: run}
	err = tx.Work(ctx, runID, &d.work)
	d.jobs = schedule.Of(jobs, d.work.Plan.Checks)
	if d.work.Unattended {
		d.caller = e.Host.Env(nil)
	}
	remembered, _ := e.pausedCallers.Get(runID)
	if live := e.live.get(runID); live != nil {
		remembered = live.secrets()
	}
	d.caller = d.caller.With(remembered).With(environ.Parse(env)).Select(d.work.Secrets...)
	return d, err
}

// Approve lets a waiting job go on or, given a run, all its waiting jobs, and returns the
// last of them. env is the approver's, from which the run's secrets are taken.
func (e *Engine) Approve(ctx context.Context, id string, env []string) (approved store.Job, err error) {
	target, err := e.store.Resolve(ctx, id)
	if err != nil {
		return approved, err
	}
	approver := environ.Parse(env)
	approval := store.Approval{By: cmp.Or(approver["USER"], approver["LOGNAME"], "the token's holder"), At: time.Now().UTC()}
	err = e.decide(ctx, target.RunID, env, func(d *decision) error {
		jobs := d.jobs.Approve(target.JobID, approval)
		if len(jobs) == 0 {
			return notWaiting(id, target, d.jobs.Records())
		}
		if lost := d.lostSecrets(); len(lost) > 0 {
			const text = "actiond stores no secrets and no longer has %s; run `actiond approve %s` in a shell that sets them"
			return fault.New(fault.Conflict, text, strings.Join(lost, ", "), id)
		}
		approved = jobs[len(jobs)-1].Job
		d.work.Place = world.Place{} // the approver vouches for this one
		if live := e.live.get(d.run.ID); live != nil {
			live.addSecrets(d.caller)
		}
		return nil
	})
	return approved, err
}

// Planned returns the checks of an unfinished run as they will run, for an approver to read.
func (e *Engine) Planned(ctx context.Context, runID string) ([]plan.Check, error) {
	var w work
	err := e.store.Work(ctx, runID, &w)
	return w.Plan.Checks, err
}

func notWaiting(id string, target store.Target, jobs []store.Job) error {
	i := slices.IndexFunc(jobs, func(job store.Job) bool {
		return job.ID == target.JobID || target.JobID == "" && !job.ExpiresAt.IsZero()
	})
	if i < 0 {
		const text = "no job of run %s waits for approval; `actiond list --status needs_approval` shows those that do"
		return fault.New(fault.Conflict, text, id)
	}
	job := jobs[i]
	if job.Approval != nil {
		return fault.New(fault.Conflict, "%s was approved already, by %s", job.Name, job.Approval.By)
	}
	why := cmp.Or(job.Reason, "it is "+string(job.Status()))
	return fault.New(fault.Conflict, "%s does not wait for approval: %s", job.Name, why)
}

// lostSecrets names the variables that the jobs still to run would lack.
func (d *decision) lostSecrets() (lost []string) {
	for _, job := range d.jobs.Jobs {
		if job.Unfinished() && job.State != store.Held {
			lost = append(lost, d.work.lost(job.Check, d.caller)...)
		}
	}
	slices.Sort(lost)
	return slices.Compact(lost)
}

// ExpireApprovals ends the jobs that have waited too long. It asks the store,
// since any process on this home may have left one waiting.
func (e *Engine) ExpireApprovals(ctx context.Context) {
	waiting, err := e.store.Jobs(ctx, store.JobFilter{Status: verdict.StatusNeedsApproval})
	for _, entry := range waiting {
		if entry.Run.Paused && entry.Job.IsOverdue(time.Now()) {
			err = errors.Join(err, e.decide(ctx, entry.Run.ID, nil, func(*decision) error { return nil }))
		}
	}
	if err != nil && ctx.Err() == nil {
		e.log.Error("cannot expire approvals", "error", err)
	}
}
