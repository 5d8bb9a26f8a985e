package engine

import (
	"context"
	"slices"

	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/run/runner"
	"actiond/internal/run/workspace"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// Trial is checks that a fix runs on a tree of its own. It is stored like any run and shares the machine's slots,
// but it neither reuses nor earns a pass, and leaves nothing in the ledger.
type Trial struct {
	Purpose   string // a few words, such as "proof of round 2"
	Repo      *git.Repo
	Snapshot  git.Snapshot
	Plan      plan.Plan // all its checks run, one at a time, since they share private caches
	Caller    environ.Env
	Confine   runner.Confine
	Workspace *workspace.Workspace // the caller holds and keeps it
}

// Try carries a trial out, and returns its verdict. The end of ctx cancels it.
func (e *Engine) Try(ctx context.Context, trial Trial) (verdict.Run, error) {
	d := e.newDraft(TriggerFix, trial.Caller.List())
	d.repo, d.plan, d.caller, d.force, d.run.Trial = trial.Repo, trial.Plan, trial.Caller, true, trial.Purpose
	d.plan.Checks = slices.Clone(d.plan.Checks)
	for i := range d.plan.Checks {
		d.plan.Checks[i].Key, d.plan.Checks[i].Exclusive = "", TriggerFix // its keys are those of another tree
	}
	d.describe(trial.Snapshot)
	d.run.Partial = true
	run, err := e.admitOne(ctx, &d)
	if err != nil || d.live == nil {
		return run, err
	}
	d.live.detach()
	defer context.AfterFunc(ctx, func() { d.live.cancel("", context.Cause(ctx)) })()
	if err := e.execute(context.WithoutCancel(ctx), run.RunID, &trial); err != nil {
		return run, err
	}
	return e.Run(context.WithoutCancel(ctx), run.RunID)
}
