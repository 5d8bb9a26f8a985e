// Package server is the daemon's HTTP interface.
package server

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"actiond/internal/api"
	"actiond/internal/engine"
	"actiond/internal/fault"
)

// maxBody is above any environment that a kernel lets a process have.
const maxBody = 4 << 20

// Daemon is the process around the engine.
type Daemon interface {
	Status() api.DaemonStatus
	BecomeService(ctx context.Context, service api.Service) error
	Stop(ctx context.Context, force bool) error
}

type server struct {
	engine *engine.Engine
	daemon Daemon
}

// New returns the API. It checks no credentials; see RequireToken.
func New(e *engine.Engine, daemon Daemon) http.Handler {
	s, mux := &server{engine: e, daemon: daemon}, http.NewServeMux()
	for pattern, handler := range s.routes() {
		mux.Handle(pattern, handler)
	}
	return mux
}

func (s *server) routes() map[string]http.Handler {
	return map[string]http.Handler{
		"POST /api/runs":                  handler(s.submit),
		"GET /api/runs/{id}":              reply(s.run),
		"POST /api/runs/{id}/follow":      handler(s.follow),
		"POST /api/runs/{id}/retry":       handler(s.retry),
		"POST /api/runs/{id}/cancel":      reply(s.cancel),
		"POST /api/runs/{id}/abandon":     reply(s.abandon),
		"GET /api/runs/{id}/diagnosis":    reply(s.diagnosis),
		"GET /api/actions":                reply(s.jobs),
		"GET /api/actions/{id}":           reply(s.job),
		"GET /api/actions/{id}/log":       handler(s.log),
		"GET /api/ledger":                 reply(s.ledger),
		"POST /api/ledger":                reply(s.record),
		"GET /api/daemon":                 reply(s.status),
		"POST /api/daemon/become-service": reply(s.becomeService),
		"POST /api/daemon/stop":           reply(s.stop),
	}
}

// RequireToken refuses requests that do not bear the token.
func RequireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			http.Error(w, "the token is missing or wrong", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// handler answers with its error, as plain text, if it has not answered yet.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	if err := h(w, r); err != nil {
		http.Error(w, err.Error(), statusOf(err))
	}
}

func statusOf(err error) int {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge
	}
	if errors.Is(err, engine.ErrShutdown) {
		return http.StatusServiceUnavailable
	}
	return api.StatusOf(fault.KindOf(err))
}

// reply answers with the function's result as JSON.
func reply[T any](compute func(*http.Request) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		result, err := compute(r)
		if err == nil {
			writeJSON(w, result)
		}
		return err
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // fails only when the client has gone
}

// decode reads the request's JSON body. An empty body is the zero value.
func decode[T any](r *http.Request) (value T, err error) {
	body, err := io.ReadAll(r.Body)
	if err != nil || len(body) == 0 {
		return value, err
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return value, fault.New(fault.Usage, "the body is not the JSON that this route takes: %v", err)
	}
	return value, nil
}

// number reads a query parameter that counts something. An absent one is 0.
func number(r *http.Request, name string) (int, error) {
	text := r.URL.Query().Get(name)
	n, err := strconv.Atoi(text)
	if text != "" && (err != nil || n < 0) {
		return 0, fault.New(fault.Usage, "%s must be a whole number, not %.40q", name, text)
	}
	return n, nil
}

func flag(r *http.Request, name string) bool {
	on, _ := strconv.ParseBool(r.URL.Query().Get(name)) // anything else is off
	return on
}
