package engine

import (
	"context"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/store"
)

// FollowPoll is how soon a follower sees a change made by another process.
const FollowPoll = 500 * time.Millisecond

// Follow waits for the verdict on a run, or on one job. progress, if not nil,
// hears the state at once, of each failure, and of each other change for as long as it asks for more.
// env brings back the secrets that a restart has lost.
func (e *Engine) Follow(ctx context.Context, id string, env []string, progress func(verdict.Run) (more bool)) (verdict.Run, error) {
	target, err := e.store.Resolve(ctx, id)
	if err != nil {
		return verdict.Run{}, err
	}
	changes, unsubscribe := e.Feed.Subscribe(target.RunID)
	defer unsubscribe()
	poll := time.NewTicker(FollowPoll)
	defer poll.Stop()
	live := e.live.get(target.RunID)
	var ended <-chan struct{}
	if live != nil {
		ended = live.ended
		defer live.follow()()
	}
	for wantsAll, isNews := true, true; ; {
		var failed <-chan struct{}
		if live != nil && progress != nil {
			failed = live.nextFailure()
		}
		run, jobs, err := e.store.Load(ctx, target)
		if err != nil {
			return verdict.Run{}, err
		}
		if live != nil && len(env) > 0 {
			live.setCaller(plan.Caller(e.Host.Env(env), run.Location))
		}
		view := ViewRun(run, jobs)
		// One job's pass counts only once its run has seen that the tree is unchanged.
		if target.JobID != "" && !jobs[0].Unfinished() && jobs[0].Outcome != verdict.Passed {
			view.Running = false
		}
		if !view.Running {
			return view, nil
		}
		if isNews {
			wantsAll = progress != nil && progress(view)
		}
		wake := changes
		if isNews = wantsAll; !wantsAll && ended != nil && target.JobID == "" {
			wake = nil // only failures and the end matter
		}
		select {
		case <-failed:
			isNews = true
		case <-ctx.Done():
			return view, context.Cause(ctx)
		case <-e.ctx.Done():
			return view, ErrShutdown
		case <-wake:
		case <-ended:
			if ended, err = nil, live.failure; err != nil {
				return view, err
			}
		case <-poll.C:
			if err := e.inspect(ctx, run, live); err != nil {
				return view, err
			}
		}
	}
}

// inspect finds the reasons why a run would never end by itself.
func (e *Engine) inspect(ctx context.Context, run store.Run, live *liveRun) error {
	if live == nil {
		return e.endIfOrphaned(ctx, run)
	}
	if live.executing.Load() {
		return nil
	}
	// On a full disk the queue cannot hand the run out.
	return e.store.Write(ctx, func(tx store.Tx) error { return tx.Touch(ctx, run.ID) })
}
