package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/joblog"
	"actiond/internal/run/executor"
	"actiond/internal/run/plan"
	"actiond/internal/run/plugin"
	"actiond/internal/store"
	"actiond/internal/store/queue"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
	"actiond/internal/sys/proc"
)

const (
	daemonToken = "made-up-token"
	// longPatience only turns a hang into a failure.
	longPatience = time.Minute
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	m.Run()
}

// rig is a daemon's fleet on loopback, and a user's repository.
type rig struct {
	*Fleet
	t       *testing.T
	url     string
	source  string
	env     environ.Env
	library *git.Library
}

func newRig(t *testing.T, checks string) *rig {
	t.Parallel()
	r := &rig{Fleet: New(home.Dir(t.TempDir()), slog.New(slog.DiscardHandler)), t: t, source: t.TempDir()}
	r.env = environ.Env{"PATH": os.Getenv("PATH"), "HOME": t.TempDir(), "GIT_CONFIG_NOSYSTEM": "1"}
	r.library = git.NewLibrary(r.home.Repos())
	db, err := store.Open(t.Context(), r.home.Database())
	r.must(err)
	t.Cleanup(func() { db.Close() })
	tasks, err := queue.Open(t.Context(), db, map[queue.Kind]queue.Handler{"other": nil}, r.log)
	r.must(err)
	r.UseQueue(tasks)
	r.must(tasks.Start(t.Context()))
	t.Cleanup(func() { r.must(tasks.Stop()) })
	routes := r.Handler(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer "+Token(daemonToken) {
			http.Error(w, "wrong token", http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	r.must(os.WriteFile(r.source+"/.actiond.yml", []byte("detect: false\nchecks: "+checks+"\n"), 0o644))
	r.sh("git init -q && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm first")
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) sh(script string) {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.source, r.env.List()
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("%s: %v: %s", script, err, out)
	}
}

// until waits for a state that no signal announces.
func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	ticker := time.NewTicker(5 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(longPatience); !holds(); <-ticker.C {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (r *rig) options(name string, labels ...string) WorkerOptions {
	return WorkerOptions{
		Server: r.url, Token: Token(daemonToken), Name: name, Labels: labels, Slots: 1,
		Home: home.Dir(r.t.TempDir()), Env: r.env.With(environ.Env{"HOME": r.t.TempDir()}), Log: r.log,
	}
}

// start returns once all slots of a real worker have connected.
func (r *rig) start(options WorkerOptions) (stop func()) {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := RunWorker(ctx, options); err != nil {
			r.t.Error(err)
		}
	})
	r.t.Cleanup(running.Wait)
	r.awaitSlots(options.Name, options.Slots)
	return func() {
		cancel()
		running.Wait()
	}
}

func (r *rig) awaitSlots(name string, slots int) {
	r.t.Helper()
	r.until(name+" has connected", func() bool {
		return slices.ContainsFunc(r.Workers(), func(w WorkerStatus) bool { return w.Name == name && w.Slots == slots })
	})
}

// order plans the named checks, or all, on the working tree.
func (r *rig) order(names ...string) executor.Order {
	r.t.Helper()
	ctx := r.t.Context()
	repo, err := r.library.Find(ctx, r.source, r.env)
	r.must(err)
	defer repo.Close()
	work := executor.Order{Repo: repo, Caller: plan.Caller(r.env, repo.Location)}
	work.Snapshot, err = repo.Snapshot(ctx)
	r.must(err)
	filter := check.Filter{Names: names}
	work.Plan, err = plan.NewPlanner().Plan(ctx, repo, work.Snapshot, plugin.Set{}, filter, work.Caller)
	r.must(err)
	for _, c := range work.Plan.Checks {
		if c.HasCommand() {
			work.Jobs = append(work.Jobs, executor.Item{ID: uuid.NewString(), Check: c, Ctx: ctx})
		}
	}
	return work
}

func (r *rig) logOf(job executor.Item) string {
	content, _ := os.ReadFile(joblog.Path(r.home.Job(job.ID))) // a silent job has none
	return string(content)
}

// trip is one order on its way. Its fields may be read once wait has returned.
type trip struct {
	cached  bool // the daemon has a pass for every key
	retries bool // its jobs are wanted again after a loss
	waiting chan string
	started chan struct{}
	done    chan struct{}

	worker  string
	keys    []string
	results map[string]verdict.Result
	changed []string
	losses  int
	lost    error
	err     error
}

func newTrip() *trip {
	const room = 16
	return &trip{
		waiting: make(chan string, room), started: make(chan struct{}, room), done: make(chan struct{}),
		results: map[string]verdict.Result{},
	}
}

func (r *rig) send(work executor.Order, labels ...string) *trip {
	return newTrip().run(r.t.Context(), r, work, labels, longPatience)
}

func (e *trip) run(ctx context.Context, r *rig, work executor.Order, labels []string, limit time.Duration) *trip {
	r.t.Cleanup(func() { e.wait() })
	go func() {
		defer close(e.done)
		e.changed, e.err = r.Execute(ctx, work, labels, limit, e)
		e.err = cmp.Or(e.err, e.lost)
	}()
	return e
}

func (e *trip) wait() *trip {
	<-e.done
	return e
}

// String sums the ended trip up as "worker: a:passed b:failed".
func (e *trip) String() string {
	var outcomes []string
	for name, result := range e.wait().results {
		outcomes = append(outcomes, fmt.Sprint(" ", name, ":", result.Outcome))
	}
	slices.Sort(outcomes)
	if e.err != nil {
		outcomes = append(outcomes, " error: "+e.err.Error())
	}
	return e.worker + ":" + strings.Join(outcomes, "")
}

func (e *trip) Waiting(_ executor.Item, reason string) { e.waiting <- reason }

func (e *trip) Started(executor.Item) { e.started <- struct{}{} }

func (*trip) Failing(executor.Item, string) {}

func (e *trip) Finished(job executor.Item, result verdict.Result, _ string) {
	e.results[job.Check.Name] = result
}

func (e *trip) Assigned(_ []executor.Item, worker string, keys []string) bool {
	e.worker, e.keys = worker, keys
	return !e.cached
}

func (e *trip) Lost(jobs []executor.Item, cause error) []executor.Item {
	if e.losses++; e.retries {
		return jobs
	}
	e.lost = cause
	return nil
}

func equal(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Fatalf("got %.300q, want %.300q", text, want)
	}
}

func fails(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}
