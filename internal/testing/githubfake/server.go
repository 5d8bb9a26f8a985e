// Package githubfake is a stateful GitHub on loopback, for tests. It serves real
// git repositories, runs their workflows on push, sends signed webhooks, and has
// the quirks of the real one. Where GitHub's OpenAPI description lies beside the
// checkout, every request and reply is checked against it.
package githubfake

import (
	"context"
	"crypto/rsa"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Made-up tokens that the fake accepts.
const (
	// Token may do everything.
	Token = "made-up-token"
	// TokenWithoutActions sees repositories, but may not read their runs.
	TokenWithoutActions = "made-up-token-without-actions"
	// TokenWithoutChecks may not read annotations, like a fine-grained token.
	TokenWithoutChecks = "made-up-token-without-checks"
	// TokenOfWorkflow is like GITHUB_TOKEN: its pushes and pull requests start no run.
	TokenOfWorkflow = "made-up-token-of-a-workflow"
)

// Server is one GitHub. Its methods, and those of its repositories and runs, are safe for concurrent use.
type Server struct {
	// URL is the web and git address; the API is under /api/v3, as on Enterprise Server.
	URL string

	tb      testing.TB
	ctx     context.Context
	root    string // of the git repositories
	storage *httptest.Server
	routes  *http.ServeMux
	work    sync.WaitGroup // running workflows and deliveries

	mu          sync.Mutex
	changed     *sync.Cond
	repos       map[string]*Repo
	lastID      int64
	requests    []Request
	latency     time.Duration
	faults      []Fault
	remaining   int // of the hourly rate limit
	appKey      *rsa.PublicKey
	tokenLife   time.Duration
	beforeReply func(method, path string)
}

// Request is one request that reached the API or the log storage.
type Request struct {
	Method, Path, Authorization string
	Status                      int
	Storage                     bool
}

// New starts a server that stops with the test.
func New(tb testing.TB) *Server {
	// Real ids no longer fit 32 bits.
	s := &Server{tb: tb, ctx: tb.Context(), root: tb.TempDir(), repos: map[string]*Repo{}, lastID: 1 << 34, remaining: hourlyLimit}
	s.changed = sync.NewCond(&s.mu)
	s.routes = s.newRoutes()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, apiPrefix+"/") {
			s.serveAPI(w, r)
		} else {
			s.serveGit(w, r)
		}
	}))
	s.URL, s.storage = web.URL, httptest.NewServer(http.HandlerFunc(s.serveLog))
	tb.Cleanup(func() {
		web.Close()
		s.storage.Close()
		s.work.Wait()
	})
	return s
}

// Env is the environment of a user who is signed in to this server and to no other.
func (s *Server) Env() []string {
	return []string{"GH_API_BASE=" + s.URL + apiPrefix, "GH_TOKEN=" + Token, "PATH=" + os.Getenv("PATH"), "HOME=" + s.root}
}

// SetLatency delays every reply of the API and the log storage.
func (s *Server) SetLatency(latency time.Duration) { s.update(func() { s.latency = latency }) }

// SetRemaining sets how many requests the hourly rate limit still allows.
func (s *Server) SetRemaining(requests int) { s.update(func() { s.remaining = requests }) }

// InstallApp makes the server accept a GitHub App, whose tokens last for the given time.
func (s *Server) InstallApp(key *rsa.PublicKey, tokenLife time.Duration) {
	s.update(func() { s.appKey, s.tokenLife = key, tokenLife })
}

// Fault is an answer that the API gives in place of the real one.
type Fault struct {
	Path       string // a part of the path; empty for any
	Times      int
	Status     int
	RetryAfter string // with 403 or 429, this is a secondary rate limit
	Location   string
}

// Inject makes the next matching requests fail.
func (s *Server) Inject(fault Fault) { s.update(func() { s.faults = append(s.faults, fault) }) }

// BeforeReply has a function called for each request to the API or to git, once
// it has had its effect and before the client hears of that.
func (s *Server) BeforeReply(call func(method, path string)) {
	s.update(func() { s.beforeReply = call })
}

func (s *Server) aboutToReply(r *http.Request) {
	var call func(method, path string)
	if s.update(func() { call = s.beforeReply }); call != nil {
		call(r.Method, r.URL.Path)
	}
}

// Requests returns the requests since the last call.
func (s *Server) Requests() (requests []Request) {
	s.update(func() { requests, s.requests = s.requests, nil })
	return requests
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Server) delay() {
	var latency time.Duration
	s.update(func() { latency = s.latency })
	time.Sleep(latency)
}

func (s *Server) takeFault(path string) (Fault, bool) {
	i := slices.IndexFunc(s.faults, func(f Fault) bool { return f.Times > 0 && strings.Contains(path, f.Path) })
	if i < 0 {
		return Fault{}, false
	}
	s.faults[i].Times--
	return s.faults[i], true
}
