package heal

import (
	"context"
	"errors"

	"actiond/internal/forge/github"
	"actiond/internal/heal/chain"
)

// hopeless marks an error that trying again would not mend.
type hopeless struct{ error }

// step carries out the step that is due, and records its result. Only a failure to record is an error.
func (r *repository) step(ctx context.Context, c chain.Chain) error {
	result, err := r.carryOut(ctx, c)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx) // the next service takes the step again
	}
	if err != nil {
		stumbled := chain.Stumbled{Turn: c.Turn, Stumbles: c.Stumbles, Reason: r.setup.mask(err.Error())}
		if failure, known := errors.AsType[*github.Error](err); known {
			// A token can be renewed, and until then not even an issue could be opened.
			stumbled.Permanent = failure.Permanent() && failure.Kind != github.BadCredentials && failure.Kind != github.NoToken
			stumbled.RetryAt = failure.RetryAt
		} else {
			_, stumbled.Permanent = errors.AsType[hopeless](err)
		}
		result = stumbled
	}
	if result == nil {
		return nil
	}
	if c, err = r.apply(ctx, c.ID, result); err == nil && c.Waits() {
		_, _ = r.refresh(ctx, c) // news that came during the step was set aside; the next tick looks too
	}
	return err
}

// carryOut gives no result if the chain has meanwhile gone another way.
func (r *repository) carryOut(ctx context.Context, c chain.Chain) (chain.Event, error) {
	switch c.Step {
	case chain.Triage:
		return r.triage(ctx, c)
	case chain.Rerun:
		if now, err := r.refresh(ctx, c); err != nil || now.Turn != c.Turn { // the delay may have been long
			return nil, err
		}
		return chain.Reran{Turn: c.Turn}, r.rerun(ctx, c)
	case chain.Fix:
		return r.fix(ctx, c)
	case chain.Publish:
		return r.publish(ctx, c)
	case chain.Dispatch:
		return chain.Dispatched{Turn: c.Turn}, r.dispatch(ctx, c)
	case chain.Report:
		if err := r.withdrawPulls(ctx, c); err != nil {
			return nil, err
		}
		url, err := r.report(ctx, c)
		return chain.Reported{Turn: c.Turn, URL: url}, err
	case chain.Done, chain.Exhausted:
		return chain.Told{}, r.tellEnd(ctx, c)
	}
	return nil, errors.New(interrupted)
}

func (r *repository) rerun(ctx context.Context, c chain.Chain) error {
	latest, _, err := r.github.Run(ctx, c.Run.ID, 0, "")
	if err != nil || latest.Attempt > c.Run.Attempt {
		return err
	}
	return r.github.RerunFailedJobs(ctx, c.Run.ID)
}

// dispatch starts the workflow on our commit, if that still heads its branch and has no run.
func (r *repository) dispatch(ctx context.Context, c chain.Chain) error {
	name, commit := c.Branch, c.Head
	if last := c.Last(); last.Outcome == chain.AttemptProposed {
		name, commit = fixBranch(c, last.Commit), last.Commit
	}
	branch, err := r.github.Branch(ctx, name)
	if err != nil || branch.Head != commit {
		return err
	}
	if ci, err := r.judge(ctx, c.Run.WorkflowID, name, commit); err != nil || ci.Started {
		return err
	}
	return r.github.Dispatch(ctx, c.Run.WorkflowID, name)
}
