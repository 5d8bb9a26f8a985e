package server

import (
	"net/http"

	"actiond/internal/heal/watch"
)

// onWatches answers from the daemon's watches, which an engine inside a command lacks.
func onWatches[T any](s *server, compute func(*watch.Service, *http.Request) (T, error)) jsonHandler {
	return reply(func(r *http.Request) (result T, err error) {
		watches, err := s.daemon.Watches()
		if err != nil {
			return result, err
		}
		return compute(watches, r)
	})
}

func startWatch(watches *watch.Service, r *http.Request) (watch.View, error) {
	request, err := decode[watch.Request](r)
	if err != nil {
		return watch.View{}, err
	}
	return watches.Start(r.Context(), request)
}

func listWatches(watches *watch.Service, r *http.Request) ([]watch.View, error) {
	return watches.List(r.Context())
}

func readWatch(watches *watch.Service, r *http.Request) (watch.View, error) {
	return watches.Read(r.Context(), r.PathValue("id"))
}

func awaitWatch(watches *watch.Service, r *http.Request) (watch.View, error) {
	wait, err := decode[watch.Wait](r)
	if err != nil {
		return watch.View{}, err
	}
	return watches.Wait(r.Context(), r.PathValue("id"), wait)
}

func cancelWatch(watches *watch.Service, r *http.Request) (watch.View, error) {
	return watches.Cancel(r.Context(), r.PathValue("id"))
}
