package server

import (
	"context"
	"net/http"

	"actiond/internal/core/fault"
	"actiond/internal/door/route"
	"actiond/internal/heal"
	"actiond/internal/heal/chain"
	"actiond/internal/heal/watch"
)

// ifWatching refuses a route where the engine is inside a command, and so has no watches.
func (s *server) ifWatching(e endpoint) endpoint {
	if s.Watches == nil {
		e.serve = func(http.ResponseWriter, *http.Request) error {
			return fault.New(fault.Usage, "a watch is the daemon's work; leave out --no-daemon, "+
				"or wait for one commit with `actiond watch --commit REV`")
		}
	}
	return e
}

func (s *server) awaitWatch(ctx context.Context, in route.WatchWait) (watch.View, error) {
	return s.Watches.Wait(ctx, in.ID, in.Wait)
}

func (s *server) listChains(ctx context.Context, in route.ChainFilter) ([]chain.View, error) {
	return s.Healer.Chains(ctx, in.State)
}

func (s *server) steer(of route.ChainCommand, command chain.Event) endpoint {
	return reply(of, func(ctx context.Context, id int64) (heal.Answer, error) {
		return s.Healer.Command(ctx, id, command)
	})
}
