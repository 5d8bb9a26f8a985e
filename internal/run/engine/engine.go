// Package engine is the life of a run: snapshot, plan, cache, queue, verdict.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"actiond/internal/core/memo"
	"actiond/internal/run/executor"
	"actiond/internal/run/fleet"
	"actiond/internal/run/plan"
	"actiond/internal/run/plugin"
	"actiond/internal/store"
	"actiond/internal/sys/config"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// ErrShutdown means that the answer must come from the next daemon.
var ErrShutdown = errors.New("actiond is shutting down")

// Engine runs checks. It is safe for concurrent use.
type Engine struct {
	home     home.Dir
	log      *slog.Logger
	store    *store.Store
	library  *git.Library
	planner  *plan.Planner
	executor *executor.Executor
	fleet    *fleet.Fleet
	noSlots  atomic.Bool // only what cannot run on a worker runs here
	dispatch dispatcher
	changes  hub
	finder   plugin.Finder
	inbox    inbox

	pausedCallers memo.Table[string, environ.Env]  // the secrets of the runs that wait for approval
	lastSnapshots memo.Table[string, git.Snapshot] // by working tree; see guess

	ctx      context.Context // ends at shutdown
	shutdown context.CancelCauseFunc

	// admitting makes "join, reuse or start" one step, so equal requests share a run.
	admitting sync.Mutex
	trimming  sync.WaitGroup // see trimAfter

	mu   sync.Mutex
	live map[string]*liveRun
	env  environ.Env // for requests without a caller

	observers  []func(Notice)
	serviceDir string // where `actiond start` was run
}

// New returns an engine on the store. Call one of its Start methods next.
func New(dir home.Dir, db *store.Store, log *slog.Logger) *Engine {
	e := &Engine{
		home: dir, log: log, store: db, library: git.NewLibrary(dir.Repos()), planner: plan.NewPlanner(),
		pausedCallers: memo.New[string, environ.Env](1024), lastSnapshots: memo.New[string, git.Snapshot](256),
		live: map[string]*liveRun{}, env: environ.Parse(os.Environ()),
	}
	e.executor, e.fleet = executor.New(dir, 1, log), fleet.New(dir, log)
	e.ReadSlots()
	e.ctx, e.shutdown = context.WithCancelCause(context.Background())
	return e
}

// ReadSlots takes the number of job slots from the settings as they are now.
func (e *Engine) ReadSlots() {
	settings, _ := e.settings() // every request reports a broken file
	e.executor.SetSlots(max(1, settings.Slots))
	e.noSlots.Store(settings.Slots == 0)
}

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

// SetEnv sets the environment of requests that have no caller. Such runs of
// the last daemon get from it the secrets that the restart has lost.
func (e *Engine) SetEnv(env []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.env = environ.Parse(env)
	for _, live := range e.live {
		if live.work.Unattended {
			live.setCaller(e.env)
		}
	}
}

// EnvOf returns a caller's environment or, if that is empty, the one for requests without a caller.
func (e *Engine) EnvOf(env []string) []string { return e.callerEnv(env).List() }

func (e *Engine) callerEnv(env []string) environ.Env {
	if len(env) > 0 {
		return environ.Parse(env)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.env
}

// settings reads config.json anew, so that an edit needs no restart.
func (e *Engine) settings() (config.Config, error) { return config.Load(e.ConfigPath()) }

// ConfigPath returns the file of settings that the engine reads.
func (e *Engine) ConfigPath() string { return config.Path(e.home, e.callerEnv(nil)) }
