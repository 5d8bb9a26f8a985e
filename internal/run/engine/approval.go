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
	"actiond/internal/door/api"
	"actiond/internal/store"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/world"
)

// A run whose remaining jobs all wait for approval is paused: it is only rows
// in the store, and belongs to no process until a decision wakes it.

func (e *Engine) approvalPatience() time.Duration {
	settings, _ := e.settings() // a run under way does with the default
	return settings.ApprovalPatience()
}

func (a *attempt) pause(ctx context.Context, tx store.Tx) error {
	a.run.Paused, a.run.Owner = true, ""
	a.live.update(func() { a.pausedCallers.Add(a.run.ID, a.live.caller.Select(a.live.work.Secrets...)) })
	return tx.UpdateRun(ctx, a.run)
}

// ExpireApprovals ends the jobs that have waited too long. It asks the store,
// since any process on this home may have left one waiting.
func (e *Engine) ExpireApprovals(ctx context.Context) {
	waiting, err := e.store.Jobs(ctx, store.JobFilter{Status: verdict.StatusNeedsApproval})
	for _, entry := range waiting {
		if entry.Run.Paused && expireIfDue(&entry.Job) {
			err = errors.Join(err, e.expire(ctx, entry.Run.ID))
		}
	}
	if err != nil && ctx.Err() == nil {
		e.log.Error("cannot expire approvals", "error", err)
	}
}

// decision changes jobs of a run that no executor has.
type decision struct {
	run    store.Run
	jobs   []store.Job
	work   work
	caller environ.Env // what the run's secrets are taken from if it wakes
}

// decide stores the jobs whose status edit changes, and wakes their run if it is paused.
func (e *Engine) decide(ctx context.Context, runID string, env []string, edit func(*decision) error) error {
	e.admitting.Lock()
	defer e.admitting.Unlock()
	var woken *liveRun
	err := e.store.Write(ctx, func(tx store.Tx) (err error) {
		d, err := e.openDecision(ctx, tx, runID, env)
		if err != nil {
			return err
		}
		before, changed := slices.Clone(d.jobs), false
		err = edit(d)
		for i := 0; i < len(d.jobs) && err == nil; i++ {
			if d.jobs[i].Status != before[i].Status {
				changed, err = true, tx.UpdateJob(ctx, d.jobs[i])
			}
		}
		if err != nil || !d.run.Paused || !changed {
			return err
		}
		d.run.Paused, d.run.ResumedAt, d.run.Owner = false, time.Now(), e.dispatch.owner()
		if err := tx.UpdateRun(ctx, d.run); err != nil {
			return err
		}
		woken = e.track(runID, d.work, d.jobs, d.caller)
		return e.dispatch.enqueue(ctx, tx, woken)
	})
	switch {
	case woken != nil && err != nil:
		e.untrack(runID, err)
	case woken != nil:
		e.pausedCallers.Remove(runID)
		e.Detach(runID)
		e.dispatch.release(woken)
	}
	e.changes.publish(runID)
	return err
}

func (e *Engine) openDecision(ctx context.Context, tx store.Tx, runID string, env []string) (d *decision, err error) {
	d = &decision{}
	if d.run, err = tx.Run(ctx, runID); err != nil {
		return nil, err
	}
	if d.jobs, err = tx.JobsOf(ctx, runID); err != nil {
		return nil, err
	}
	err = tx.Work(ctx, runID, &d.work)
	if d.work.Unattended {
		d.caller = e.callerEnv(nil)
	}
	remembered, _ := e.pausedCallers.Get(runID)
	live := e.liveRun(runID)
	if live != nil {
		live.update(func() { remembered = live.caller })
	}
	d.caller = d.caller.With(remembered).With(environ.Parse(env)).Select(d.work.Secrets...)
	return d, err
}

