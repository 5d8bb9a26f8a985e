package engine

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/verdict"
	"actiond/internal/store"
	"actiond/internal/store/queue"
	"actiond/internal/sys/disk"
)

// A run that a check asks for has workers of its own, so that it never queues
// behind the runs that wait for that check's slot.
const (
	runTask       queue.Kind = "run"
	nestedRunTask queue.Kind = "nested_run"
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
	return map[queue.Kind]queue.Handler{runTask: e.execute, nestedRunTask: e.execute}
}

// StartQueued makes this the daemon's engine, and adopts the runs that the
// last daemon left. Start the queue afterwards.
func (e *Engine) StartQueued(ctx context.Context, tasks *queue.Queue) error {
	e.dispatch = queued{tasks}
	runs, err := e.store.Runs(ctx, store.RunFilter{Unfinished: true})
	for _, run := range runs {
		switch {
		case run.Paused:
		case run.Owner == "":
			_, adoptErr := e.adopt(ctx, run.ID)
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
	if run.work.Depth > 0 {
		return nestedRunTask
	}
	return runTask
}

// StartInline makes this the engine of one command. It shares the history, the
// cache and the workspaces with any daemon, and executes only its own runs.
func (e *Engine) StartInline() error {
	name := uuid.NewString()
	if err := os.MkdirAll(e.home.Path("owners"), 0o700); err != nil {
		return err
	}
	lock, err := disk.TryLock(e.home.Path("owners", name))
	if err != nil {
		return err
	}
	own := &inline{engine: e, name: name, lock: lock}
	e.dispatch = own
	e.ExpireApprovals(e.ctx)
	own.runs.Wait() // or the command's end would cancel the runs that this has woken
	return nil
}

type inline struct {
	engine *Engine
	name   string
	lock   *os.File // tells other processes that we are alive
	runs   sync.WaitGroup
}

func (i *inline) owner() string                                   { return i.name }
func (*inline) enqueue(context.Context, store.Tx, *liveRun) error { return nil }

func (i *inline) release(run *liveRun) {
	i.runs.Go(func() { _ = i.engine.execute(i.engine.ctx, run.id) }) // its followers get the error
	i.runs.Go(func() { i.engine.heedCancelRequests(run) })
}

func (i *inline) close() {
	i.runs.Wait()
	os.Remove(i.lock.Name())
	i.lock.Close()
}

// endIfOrphaned ends a run whose command died while running it without the daemon.
func (e *Engine) endIfOrphaned(ctx context.Context, run store.Run) error {
	if run.Owner == "" {
		return nil
	}
	lock, err := disk.TryLock(e.home.Path("owners", run.Owner))
	if errors.Is(err, disk.ErrLocked) {
		return nil
	}
	if err == nil {
		defer lock.Close()
		defer os.Remove(lock.Name())
	}
	return e.abort(ctx, run.ID, verdict.Errorf("the command that ran it without the daemon was killed"))
}
