package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"actiond/internal/door/api"
	"actiond/internal/door/route"
)

// Description returns the OpenAPI document of the API.
func Description() ([]byte, error) {
	description.once.Do(func() { description.text, description.err = route.Describe(New(Services{}, nil).Operations) })
	return description.text, description.err
}

// description is made once, which takes 30 ms.
var description struct {
	once sync.Once
	text []byte
	err  error
}

func describe(w http.ResponseWriter, _ *http.Request, _ route.None) error {
	document, err := Description()
	if err == nil {
		_, _ = w.Write(document) // fails only when the client has gone
	}
	return err
}

func health(context.Context) (api.Health, error) {
	return api.Health{Status: "ok", Service: "actiond", Time: time.Now().UTC()}, nil
}

func (s *server) metrics(w http.ResponseWriter, _ *http.Request, _ route.None) error {
	s.daemon.WriteMetrics(w)
	return nil
}

func (s *server) token(context.Context) (api.Token, error) {
	return api.Token{Token: s.daemon.Token()}, nil
}

func (s *server) status(context.Context) (api.DaemonStatus, error) { return s.daemon.Status(), nil }

func (s *server) becomeService(ctx context.Context, service api.Service) (api.DaemonStatus, error) {
	err := s.daemon.BecomeService(ctx, service)
	return s.daemon.Status(), err
}

func (s *server) stop(ctx context.Context, in route.Force) (api.DaemonStatus, error) {
	return s.daemon.Status(), s.daemon.Stop(ctx, in.Force)
}

func (s *server) restart(ctx context.Context, in route.Force) (api.DaemonStatus, error) {
	return s.daemon.Status(), s.daemon.Restart(ctx, in.Force)
}

func (s *server) pingLGH(ctx context.Context) (api.LGHPing, error) {
	if err := s.daemon.LGH().Ping(ctx); err != nil {
		return api.LGHPing{Status: "offline", Error: err.Error()}, nil
	}
	return api.LGHPing{Status: "online"}, nil
}

func (s *server) lghReport(w http.ResponseWriter, r *http.Request, in route.LGHCommit) error {
	code, report, err := s.daemon.LGH().Report(r.Context(), in.Repo, in.SHA)
	if err != nil {
		http.Error(w, "LGH does not answer: "+err.Error(), http.StatusBadGateway)
		return nil
	}
	w.WriteHeader(code)
	_, _ = w.Write(report) // fails only when the client has gone
	return nil
}
