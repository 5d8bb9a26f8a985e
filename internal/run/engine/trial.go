package engine

import (
	"context"
	"slices"

	"actiond/internal/core/verdict"
	"actiond/internal/run/executor"
	"actiond/internal/run/plan"
	"actiond/internal/run/schedule"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// Trial is checks that a fix runs on a tree of its own. It is stored like any run and shares the machine's slots,
// but it neither reuses nor earns a pass, leaves nothing in the ledger, and does not outlive its process.
type Trial struct {
	Purpose  string // a few words, such as "proof of round 2"
	Repo     *git.Repo
	Snapshot git.Snapshot
	Plan     plan.Plan // all its checks run
	Caller   environ.Env
	Within   string // the job whose check has asked for the fix, if any
	Awaited  bool   // a person waits for it
	// Without a Workspace it runs as any check does. Its Plan must then be that of its tree.
	executor.Bench
}

// Try carries a trial out, and returns its verdict. The end of ctx cancels it. stored hears of it before it starts.
func (e *Engine) Try(ctx context.Context, trial Trial, stored func(verdict.Run)) (verdict.Run, error) {
	d := e.newDraft(TriggerFix, trial.Caller.List())
	d.repo, d.plan, d.caller, d.force, d.run.Trial = trial.Repo, trial.Plan, trial.Caller, true, trial.Purpose
	d.depth, d.plan.Checks = e.live.depthOf(trial.Within), slices.Clone(d.plan.Checks)
	for i := range d.plan.Checks {
		d.plan.Checks[i].Key = "" // which may be that of another tree
		if trial.Workspace != nil {
			d.plan.Checks[i].Exclusive = TriggerFix // they share private caches
		}
	}
	d.describe(trial.Snapshot)
	d.run.Partial = true
	run, err := e.admitOne(ctx, &d)
	if err != nil {
		return run, err
	}
	stored(run)
	if d.live == nil {
		return run, nil
	}
	d.live.detach()
	if trial.Awaited {
		defer d.live.follow()()
	}
	if own, isInline := e.dispatch.(*inline); isInline {
		own.runs.Go(func() { own.heedCancelRequests(d.live) })
	}
	defer context.AfterFunc(ctx, func() { d.live.cancel("", context.Cause(ctx)) })()
	if err := e.execute(context.WithoutCancel(ctx), run.RunID, &trial); err != nil {
		return run, err
	}
	return e.Run(context.WithoutCancel(ctx), run.RunID)
}

// SetUp runs only the set-ups of a trial, and stores nothing but their logs, in that folder.
// One that fails is no error.
func (e *Engine) SetUp(ctx context.Context, trial Trial, logs string) error {
	order := executor.Order{
		Repo: trial.Repo, Snapshot: trial.Snapshot, Plan: trial.Plan, Caller: trial.Caller,
		Nested: e.live.depthOf(trial.Within) > 0, Bench: trial.Bench,
	}
	if trial.Awaited {
		order.Priority = func() schedule.Priority { return schedule.Awaited }
	}
	return e.executor.SetUp(ctx, order, logs)
}
