package engine

import (
	"context"
	"errors"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/store"
	"actiond/internal/store/queue"
)

// Each kind has workers of its own. So a run that a check asks for never queues behind those that
// wait for that check's slot, and one that a person asks for never behind a flood of pushes.
const (
	runTask           queue.Kind = "run"
	unattendedRunTask queue.Kind = "unattended_run"
	nestedRunTask     queue.Kind = "nested_run"
)

// dispatcher gets stored runs executed.
type dispatcher interface {
	// owner marks the runs that only this process may execute. It is empty for the daemon.
	owner() string
	// enqueue is called in the transaction that stores the run, and release after its commit.
	enqueue(ctx context.Context, tx store.Tx, run *liveRun) error
	release(run *liveRun)
	close()
}

// Handlers returns the engine's share of the daemon's queue.
func (e *Engine) Handlers() map[queue.Kind]queue.Handler {
	execute := func(ctx context.Context, id string) error { return e.execute(ctx, id, nil) }
	return map[queue.Kind]queue.Handler{runTask: execute, unattendedRunTask: execute, nestedRunTask: execute}
}

// StartQueued makes this the daemon's engine, and adopts the runs that the
// last daemon left. Start the queue afterwards.
func (e *Engine) StartQueued(ctx context.Context, tasks *queue.Queue) error {
	e.dispatch = queued{tasks}
	e.Fleet.UseQueue(tasks)
	runs, err := e.store.Runs(ctx, store.RunFilter{Unfinished: true, WithTrials: true})
	for _, run := range runs {
		switch {
		case run.Paused:
		case run.Owner == "" && run.Trial != "":
			err = errors.Join(err, e.abort(ctx, run.ID, verdict.Errorf("actiond restarted, which ended its fix")))
		case run.Owner == "":
			_, adoptErr := e.live.adopt(ctx, e.store, run.ID)
			err = errors.Join(err, adoptErr)
		default:
			err = errors.Join(err, e.endIfOrphaned(ctx, run))
		}
	}
	e.ExpireApprovals(ctx)
	return err
}

type queued struct{ tasks *queue.Queue }

func (queued) owner() string { return "" }
func (queued) close()        {}

func (q queued) enqueue(ctx context.Context, tx store.Tx, run *liveRun) error {
	return q.tasks.Add(ctx, tx.SQL, taskKind(run), run.id, time.Time{})
}

func (q queued) release(run *liveRun) { q.tasks.Wake(taskKind(run)) }

func taskKind(run *liveRun) queue.Kind {
	switch {
	case run.work.Depth > 0:
		return nestedRunTask
	case run.work.Unattended || run.work.Background:
		return unattendedRunTask
	}
	return runTask
}
