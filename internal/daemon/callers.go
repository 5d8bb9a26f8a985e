package daemon

import (
	"context"
	"net"
	"net/http"

	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/sys/world"
)

type peerKey struct{}

func withPeer(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, peerKey{}, world.Peer(conn))
}

// guardCallers turns away a command whose world we cannot give to its checks. It then runs the engine itself.
func (d *daemon) guardCallers(next http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", next)
	for _, operation := range d.api.Operations {
		if !operation.ForCaller {
			continue
		}
		mux.HandleFunc(operation.Pattern, func(w http.ResponseWriter, r *http.Request) {
			caller, obstacle := callerOf(r)
			if obstacle != "" {
				d.log.Info("a command runs its checks itself", "differs_in", obstacle)
				http.Error(w, "the daemon and this command differ in their "+obstacle, http.StatusMisdirectedRequest)
				return
			}
			next.ServeHTTP(w, r.WithContext(world.WithCaller(r.Context(), caller.Limits)))
		})
	}
	// The service lends its world to every push, so that must be the world of whoever starts it.
	mux.HandleFunc(route.BecomeService.Pattern, func(w http.ResponseWriter, r *http.Request) {
		caller, obstacle := callerOf(r)
		if d.currentService() == nil && (obstacle != "" || caller.Limits != world.Current().Limits) {
			if !d.drain(1, "") {
				http.Error(w, "a daemon that was started elsewhere is busy; wait, or `actiond stop --force` it", http.StatusConflict)
				return
			}
			d.quit()
		}
		d.refuseWhileDraining(next).ServeHTTP(w, r)
	})
	return mux
}

// callerOf returns the world of the command behind a request, and what keeps us from acting in it.
// A program that tells of none gets ours, as it does on the service's port.
func callerOf(r *http.Request) (caller world.World, obstacle string) {
	told := r.Header.Get(api.HeaderWorld)
	if told == "" {
		return world.Current(), ""
	}
	caller, err := world.Parse(told)
	if err != nil {
		return caller, "versions"
	}
	peer, _ := r.Context().Value(peerKey{}).(int)
	if obstacle = world.Obstacle(caller); obstacle == "" && (r.Header.Get(api.HeaderSeen) == "" || !world.Sees(peer)) {
		obstacle = "confinement"
	}
	return caller, obstacle
}
