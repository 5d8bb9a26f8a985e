package server

import (
	"net/http"

	"actiond/internal/door/api"
)

func (s *server) pingLGH(r *http.Request) (api.LGHPing, error) {
	if err := s.daemon.LGH().Ping(r.Context()); err != nil {
		return api.LGHPing{Status: "offline", Error: err.Error()}, nil
	}
	return api.LGHPing{Status: "online"}, nil
}

func (s *server) statusInLGH(w http.ResponseWriter, r *http.Request) error {
	code, report, err := s.daemon.LGH().Report(r.Context(), r.PathValue("name"), r.PathValue("sha"))
	if err != nil {
		http.Error(w, "LGH does not answer: "+err.Error(), http.StatusBadGateway)
		return nil
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(report) // fails only when the client has gone
	return nil
}
