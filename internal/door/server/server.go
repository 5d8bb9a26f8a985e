// Package server is the daemon's HTTP interface.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"

	"actiond/internal/core/chain"
	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/forge/lgh"
	"actiond/internal/heal"
	"actiond/internal/heal/watch"
	"actiond/internal/history"
	"actiond/internal/run/catalog"
	"actiond/internal/run/engine"
)

// maxBody is above any environment that a kernel lets a process have.
const maxBody = 4 << 20

// Routes that the access rules name too.
const (
	eventRoute     = "GET /api/actions/by-event/{event_id}"
	PromotionRoute = "POST /api/daemon/become-service"
)

// CallersRoutes lists the routes that start commands for the caller, or look into its folder.
func CallersRoutes() []string {
	return []string{
		"POST /api/runs", "POST /api/runs/{id}/retry", "POST /api/pushes",
		"POST /api/actions/{id}/retry", "POST /api/actions/{id}/approve",
		"GET /api/plugins", "POST /api/plugins/{name}/toggle",
		"POST /api/plugins/restore-go", "GET /api/plugin-recommendations",
	}
}

// Daemon is the process around the engine.
type Daemon interface {
	Status() api.DaemonStatus
	BecomeService(ctx context.Context, service api.Service) error
	Stop(ctx context.Context, force bool) error
	Restart(ctx context.Context, force bool) error
	Token() string
	LGH() *lgh.Client
	Healer() *heal.Healer
	WriteMetrics(io.Writer)
	Watches() (*watch.Service, error)
}

// Services is what the API offers.
type Services struct {
	Engine  *engine.Engine
	History *history.Reader
	Sweeper *history.Sweeper
	Catalog *catalog.Catalog
}

type server struct {
	Services
	daemon Daemon
}

// New returns the API. It checks no credentials; see Require.
func New(services Services, daemon Daemon) http.Handler {
	s, mux := &server{Services: services, daemon: daemon}, http.NewServeMux()
	routes := s.routes()
	// It overlaps /api/actions/{id}/log and the like, which one mux refuses.
	front := http.NewServeMux()
	front.Handle("/", mux)
	front.Handle(eventRoute, routes[eventRoute])
	delete(routes, eventRoute)
	for pattern, handler := range routes {
		mux.Handle(pattern, handler)
	}
	return front
}

