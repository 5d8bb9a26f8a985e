// Package server is the daemon's HTTP interface.
package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/fix/cycle"
	"actiond/internal/fix/turn"
	"actiond/internal/forge/lgh"
	"actiond/internal/heal"
	"actiond/internal/heal/watch"
	"actiond/internal/history"
	"actiond/internal/history/runreport"
	"actiond/internal/run/catalog"
	"actiond/internal/run/engine"
	"actiond/internal/run/explain"
	"actiond/internal/run/inbox"
)

// Daemon is the process around the engine.
type Daemon interface {
	Status() api.DaemonStatus
	BecomeService(ctx context.Context, service api.Service) error
	Stop(ctx context.Context, force bool) error
	Restart(ctx context.Context, force bool) error
	Token() string
	LGH() *lgh.Client
	WriteMetrics(io.Writer)
}

// Services is what the API offers.
type Services struct {
	Engine    *engine.Engine
	Inbox     *inbox.Inbox
	Explainer *explain.Explainer
	History   *history.Reader
	Sweeper   *history.Sweeper
	Catalog   *catalog.Catalog
	Reports   *runreport.Reporter
	Cycles    *cycle.Runner
	Turns     *turn.Service
	Healer    *heal.Healer
	Watches   *watch.Service // nil inside a command
}

type server struct {
	Services
	daemon Daemon
}

// API answers the routes. It checks no credentials; see Require and Mount.
type API struct {
	http.Handler
	Operations []route.Operation
}

// New returns the API.
func New(services Services, daemon Daemon) API {
	front, mux := http.NewServeMux(), http.NewServeMux()
	front.Handle("/", mux)
	served := API{Handler: front}
	for _, e := range (&server{services, daemon}).endpoints() {
		served.Operations = append(served.Operations, e.Operation)
		if e.Pattern == route.ListEventJobs.Pattern {
			front.Handle(e.Pattern, e) // it overlaps /api/actions/{id}/log and the like, which one mux refuses
		} else {
			mux.Handle(e.Pattern, e)
		}
	}
	return served
}

// endpoint is a route with its handler, which returns an error only if it has not answered yet.
type endpoint struct {
	route.Operation
	serve func(http.ResponseWriter, *http.Request) error
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Type", cmp.Or(e.Media, route.JSON))
	if err := e.serve(w, r); err != nil {
		http.Error(w, err.Error(), statusOf(err))
	}
}

// write serves a route whose handler writes the reply itself.
func write[In, Out any](of route.Route[In, Out], serve func(http.ResponseWriter, *http.Request, In) error) endpoint {
	return endpoint{of.Operation(), func(w http.ResponseWriter, r *http.Request) error {
		in, err := of.Read(w, r)
		if err != nil {
			return err
		}
		return serve(w, r, in)
	}}
}

// reply serves a route with the function's result, as JSON.
func reply[In, Out any](of route.Route[In, Out], compute func(context.Context, In) (Out, error)) endpoint {
	return write(of, func(w http.ResponseWriter, r *http.Request, in In) error {
		result, err := compute(r.Context(), in)
		if err == nil {
			w.WriteHeader(cmp.Or(of.Status, http.StatusOK))
			writeJSON(w, result)
		}
		return err
	})
}

// tell is reply for a route that takes nothing.
func tell[Out any](of route.Route[route.None, Out], compute func(context.Context) (Out, error)) endpoint {
	return reply(of, func(ctx context.Context, _ route.None) (Out, error) { return compute(ctx) })
}

func writeJSON(w io.Writer, value any) {
	_ = json.NewEncoder(w).Encode(value) // fails only when the client has gone, which ends the context too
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
