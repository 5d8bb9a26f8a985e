package console

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/door/server"
	"actiond/internal/heal"
	"actiond/internal/heal/watch"
	"actiond/internal/history"
	"actiond/internal/run/catalog"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
	"actiond/internal/testing/testkit"
)

const token = "made-up-token"

// rig is a console over a real store, in which nothing runs.
type rig struct {
	testing.TB
	store    *store.Store
	home     home.Dir
	console  http.Handler
	sessions string // their file
	key      string
}

func newRig(tb testing.TB) rig {
	tb.Setenv("HOME", tb.TempDir())
	db, err := store.Open(tb.Context(), testkit.Database(tb))
	must(tb, err)
	dir, log := home.Dir(tb.TempDir()), slog.New(slog.DiscardHandler)
	e := engine.New(dir, db, log)
	tb.Cleanup(func() {
		e.Close()
		db.Close()
	})
	services := server.Services{
		Engine: e, History: history.NewReader(dir, db, e), Catalog: catalog.New(e.Host),
		Watches: watch.New(tb.Context(), db, e), Healer: heal.New(e, db, log),
	}
	r := rig{TB: tb, store: db, home: dir, sessions: dir.ConsoleSessions()}
	r.key, err = loadSessions(r.sessions, token).begin("")
	must(tb, err)
	r.console = New(services, token, r.sessions)
	return r
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// ask sends "METHOD /path" with the session's key and the given pairs of headers, and requires the status.
func (r rig) ask(status int, route, form string, headers ...string) *httptest.ResponseRecorder {
	r.Helper()
	method, path, _ := strings.Cut(route, " ")
	request := httptest.NewRequest(method, "http://127.0.0.1:3000"+path, strings.NewReader(form))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set(keyHeader, r.key)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	r.console.ServeHTTP(reply, request)
	if reply.Code != status {
		r.Fatalf("%s: want %d, got %d: %.3000s", route, status, reply.Code, reply.Body)
	}
	return reply
}

func (r rig) shows(path string, texts ...string) string {
	r.Helper()
	html := r.ask(200, "GET "+path, "").Body.String()
	for _, text := range texts {
		if !strings.Contains(html, text) {
			r.Fatalf("%s lacks %q: %s", path, text, html)
		}
	}
	return html
}

func newRun(repo, branch, tree string, at time.Time) store.Run {
	run := store.Run{ID: uuid.NewString(), RepoID: repo, RepoName: repo, Ref: "refs/heads/" + branch, Tree: tree, CreatedAt: at, EndedAt: at.Add(time.Minute)}
	run.Location.CommonDir = "/gone/" + repo + "/.git"
	run.Commit, run.Trigger = git.Commit{ID: tree, Tree: tree, Subject: "Work on " + branch}, "manual"
	return run
}

func ran(name string, outcome verdict.Outcome, took time.Duration) store.Job {
	job := store.Job{ID: uuid.NewString(), Name: name, StartedAt: time.Now().Add(-took)}
	job.Kind = check.Test
	job.End(verdict.Result{Outcome: outcome}, job.StartedAt.Add(took))
	return job
}

func reusing(source store.Job) store.Job {
	source.ID, source.SourceID, source.StartedAt = uuid.NewString(), cmp.Or(source.SourceID, source.ID), time.Time{}
	return source
}

func (r rig) insert(tx store.Tx, run store.Run, jobs ...store.Job) error {
	for i := range jobs {
		jobs[i].RunID, jobs[i].CreatedAt = run.ID, run.CreatedAt.Add(time.Duration(i)*time.Microsecond)
		if jobs[i].Outcome == verdict.Failed {
			run.Verification = verdict.Fail
		}
	}
	return tx.InsertRun(r.Context(), run, jobs, nil)
}

func (r rig) add(run store.Run, jobs ...store.Job) {
	r.Helper()
	must(r, r.store.Write(r.Context(), func(tx store.Tx) error { return r.insert(tx, run, jobs...) }))
}
