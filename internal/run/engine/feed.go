package engine

import (
	"sync"

	"actiond/internal/core/verdict"
	"actiond/internal/store"
)

// Feed tells others of the engine's runs.
type Feed struct {
	mu          sync.Mutex
	subscribers map[chan struct{}]string
	observers   []func(Notice)
}

// Subscribe returns a channel that signals changes to one run or, with an empty id, to any.
// Subscribers read the change from the store. A slow one misses signals but never the last.
func (f *Feed) Subscribe(runID string) (changes <-chan struct{}, unsubscribe func()) {
	signals := make(chan struct{}, 1)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.subscribers == nil {
		f.subscribers = map[chan struct{}]string{}
	}
	f.subscribers[signals] = runID
	return signals, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.subscribers, signals)
	}
}

// Publish signals that a run has changed.
func (f *Feed) Publish(runID string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for signals, wanted := range f.subscribers {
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

// Observe has observer told of each run but a trial when it is stored and when it ends: in
// that order, and only once for a run that had nothing to execute. The engine
// waits for it, so it must neither block nor call the engine.
func (f *Feed) Observe(observer func(Notice)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.observers = append(f.observers, observer)
}

func (f *Feed) announce(run store.Run, jobs []store.Job) {
	if run.Trial != "" {
		return
	}
	f.mu.Lock()
	observers := f.observers
	f.mu.Unlock()
	for _, observer := range observers {
		observer(Notice{Run: ViewRun(run, jobs), EventID: run.EventID, Trigger: run.Trigger, On: run.On})
	}
}
