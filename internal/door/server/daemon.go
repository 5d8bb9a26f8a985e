package server

import (
	_ "embed"
	"io"
	"net/http"
	"time"

	"actiond/internal/door/api"
)

//go:embed openapi.yaml
var description string

func describe(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = io.WriteString(w, description) // fails only when the client has gone
	return nil
}

func health(*http.Request) (api.Health, error) {
	return api.Health{Status: "ok", Service: "actiond", Time: time.Now().UTC()}, nil
}

func (s *server) metrics(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	s.daemon.WriteMetrics(w)
	return nil
}

func (s *server) token(*http.Request) (api.Token, error) {
	return api.Token{Token: s.daemon.Token()}, nil
}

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

func (s *server) restart(r *http.Request) (api.DaemonStatus, error) {
	return s.daemon.Status(), s.daemon.Restart(r.Context(), flag(r, "force"))
}
