package server

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"actiond/internal/door/route"
	"actiond/internal/fix/fixer"
	"actiond/internal/run/engine"
)

// maxUnread is how far a client may fall behind before it misses progress. One that is suspended holds no work up.
const maxUnread = 64

// operate serves a route with an operation's progress, and then its result.
func operate[In, Result any](
	of route.Route[In, route.News[Result]], run func(context.Context, In, func(engine.Progress)) (Result, error),
) endpoint {
	return write(of, func(w http.ResponseWriter, r *http.Request, in In) error {
		updates := make(chan route.News[Result], maxUnread)
		var writer sync.WaitGroup
		defer writer.Wait()
		defer close(updates)
		writer.Go(func() {
			for update := range updates {
				writeJSON(flushing{w}, update)
			}
		})
		result, err := run(r.Context(), in, func(progress engine.Progress) {
			select {
			case updates <- route.News[Result]{Progress: progress}:
			default:
			}
		})
		last := route.News[Result]{Result: &result}
		if err != nil {
			last.Error, last.Status = err.Error(), statusOf(err)
		}
		updates <- last
		return nil
	})
}

func (s *server) fix(ctx context.Context, order fixer.Order, tell func(engine.Progress)) (fixer.Result, error) {
	return fixer.FixWorkingTree(ctx, s.Engine, order, tell)
}

func (s *server) interrupt(_ context.Context, caller string) (struct{}, error) {
	s.Engine.Operations.Interrupt(caller, errors.New("interrupted"))
	s.Cycles.Forget(caller)
	return struct{}{}, nil
}
