// Package console is the web console: pages rendered on the server, as a thin
// view over the engine, the watches and the chains.
package console

//go:generate go run github.com/a-h/templ/cmd/templ@v0.3.1118 generate -log-level=warn

import (
	"bytes"
	"embed"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/a-h/templ"

	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/door/api"
	"actiond/internal/door/server"
	"actiond/internal/logs/logview"
)

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxForm     = 64 << 10
	indexedLogs = 64
	pageSize    = 50
)

// How often an open page asks for itself again.
const (
	atOnce  = 20 * time.Millisecond // while the history is being read
	briskly = time.Second
	slowly  = 10 * time.Second
)

//go:embed static
var static embed.FS

type console struct {
	server.Services
	codes    *codes
	sessions *sessions
	indexes  memo.Table[logVersion, *logview.Index]
}

// routes has the handlers of one section, by their patterns.
type routes map[string]http.Handler

// New returns the console. It keeps its sessions in a file, and ends them when the token changes.
func New(services server.Services, token, sessionFile string) http.Handler {
	c := &console{
		Services: services, codes: newCodes(token), sessions: loadSessions(sessionFile, token),
		indexes: memo.New[logVersion, *logview.Index](indexedLogs),
	}
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(static))
	mux.HandleFunc("POST /sign-in", c.signIn)
	mux.Handle("POST /sign-out", data(c.signOut))
	mux.Handle("/", c.requireSession(view(notFound)))
	for _, section := range []routes{
		c.runRoutes(), c.jobRoutes(), c.failureRoutes(), c.testRoutes(), c.checkRoutes(), c.githubRoutes(),
		c.fixRoutes(),
	} {
		for pattern, handler := range section {
			mux.Handle(pattern, c.requireSession(c.withViewer(handler)))
		}
	}
	return harden(http.NewCrossOriginProtection().Handler(mux))
}

func harden(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		header.Del("Access-Control-Allow-Origin") // the API's other origins have no business here
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		next.ServeHTTP(w, r)
	})
}

// page is a view's content, and what the layout needs to know of it.
type page struct {
	title   string
	section string        // the path of its entry in the navigation
	refresh time.Duration // 0 for a page that changes only by its own actions
	body    templ.Component
}

// view answers with a page, or with one that explains its error.
type view func(*http.Request) (page, error)

func (v view) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p, err := v(r)
	status := http.StatusOK
	if err != nil {
		status = api.StatusOf(fault.KindOf(err))
		p = page{title: http.StatusText(status), refresh: slowly, body: errorPage(status, err.Error())}
	}
	render(w, r, status, p)
}

func render(w http.ResponseWriter, r *http.Request, status int, p page) {
	var html bytes.Buffer
	if err := layout(p, status).Render(r.Context(), &html); err != nil {
		refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(bytes.Map(reveal, html.Bytes())) // fails only when the client has gone
}

func notFound(r *http.Request) (page, error) {
	return page{}, fault.New(fault.NotFound, "there is no page at %.200q", r.URL.Path)
}

// outcome tells the browser what a form did, and where to go next.
type outcome struct {
	Message  string `json:"message,omitempty"`
	Location string `json:"location,omitempty"`
	Key      string `json:"key,omitempty"` // of a new session
}

// data answers the page's script.
func data[T any](compute func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			refuse(w, fault.New(fault.Usage, "the form cannot be read, or is over %d KiB: %v", maxForm>>10, err))
		} else if result, err := compute(r); err != nil {
			refuse(w, err)
		} else {
			writeJSON(w, result)
		}
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // fails only when the client has gone
}

func refuse(w http.ResponseWriter, err error) {
	http.Error(w, strings.Map(reveal, err.Error()), api.StatusOf(fault.KindOf(err)))
}

// download answers with a file, or with a page that explains its error.
// A browser that opens its address gets a page that starts the download.
type download func(*http.Request) (name string, content io.ReadCloser, err error)

func (d download) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, content, err := d(r)
	if err != nil {
		view(func(*http.Request) (page, error) { return page{}, err }).ServeHTTP(w, r)
		return
	}
	defer content.Close()
	if r.Header.Get("Accept") == "text/html" {
		body := downloadPage(name, r.PathValue("id"), r.URL.Path)
		render(w, r, http.StatusOK, page{title: name, section: "/runs", body: body})
		return
	}
	server.Attach(w, name)
	if _, err := io.Copy(w, content); err != nil {
		panic(http.ErrAbortHandler) // so that half a file does not look whole
	}
}
