// Package engine is the life of a run: from a request to a snapshot, a plan, stored jobs and a verdict.
// Package schedule decides what happens to the jobs; the engine stores that, and has it carried out.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"actiond/internal/core/memo"
	"actiond/internal/run/cache"
	"actiond/internal/run/executor"
	"actiond/internal/run/explain"
	"actiond/internal/run/fleet"
	"actiond/internal/run/host"
	"actiond/internal/store"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// ErrShutdown means that the answer must come from the next daemon.
var ErrShutdown = errors.New("actiond is shutting down")

// Engine runs checks. It is safe for concurrent use.
type Engine struct {
	Host       *host.Host
	Fleet      *fleet.Fleet
	Explainer  *explain.Explainer
	Feed       Feed
	Operations Operations

	log      *slog.Logger
	store    *store.Store
	executor *executor.Executor
	cache    *cache.Cache
	noSlots  atomic.Bool // only what cannot run on a worker runs here
	dispatch dispatcher
	live     liveRuns

	pausedCallers memo.Table[string, environ.Env]  // the secrets of the runs that wait for approval
	lastSnapshots memo.Table[string, git.Snapshot] // by working tree; see Submit

	ctx      context.Context // ends at shutdown
	shutdown context.CancelCauseFunc

	// admitting makes "join, reuse or start" one step, so equal requests share a run.
	admitting sync.Mutex
	trimming  sync.WaitGroup // see trimAfter
}

// New returns an engine on the store. Call one of its Start methods next.
func New(dir home.Dir, db *store.Store, log *slog.Logger) *Engine {
	e := &Engine{
		Host: host.New(dir), Fleet: fleet.New(dir, log), log: log, store: db, executor: executor.New(dir, 1, log),
		cache:         cache.New(dir, db),
		pausedCallers: memo.New[string, environ.Env](1024), lastSnapshots: memo.New[string, git.Snapshot](256),
	}
	e.Explainer = explain.New(e.Host, db)
	e.ctx, e.shutdown = context.WithCancelCause(context.Background())
	e.live = liveRuns{ctx: e.ctx, feed: &e.Feed, byID: map[string]*liveRun{}}
	e.ReadSlots()
	return e
}

// ReadSlots takes the number of job slots from the settings as they are now.
func (e *Engine) ReadSlots() {
	settings, _ := e.Host.Settings() // every request reports a broken file
	e.executor.SetSlots(max(1, settings.Slots))
	e.noSlots.Store(settings.Slots == 0)
}

// LiveRuns counts the runs that are queued or running. One that waits for approval is neither.
func (e *Engine) LiveRuns() int { return len(e.live.all()) }

// Learning counts the workspaces in which tests run again in idle time, to learn what they execute.
func (e *Engine) Learning() int { return e.executor.SpareWork() }

// Interrupt stops the running jobs without ending them: the next daemon runs
// them again. Followers are let go, so that they can reconnect.
func (e *Engine) Interrupt() { e.shutdown(ErrShutdown) }

// Interrupted is closed by Interrupt.
func (e *Engine) Interrupted() <-chan struct{} { return e.ctx.Done() }

// Close waits for the engine's goroutines. Stop the queue before it.
func (e *Engine) Close() {
	e.Interrupt()
	if e.dispatch != nil {
		e.dispatch.close()
	}
	e.executor.Close()
	e.trimming.Wait()
}
