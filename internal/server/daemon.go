package server

import (
	"net/http"

	"actiond/internal/api"
)

func (s *server) status(*http.Request) (api.DaemonStatus, error) { return s.daemon.Status(), nil }

func (s *server) becomeService(r *http.Request) (api.DaemonStatus, error) {
	service, err := decode[api.Service](r)
	if err == nil {
		err = s.daemon.BecomeService(r.Context(), service)
	}
	return s.daemon.Status(), err
}

func (s *server) stop(r *http.Request) (api.DaemonStatus, error) {
	return s.daemon.Status(), s.daemon.Stop(r.Context(), flag(r, "force"))
}