// routes lists the API. A test holds openapi.yaml against it.
func (s *server) routes() map[string]http.Handler {
	return map[string]http.Handler{
		"POST /api/runs":                            handler(s.submit),
		"GET /api/runs":                             reply(s.runs),
		"GET /api/runs/{id}":                        reply(s.run),
		"POST /api/runs/{id}/follow":                handler(s.follow),
		"POST /api/runs/{id}/retry":                 handler(s.retry),
		"POST /api/runs/{id}/cancel":                reply(s.cancel),
		"POST /api/runs/{id}/abandon":               reply(s.abandon),
		"GET /api/runs/{id}/diagnosis":              reply(s.diagnosis),
		"POST /api/runs/{id}/expect-push":           reply(s.expectPush),
		"POST /api/pushes":                          reply(s.receive),
		"GET /api/actions":                          reply(s.jobs),
		"GET /api/action-count":                     reply(s.jobCount),
		"GET /api/actions/{id}":                     reply(s.job),
		"GET /api/actions/{id}/log":                 handler(s.log),
		"GET /api/actions/{id}/stream":              handler(s.streamLog),
		"GET /api/actions/{id}/artifacts/{file...}": handler(s.artifact),
		"GET /api/actions/{id}/diagnose":            reply(s.analyze),
		"POST /api/actions/{id}/cancel":             reply(s.cancelJob),
		"POST /api/actions/{id}/retry":              reply(s.retryJob),
		"POST /api/actions/cleanup":                 reply(s.cleanup),
		"POST /api/actions/clear-all":               reply(s.clear),
		eventRoute:                                  handler(s.eventJobs),
		"POST /api/actions/{id}/approve":            reply(s.approve),
		"GET /api/plugins":                          reply(s.plugins),
		"POST /api/plugins":                         handler(s.createPlugin),
		"GET /api/plugins/{name}":                   reply(s.plugin),
		"PUT /api/plugins/{name}":                   reply(s.updatePlugin),
		"DELETE /api/plugins/{name}":                reply(s.deletePlugin),
		"POST /api/plugins/{name}/toggle":           reply(s.togglePlugin),
		"POST /api/plugins/reload":                  reply(s.reloadPlugins),
		"POST /api/plugins/restore-go":              reply(s.restoreGo),
		"GET /api/plugin-problems":                  reply(s.pluginProblems),
		"GET /api/plugin-recommendations":           reply(s.recommend),
		"GET /api/profile":                          reply(s.profile),
		"POST /api/profile":                         reply(s.setProfile),
		"GET /api/lgh/ping":                         reply(s.pingLGH),
		"GET /api/lgh/status/{name}/{sha}":          handler(s.statusInLGH),
		"GET /api/health":                           reply(health),
		"GET /api/openapi.yaml":                     handler(describe),
		"GET /metrics":                              handler(s.metrics),
		"GET /api/ledger":                           reply(s.ledger),
		"POST /api/ledger":                          reply(s.record),
		"POST /api/watches":                         onWatches(s, startWatch),
		"GET /api/watches":                          onWatches(s, listWatches),
		"GET /api/watches/{id}":                     onWatches(s, readWatch),
		"POST /api/watches/{id}/wait":               onWatches(s, awaitWatch),
		"POST /api/watches/{id}/cancel":             onWatches(s, cancelWatch),
		"GET /api/chains":                           reply(s.chains),
		"GET /api/chains/health":                    reply(s.chainHealth),
		"POST /api/chains/config":                   reply(s.overrideChainSetting),
		"GET /api/chains/{id}":                      reply(s.chain),
		"POST /api/chains/{id}/pause":               s.commandChain(chain.Pause{}),
		"POST /api/chains/{id}/resume":              s.commandChain(chain.Resume{}),
		"POST /api/chains/{id}/retry":               s.commandChain(chain.Retry{}),
		"POST /api/chains/{id}/issue":               reply(s.createChainIssue),
		"GET /api/daemon":                           reply(s.status),
		PromotionRoute:                              reply(s.becomeService),
		"GET /api/daemon/token":                     reply(s.token),
		"POST /api/daemon/restart":                  reply(s.restart),
		"POST /api/daemon/stop":                     reply(s.stop),
	}
}

// handler answers with its error, as plain text, if it has not answered yet.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	w.Header().Set("X-Content-Type-Options", "nosniff")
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

// jsonHandler knows the type of its reply, for the test of the API's description.
type jsonHandler struct {
	handler
	result reflect.Type
}

// reply answers with the function's result as JSON.
func reply[T any](compute func(*http.Request) (T, error)) jsonHandler {
	return jsonHandler{result: reflect.TypeFor[T](), handler: func(w http.ResponseWriter, r *http.Request) error {
		result, err := compute(r)
		if err == nil {
			writeJSON(w, result)
		}
		return err
	}}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // fails only when the client has gone
}

// decode reads the request's JSON body. An empty body is the zero value.
func decode[T any](r *http.Request) (value T, err error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return value, fmt.Errorf("reading the body, which may take %d MiB: %w", maxBody>>20, err)
	}
	if len(body) == 0 {
		return value, nil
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
		return 0, fault.New(fault.Usage, "%s must be a whole number from 0, not %.40q", name, text)
	}
	return n, nil
}

func flag(r *http.Request, name string) bool {
	on, _ := strconv.ParseBool(r.URL.Query().Get(name)) // anything else is off
	return on
}
