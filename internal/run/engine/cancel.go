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
)

// Abandon cancels a run for a follower that has lost interest, unless someone else wants its verdict.
func (e *Engine) Abandon(ctx context.Context, runID string) (verdict.Run, error) {
	live := e.live.get(runID)
	if live == nil || live.isShared() {
		return e.Run(ctx, runID)
	}
	live.cancel("", errors.New("interrupted"))
	return e.Follow(ctx, runID, nil, nil)
}

// Cancel stops a job or a run, and returns once it has stopped.
func (e *Engine) Cancel(ctx context.Context, id string, cause error) (verdict.Run, error) {
	request, err := e.Stop(ctx, id, cause)
	if request != "" {
		defer os.Remove(request)
	}
	if err != nil {
		return verdict.Run{}, err
	}
	return e.Follow(ctx, id, nil, nil)
}

// Stop is Cancel without the wait. If another command runs the job, it returns the file that asks that one to stop.
func (e *Engine) Stop(ctx context.Context, id string, cause error) (request string, err error) {
	target, run, jobs, err := e.store.Find(ctx, id)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(jobs, store.Job.Unfinished) {
		return "", fault.New(fault.Conflict, "%s has already ended", id)
	}
	result, live := verdict.Result{Outcome: verdict.Cancelled, Reason: cause.Error()}, e.live.get(run.ID)
	if live != nil {
		live.cancel(target.JobID, cause)
	} else if run, err = e.store.Run(ctx, run.ID); err != nil { // it may just have paused
		return "", err
	}
	switch {
	case live != nil || run.Paused:
	case run.Owner == e.dispatch.owner():
		return "", e.abort(ctx, run.ID, result)
	case run.Owner == "":
		return "", fault.New(fault.Conflict, "the daemon runs %s; cancel it from where the daemon can be reached", id)
	default:
		request = cancelRequest(e.Host.Home, run.Owner, cmp.Or(target.JobID, run.ID))
		err = os.WriteFile(request, nil, 0o600)
	}
	return request, errors.Join(err, e.decide(ctx, run.ID, nil, func(d *decision) error {
		d.jobs.Withdraw(target.JobID, result, time.Now())
		return nil
	}))
}

// CancelAll stops every live run, and returns once they have stopped.
func (e *Engine) CancelAll(ctx context.Context, cause error) {
	runs := e.live.all()
	for _, live := range runs {
		live.cancel("", cause)
	}
	await(ctx, runs...)
}

// Await returns once a run has stopped. Unlike a follower, it does not keep the run from being superseded.
func (e *Engine) Await(ctx context.Context, runID string) {
	if live := e.live.get(runID); live != nil {
		await(ctx, live)
	}
}

// AwaitAll returns once the runs that are live now have stopped.
func (e *Engine) AwaitAll(ctx context.Context) { await(ctx, e.live.all()...) }

func await(ctx context.Context, runs ...*liveRun) {
	for _, live := range runs {
		select {
		case <-live.ended:
		case <-ctx.Done():
		}
	}
}
