package engine

import (
	"context"
	"sync"

	"actiond/internal/core/verdict"
	"actiond/internal/store"
)

// hub tells subscribers that a run has changed. They read the change from the store.
type hub struct {
	mu          sync.Mutex
	subscribers map[chan struct{}]string
}

// Subscribe returns a channel that signals changes to one run or, with an
// empty id, to any. A slow subscriber misses signals but never the last.
func (e *Engine) Subscribe(runID string) (changes <-chan struct{}, unsubscribe func()) {
	h, signals := &e.changes, make(chan struct{}, 1)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscribers == nil {
		h.subscribers = map[chan struct{}]string{}
	}
	h.subscribers[signals] = runID
	return signals, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.subscribers, signals)
	}
}

func (h *hub) publish(runID string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for signals, wanted := range h.subscribers {
		if wanted == "" || wanted == runID {
			select {
			case signals <- struct{}{}:
			default:
			}
		}
	}
}

// Notice tells an observer of a run. Run.Running is false once it has ended.
type Notice struct {
	Run     verdict.Run
	EventID string
	Trigger string
	On      string // check.OnPush or check.OnTag
}

// Observe has observer told of each run when it is stored and when it ends: in
// that order, and only once for a run that had nothing to execute. The engine
// waits for it, so it must neither block nor call the engine.
func (e *Engine) Observe(observer func(Notice)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.observers = append(e.observers, observer)
}

func (e *Engine) observing() []func(Notice) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.observers
}

func (e *Engine) announce(run store.Run, jobs []store.Job) {
	for _, observer := range e.observing() {
		observer(Notice{Run: ViewRun(run, jobs), EventID: run.EventID, Trigger: run.Trigger, On: run.On})
	}
}

// announceStored tells the observers of a run as it now stands in the store.
func (e *Engine) announceStored(ctx context.Context, id string) {
	if len(e.observing()) == 0 {
		return
	}
	run, jobs, err := e.store.Load(ctx, store.Target{RunID: id})
	if err != nil {
		e.log.Error("cannot announce the run", "run_id", id, "error", err)
		return
	}
	e.announce(run, jobs)
}
