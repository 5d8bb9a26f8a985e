package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/store"
	"actiond/internal/sys/disk"
)

// Detach notes that someone wants the run's verdict without following it.
func (e *Engine) Detach(runID string) {
	if live := e.liveRun(runID); live != nil {
		live.update(func() { live.detached = true })
	}
}

// Abandon cancels a run for a follower that has lost interest, unless someone
// else wants its verdict.
func (e *Engine) Abandon(ctx context.Context, runID string) (verdict.Run, error) {
	if live := e.liveRun(runID); live != nil {
		var shared bool
		if live.update(func() { shared = live.detached || live.followers > 1 }); !shared {
			live.cancel("", errors.New("interrupted"))
			return e.Follow(ctx, runID, nil, nil)
		}
	}
	return e.Run(ctx, runID)
}

// Cancel stops a job or a run, and returns once it has stopped.
func (e *Engine) Cancel(ctx context.Context, id string, cause error) (verdict.Run, error) {
	target, run, jobs, err := e.store.Find(ctx, id)
	if err != nil {
		return verdict.Run{}, err
	}
	if !slices.ContainsFunc(jobs, store.Job.Unfinished) {
		return verdict.Run{}, fault.New(fault.Conflict, "%s has already ended", id)
	}
	result, live := verdict.Result{Outcome: verdict.Cancelled, Reason: cause.Error()}, e.liveRun(run.ID)
	if live != nil {
		live.cancel(target.JobID, cause)
	} else if run, err = e.store.Run(ctx, run.ID); err != nil { // it may just have paused
		return verdict.Run{}, err
	}
	switch {
	case live != nil || run.Paused:
		err = e.cancelHeld(ctx, target, result)
	case run.Owner == e.dispatch.owner():
		err = e.abort(ctx, run.ID, result)
	case run.Owner == "":
		err = fault.New(fault.Conflict, "the daemon runs %s; cancel it from where the daemon can be reached", id)
	default:
		request := e.cancelRequest(run.Owner, cmp.Or(target.JobID, run.ID))
		defer os.Remove(request)
		err = errors.Join(os.WriteFile(request, nil, 0o600), e.cancelHeld(ctx, target, result))
	}
	if err != nil {
		return verdict.Run{}, err
	}
	return e.Follow(ctx, id, nil, nil)
}

// cancelRequest is the file that asks a command's own engine to stop a job or a run.
// That engine has no socket, and no signal may reach its sandbox.
func (e *Engine) cancelRequest(owner, id string) string {
	return e.home.Path("owners", owner+".cancel-"+id)
}

// heedCancelRequests returns once the run has ended.
func (e *Engine) heedCancelRequests(run *liveRun) {
	isAsked := func(id string) bool { return disk.StampOf(e.cancelRequest(e.dispatch.owner(), id)).Exists() }
	poll := time.NewTicker(FollowPoll)
	defer poll.Stop()
	for {
		select {
		case <-run.ended:
			return
		case <-e.ctx.Done():
			return
		case <-poll.C:
		}
		for id := range run.jobs {
			if isAsked(id) || isAsked(run.id) {
				run.cancel(id, errors.New("cancelled by another command"))
			}
		}
	}
}

// CancelAll stops every live run, and returns once they have stopped.
func (e *Engine) CancelAll(ctx context.Context, cause error) {
	runs := e.liveRuns()
	for _, live := range runs {
		live.cancel("", cause)
	}
	await(ctx, runs)
}

// AwaitAll returns once the runs that are live now have stopped.
func (e *Engine) AwaitAll(ctx context.Context) { await(ctx, e.liveRuns()) }

func await(ctx context.Context, runs []*liveRun) {
	for _, live := range runs {
		select {
		case <-live.ended:
		case <-ctx.Done():
		}
	}
}
