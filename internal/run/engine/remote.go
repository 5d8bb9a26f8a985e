package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/run/executor"
	"actiond/internal/run/fleet"
	"actiond/internal/run/schedule"
)

// workerPatience is how long a job that cannot run here waits for a fitting worker to connect.
const workerPatience = time.Minute

// distribute executes a stage here, on workers or both, and returns the tracked files that changed.
func (a *attempt) distribute(ctx context.Context, order executor.Order, jobs []*schedule.Planned) ([]string, error) {
	a.staged = order.Outputs.Save || order.Outputs.Restore
	here, parts := a.divide(jobs, order.Nested)
	changes, failures := make([][]string, len(parts)+1), make([]error, len(parts)+1)
	var running sync.WaitGroup
	for i, part := range parts {
		running.Go(func() { changes[i+1], failures[i+1] = a.executeRemotely(ctx, order, part) })
	}
	if len(here) > 0 {
		changes[0], failures[0] = a.engine.executor.Execute(ctx, a.share(order, here), a)
	}
	running.Wait()
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(changes...)))), errors.Join(failures...)
}

// share returns the order for some jobs of a stage.
func (a *attempt) share(order executor.Order, jobs []*schedule.Planned) executor.Order {
	order.Repo = order.Repo.Copy()
	for _, job := range jobs {
		failedIn := a.engine.Explainer.KnownFailures(a.engine.ctx, a.run, job.Check)
		item := executor.Item{ID: job.ID, Check: job.Check, Ctx: a.live.jobs[job.ID].ctx, FailedIn: failedIn}
		order.Jobs = append(order.Jobs, item)
	}
	return order
}

// divide keeps the jobs here unless they ask for labels, a worker is connected, or this machine has no slots.
func (a *attempt) divide(jobs []*schedule.Planned, nested bool) (here []*schedule.Planned, away []schedule.Part) {
	if a.trial != nil || a.live.work.Plan.Confined {
		return jobs, nil // only this machine can confine them
	}
	parts, preferWorkers := []schedule.Part{a.jobs.Whole(jobs)}, a.engine.noSlots.Load()
	if !a.staged {
		parts, preferWorkers = schedule.Divide(jobs), preferWorkers || a.engine.Fleet.Offers(nil)
	}
	for _, part := range parts {
		if len(part.Labels) == 0 && (!preferWorkers || nested || part.TiedHere() != "") {
			here = append(here, part.Jobs...)
		} else {
			away = append(away, part)
		}
	}
	return here, away
}

// executeRemotely queues jobs for a worker. Without one they run here, if they may.
func (a *attempt) executeRemotely(ctx context.Context, stage executor.Order, part schedule.Part) ([]string, error) {
	mayStay, patience := len(part.Labels) == 0 && !a.engine.noSlots.Load(), workerPatience
	if mayStay {
		patience = 0
	}
	if name := part.TiedHere(); name != "" {
		const text = "%s runs only on the daemon's machine, but shares its workspace with a check that has runs_on"
		a.giveUpOn(part.Jobs, fmt.Errorf(text, name))
		return nil, nil
	}
	order := a.share(stage, part.Jobs)
	wanted, stop := whileAnyLives(ctx, order.Jobs)
	defer stop()
	away := &remotePart{a, part.Jobs}
	changed, err := a.engine.Fleet.Execute(wanted, order, part.Labels, patience, away)
	switch {
	case err == nil || ctx.Err() != nil:
		return changed, err
	case mayStay && (errors.Is(err, fleet.ErrNoWorker) || errors.Is(err, fleet.ErrNotPortable)):
		return a.engine.executor.Execute(ctx, a.share(stage, away.jobs), a)
	case errors.Is(err, fleet.ErrNoWorker) && len(part.Labels) > 0:
		labels := strings.Join(part.Labels, ", ")
		err = fmt.Errorf("%w with the labels %s; start one with `actiond worker --label`", err, labels)
	}
	a.giveUpOn(away.jobs, err)
	return nil, nil
}

// remotePart observes the jobs that share a worker.
type remotePart struct {
	*attempt
	jobs []*schedule.Planned
}

// Lost implements fleet.Observer.
func (p *remotePart) Lost(items []executor.Item, cause error) []executor.Item {
	p.jobs = p.retake(p.jobs, cause)
	return slices.DeleteFunc(slices.Clone(items), func(item executor.Item) bool {
		return !slices.ContainsFunc(p.jobs, func(job *schedule.Planned) bool { return job.ID == item.ID })
	})
}

// whileAnyLives returns a context that ends once all the jobs are cancelled.
func whileAnyLives(ctx context.Context, items []executor.Item) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for _, item := range items {
			select {
			case <-item.Ctx.Done():
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}

// giveUpOn ends jobs that no executor will see through.
func (a *attempt) giveUpOn(jobs []*schedule.Planned, cause error) {
	a.change(func(now time.Time) {
		for _, job := range jobs {
			if own := a.live.jobs[job.ID].ctx; job.Unfinished() && own.Err() != nil {
				job.Abort(verdict.Interrupted(own), now)
			}
			job.Abort(verdict.Errorf("%v", cause), now)
		}
	})
}
