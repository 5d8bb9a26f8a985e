package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"actiond/internal/store/queue"
)

// ErrNoWorker means that no connected worker has the labels.
var ErrNoWorker = errors.New("no worker is connected")

// errand is work that River finds a slot for, and another after each that is lost.
type errand struct {
	labels   []string
	priority queue.Priority
	patience time.Duration   // for which no worker with the labels may be connected
	recall   <-chan struct{} // ends it with ErrNoWorker while it has no slot

	waiting func()
	use     func(*slot) error
	// isWanted is asked after a loss.
	isWanted func(lost error) bool

	turns chan turn
	over  chan struct{}
}

// turn is one try of an errand's task.
type turn struct {
	slot   *slot
	isLast bool
	failed chan error
}

// send queues an errand, and returns how its last use of a slot has ended.
func (f *Fleet) send(ctx context.Context, e *errand) error {
	if f.queue == nil || e.patience == 0 && !f.Offers(e.labels) {
		return ErrNoWorker
	}
	id, mustWait := rand.Text(), f.Free(e.labels) == 0
	e.turns, e.over = make(chan turn), make(chan struct{})
	f.update(func() { f.errands[id] = e })
	defer f.update(func() { delete(f.errands, id) })
	defer close(e.over)
	withdraw, err := f.queue.AddPlaced(ctx, id, e.labels, e.priority)
	if err != nil {
		return err
	}
	if mustWait {
		e.waiting()
	}
	for {
		next, err := f.await(ctx, e)
		if err != nil {
			withdraw()
			return err
		}
		err = e.use(next.slot)
		f.release(next.slot)
		if !errors.Is(err, ErrLost) || ctx.Err() != nil || next.isLast || !e.isWanted(err) {
			next.failed <- nil
			return err
		}
		next.failed <- err
	}
}

func (f *Fleet) await(ctx context.Context, e *errand) (turn, error) {
	ticker := time.NewTicker(time.Second / 4)
	defer ticker.Stop()
	for lastOffered := time.Now(); ; {
		select {
		case next := <-e.turns:
			return next, nil
		case <-ctx.Done():
			return turn{}, context.Cause(ctx)
		case <-e.recall:
			return turn{}, ErrNoWorker
		case <-ticker.C:
		}
		if f.Offers(e.labels) {
			lastOffered = time.Now()
		} else if time.Since(lastOffered) >= e.patience {
			return turn{}, ErrNoWorker
		}
	}
}

// lend is a task as River does it: it gives its errand the slot. An error has River try again.
func (f *Fleet) lend(s *slot, id string, isLast bool) error {
	var e *errand
	if f.update(func() { e = f.errands[id] }); e != nil {
		next := turn{slot: s, isLast: isLast, failed: make(chan error, 1)}
		select {
		case e.turns <- next:
			return <-next.failed
		case <-e.over:
		}
	}
	f.release(s)
	return nil
}
