package heal

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"actiond/internal/forge/github"
	"actiond/internal/store"
)

// inbox passes a repository's deliveries to its watcher, by way of the database.
type inbox struct {
	news    chan struct{} // an event has been stored
	awaited atomic.Pointer[awaited]
	behind  atomic.Bool // a reply has waited in vain since the watcher last caught up

	writing sync.Mutex
	mu      sync.Mutex
	next    *batch
}

// batch is the deliveries that came while the batch before was written. They share a transaction.
type batch struct {
	runs    []github.Run
	added   []bool
	err     error
	written chan struct{}
}

// awaited is the one delivery whose reply waits for its event to be handled.
type awaited struct {
	run     github.Run
	handled chan string
}

// tell gives the waiting delivery its word, if it is about one of these runs.
func (in *inbox) tell(runs []github.Run, handled string) {
	a := in.awaited.Load()
	if a != nil && slices.ContainsFunc(runs, a.run.Is) {
		select {
		case a.handled <- handled:
		default: // it has been told already
		}
	}
}

// deliver stores an event before it returns.
func (r *repository) deliver(ctx context.Context, run github.Run, patience time.Duration) (handled string, err error) {
	in, delivery := &r.inbox, &awaited{run, make(chan string, 1)}
	waits := !in.behind.Load() && in.awaited.CompareAndSwap(nil, delivery)
	defer in.awaited.CompareAndSwap(delivery, nil)
	if added, err := r.keep(context.WithoutCancel(ctx), run); err != nil || !added {
		return handledIgnored, err
	}
	select {
	case in.news <- struct{}{}:
	default: // it has been told already
	}
	if waits {
		select {
		case handled = <-delivery.handled:
		case <-time.After(patience):
			in.behind.Store(true)
		}
	}
	return cmp.Or(handled, handledLater), nil
}

func (r *repository) keep(ctx context.Context, run github.Run) (added bool, err error) {
	in := &r.inbox
	in.mu.Lock()
	if in.next == nil {
		in.next = &batch{written: make(chan struct{})}
	}
	b, place := in.next, len(in.next.runs)
	b.runs, b.added = append(b.runs, run), append(b.added, false)
	in.mu.Unlock()
	if place == 0 {
		in.writing.Lock()
		in.mu.Lock()
		in.next = nil
		in.mu.Unlock()
		b.err = r.store.Write(ctx, func(tx store.Tx) (err error) {
			for i := 0; i < len(b.runs) && err == nil; i++ {
				b.added[i], err = tx.AddRunEvent(ctx, r.name, b.runs[i], time.Now())
			}
			return err
		})
		in.writing.Unlock()
		close(b.written)
	}
	<-b.written
	return b.added[place], b.err
}