// Approve lets a waiting job go on or, given a run, all its waiting jobs. env
// is the approver's, from which the run's secrets are taken.
func (e *Engine) Approve(ctx context.Context, id string, env []string) (api.Approved, error) {
	target, err := e.store.Resolve(ctx, id)
	if err == nil {
		err = e.expire(ctx, target.RunID)
	}
	if err != nil {
		return api.Approved{}, err
	}
	approver := environ.Parse(env)
	approval := &store.Approval{By: cmp.Or(approver["USER"], approver["LOGNAME"], "the token's holder"), At: time.Now().UTC()}
	reply := api.Approved{Status: "success", RunID: target.RunID}
	err = e.decide(ctx, target.RunID, env, func(d *decision) error {
		for i := range d.jobs {
			if job := &d.jobs[i]; !expireIfDue(job) && awaitsApproval(*job) && (target.JobID == "" || target.JobID == job.ID) {
				job.Status, job.Approval, job.Progress = verdict.StatusPending, approval, ""
				reply.JobID, reply.Message = job.ID, job.Name+" is approved"
			}
		}
		if reply.JobID == "" {
			return notWaiting(id, target, d.jobs)
		}
		d.work.Place = world.Place{} // the approver vouches for this one
		if lost := d.lostSecrets(); len(lost) > 0 {
			return fault.New(fault.Conflict, "actiond stores no secrets and no longer has %s; run `actiond approve %s` in a shell that sets them", strings.Join(lost, ", "), id)
		}
		if live := e.liveRun(d.run.ID); live != nil {
			live.setCaller(d.caller)
			live.update(func() { live.caller = live.caller.With(d.caller) })
		}
		return nil
	})
	return reply, err
}

func notWaiting(id string, target store.Target, jobs []store.Job) error {
	i := slices.IndexFunc(jobs, func(job store.Job) bool {
		return job.ID == target.JobID || target.JobID == "" && !job.ExpiresAt.IsZero()
	})
	switch {
	case i < 0:
		return fault.New(fault.Conflict, "no job of run %s waits for approval; `actiond list --status needs_approval` shows those that do", id)
	case jobs[i].Approval != nil:
		return fault.New(fault.Conflict, "%s was approved already, by %s", jobs[i].Name, jobs[i].Approval.By)
	}
	return fault.New(fault.Conflict, "%s does not wait for approval: %s", jobs[i].Name, cmp.Or(jobs[i].Reason, "it is "+string(jobs[i].Status)))
}

// lostSecrets names the variables that the jobs still to run would lack.
func (d *decision) lostSecrets() (lost []string) {
	absent := slices.DeleteFunc(slices.Clone(d.work.Secrets), func(name string) bool { _, ok := d.caller[name]; return ok })
	for i, c := range d.work.Plan.Checks {
		if c.HasCommand() && d.jobs[i].Unfinished() && !awaitsApproval(d.jobs[i]) {
			lost = append(lost, lostBy(d.work.Plan, c, absent)...)
		}
	}
	slices.Sort(lost)
	return slices.Compact(lost)
}

// expire ends the jobs of a run that have waited too long.
func (e *Engine) expire(ctx context.Context, runID string) error {
	return e.decide(ctx, runID, nil, func(d *decision) error {
		for i := range d.jobs {
			expireIfDue(&d.jobs[i])
		}
		return nil
	})
}

// cancelHeld ends the target's jobs that no executor would.
func (e *Engine) cancelHeld(ctx context.Context, target store.Target, result verdict.Result) error {
	return e.decide(ctx, target.RunID, nil, func(d *decision) error {
		for i := range d.jobs {
			job := &d.jobs[i]
			if (awaitsApproval(*job) || d.run.Paused && job.Unfinished()) && (target.JobID == "" || target.JobID == job.ID) {
				job.End(result, time.Now())
			}
		}
		return nil
	})
}

// equalPausedRun keeps a repeated request from asking for the same approval twice.
func (e *Engine) equalPausedRun(ctx context.Context, like store.Run, requestKey string) (string, error) {
	runs, err := e.store.Runs(ctx, store.RunFilter{RepoID: like.RepoID, Tree: like.Tree, Unfinished: true})
	for _, run := range runs {
		var w work
		if err := e.store.Work(ctx, run.ID, &w); err != nil {
			return "", err
		}
		jobs, err := e.store.JobsOf(ctx, run.ID)
		spoilt := func(job store.Job) bool {
			return expireIfDue(&job) || !job.Unfinished() && job.Status != verdict.StatusDone
		}
		if err != nil || run.Paused && w.RequestKey == requestKey && !slices.ContainsFunc(jobs, spoilt) {
			return run.ID, err
		}
	}
	return "", err
}
