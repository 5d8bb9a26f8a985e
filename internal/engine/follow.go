package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"actiond/internal/api"
	"actiond/internal/check"
	"actiond/internal/fault"
	"actiond/internal/plan"
	"actiond/internal/store"
	"actiond/internal/verdict"
)

// followPoll is how soon a follower sees a change made by another process.
const followPoll = 500 * time.Millisecond

// Follow waits for the verdict on a run, or on one job. progress, if not nil,
// hears the state at once, and of each change for as long as it asks for more.
// env brings back the secrets that a restart has lost.
func (e *Engine) Follow(ctx context.Context, id string, env []string, progress func(api.Run) (more bool)) (api.Run, error) {
	target, err := e.store.Resolve(ctx, id)
	if err != nil {
		return api.Run{}, err
	}
	changes, unsubscribe := e.Subscribe(target.RunID)
	defer unsubscribe()
	poll := time.NewTicker(followPoll)
	defer poll.Stop()
	live := e.liveRun(target.RunID)
	var ended <-chan struct{}
	if live != nil {
		ended = live.ended
		live.update(func() { live.followers++ })
		defer live.update(func() { live.followers-- })
	}
	for {
		run, jobs, err := e.load(ctx, target)
		if err != nil {
			return api.Run{}, err
		}
		if live != nil && len(env) > 0 {
			live.setCaller(plan.Caller(e.callerEnv(env), run.Location))
		}
		view := viewRun(run, jobs)
		// One job's pass counts only once its run has seen that the tree is unchanged.
		if target.JobID != "" && !unfinished(jobs[0]) && jobs[0].Outcome != verdict.Passed {
			view.Running = false
		}
		if !view.Running {
			return view, nil
		}
		if progress != nil && !progress(view) {
			progress = nil
		}
		wake := changes
		if progress == nil && ended != nil && target.JobID == "" {
			wake = nil // only the end matters
		}
		select {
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
	var executing bool
	if live.update(func() { executing = live.executing }); executing {
		return nil
	}
	// On a full disk the queue cannot hand the run out.
	return e.store.Write(ctx, func(tx store.Tx) error { return tx.Touch(ctx, run.ID) })
}

// Detach notes that someone wants the run's verdict without following it.
func (e *Engine) Detach(runID string) {
	if live := e.liveRun(runID); live != nil {
		live.update(func() { live.detached = true })
	}
}

// Abandon cancels a run for a follower that has lost interest, unless someone
// else wants its verdict.
func (e *Engine) Abandon(ctx context.Context, runID string) (api.Run, error) {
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
func (e *Engine) Cancel(ctx context.Context, id string, cause error) (api.Run, error) {
	target, err := e.store.Resolve(ctx, id)
	if err != nil {
		return api.Run{}, err
	}
	run, jobs, err := e.load(ctx, target)
	if err != nil {
		return api.Run{}, err
	}
	if !slices.ContainsFunc(jobs, unfinished) {
		return api.Run{}, fault.New(fault.Conflict, "%s has already ended", id)
	}
	result, live := verdict.Result{Outcome: verdict.Cancelled, Reason: cause.Error()}, e.liveRun(run.ID)
	if live != nil {
		live.cancel(target.JobID, cause)
	} else if run, err = e.store.Run(ctx, run.ID); err != nil { // it may just have paused
		return api.Run{}, err
	}
	switch {
	case live != nil || run.Paused:
		err = e.cancelHeld(ctx, target, result)
	case run.Owner != e.dispatch.owner():
		err = fault.New(fault.Conflict, "another process runs %s; interrupt it there", id)
	default:
		err = e.abort(ctx, run.ID, result)
	}
	if err != nil {
		return api.Run{}, err
	}
	return e.Follow(ctx, id, nil, nil)
}

// CancelAll stops every live run, and returns once they have stopped.
func (e *Engine) CancelAll(ctx context.Context, cause error) {
	runs := e.liveRuns()
	for _, live := range runs {
		live.cancel("", cause)
	}
	for _, live := range runs {
		select {
		case <-live.ended:
		case <-ctx.Done():
		}
	}
}

// Retry runs a job that did not pass, or all such jobs of a run, again on the same tree.
func (e *Engine) Retry(ctx context.Context, id string, env []string) (api.Run, error) {
	target, err := e.store.Resolve(ctx, id)
	if err != nil {
		return api.Run{}, err
	}
	run, jobs, err := e.load(ctx, target)
	if err != nil {
		return api.Run{}, err
	}
	s := submission{env: e.callerEnv(env), snapshot: run.Snapshot(), filter: check.Filter{Profile: run.Profile, Ref: run.Ref, Workflow: run.Workflow}, unattended: len(env) == 0, force: true, retried: map[string]store.Job{}}
	s.run.CreatedAt, s.run.Trigger, s.run.RetryOf, s.run.EventID = time.Now(), api.TriggerRetry, run.ID, run.EventID
	s.run.RepoName, s.run.Project, s.filter.Event = run.RepoName, run.Project, run.On
	if s.event, err = e.store.Event(ctx, run.ID); err != nil {
		return api.Run{}, err
	}
	for _, job := range jobs {
		// A run's verdict must still cover what was skipped behind its failures.
		blocked := target.JobID == "" && job.Outcome == verdict.Skipped && (len(job.Needs) > 0 || job.Kind == check.Gate)
		if job.Status == verdict.StatusFailed || job.Status == verdict.StatusCancelled || blocked {
			s.filter.Names, s.retried[job.Name] = append(s.filter.Names, job.Name), job
		}
	}
	switch {
	case len(s.retried) == 0:
		return api.Run{}, fault.New(fault.Conflict, "only what failed or was cancelled can be retried; `actiond check --force` runs a passing check again")
	case jobs[0].Key == "":
		return api.Run{}, fault.New(fault.Conflict, "the tree of that run could not be read; mend the cause and check again")
	}
	if s.repo, err = e.library.Open(run.Location, s.env); err != nil {
		return api.Run{}, err
	}
	defer s.repo.Close()
	return e.start(ctx, s)
}
