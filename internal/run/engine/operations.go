package engine

import (
	"context"
	"slices"
	"sync"

	"actiond/internal/core/verdict"
)

// Operations is the work that goes on around runs, such as a fix. A daemon stays for it, and ends it when it stops.
type Operations struct {
	mu    sync.Mutex
	live  []*operation
	cause error // set by Close
}

type operation struct {
	name, caller string
	cancel       context.CancelCauseFunc
	ended        chan struct{}
}

// Progress is news of an operation. The first is empty, and says that it can now be interrupted.
type Progress struct {
	Step string       `json:"step,omitempty"`
	Run  *verdict.Run `json:"run,omitempty"` // the one that it waits for
}

// Begin counts an operation, with a name such as "a fix", until end is called. caller is an id that a client chose.
func (o *Operations) Begin(ctx context.Context, name, caller string) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	begun := &operation{name: name, caller: caller, cancel: cancel, ended: make(chan struct{})}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cause != nil {
		cancel(o.cause)
	}
	o.live = append(o.live, begun)
	return ctx, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.live = slices.DeleteFunc(o.live, func(other *operation) bool { return other == begun })
		cancel(nil)
		close(begun.ended)
	}
}

// Oldest names the operation that has gone on the longest, or is empty if there is none.
func (o *Operations) Oldest() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.live) == 0 {
		return ""
	}
	return o.live[0].name
}

// Interrupt stops a caller's operations, and returns once they have ended.
func (o *Operations) Interrupt(caller string, cause error) {
	o.stop(cause, func(op *operation) bool { return op.caller == caller })
}

// Close is Interrupt for all operations, and for those that begin later.
func (o *Operations) Close(cause error) {
	o.mu.Lock()
	o.cause = cause
	o.mu.Unlock()
	o.stop(cause, func(*operation) bool { return true })
}

// stop also stops those that the chosen ones begin as they end.
func (o *Operations) stop(cause error, chosen func(*operation) bool) {
	for {
		o.mu.Lock()
		stopped := slices.DeleteFunc(slices.Clone(o.live), func(op *operation) bool { return !chosen(op) })
		o.mu.Unlock()
		if len(stopped) == 0 {
			return
		}
		for _, op := range stopped {
			op.cancel(cause)
		}
		<-stopped[0].ended
	}
}
