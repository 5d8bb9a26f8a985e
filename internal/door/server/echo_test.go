package server

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/history"
	"actiond/internal/run/catalog"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/sys/home"
	"actiond/internal/testing/testkit"
)

// servePushes stores runs whose repositories are named after their case, the oldest first.
func servePushes(t *testing.T) API {
	t.Setenv("HOME", t.TempDir())
	db, err := store.Open(t.Context(), testkit.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	dir := home.Dir(t.TempDir())
	e := engine.New(dir, db, slog.New(slog.DiscardHandler))
	t.Cleanup(func() {
		e.Close()
		db.Close()
	})
	kinds := map[string]check.Kind{"echo": check.Record, "unit": check.Test}
	for i, made := range []struct{ repo, event, retryOf, jobs string }{
		{"stored", "e1", "", "unit echo"}, {"manual", "", "", "unit"}, {"pushed", "e2", "", "unit"},
		{"retried", "e2", "a run", "unit"}, {"deleted", "e3", "", ""},
	} {
		at := time.Unix(int64(1000+i), 0)
		run := store.Run{ID: uuid.NewString(), RepoName: made.repo, EventID: made.event, CreatedAt: at, EndedAt: at}
		run.RetryOf = made.retryOf
		var jobs []store.Job
		for _, name := range strings.Fields(made.jobs) {
			job := store.Job{ID: uuid.NewString(), Name: name, CreatedAt: at.Add(time.Microsecond)}
			job.End(verdict.Result{Outcome: verdict.Passed}, at)
			job.Kind = kinds[name]
			jobs = append(jobs, job)
		}
		insert := func(tx store.Tx) error { return tx.InsertRun(t.Context(), run, jobs, nil) }
		if err := db.Write(t.Context(), insert); err != nil {
			t.Fatal(err)
		}
	}
	return New(Services{Engine: e, History: history.NewReader(dir, db, e), Catalog: catalog.New(e.Host)}, nil)
}

func get[T any](t *testing.T, served API, address string) (value T) {
	t.Helper()
	reply := httptest.NewRecorder()
	served.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, address, nil))
	if err := json.Unmarshal(reply.Body.Bytes(), &value); err != nil {
		t.Fatalf("%s: %d %s", address, reply.Code, reply.Body)
	}
	return value
}

func names(actions []api.Action) string {
	var words []string
	for _, action := range actions {
		words = append(words, strings.TrimSuffix(action.Repo, ".git")+"/"+action.Name)
	}
	return strings.Join(words, " ")
}

const allActions = "deleted/echo retried/unit pushed/unit pushed/echo manual/unit stored/unit stored/echo"

func TestEachRunOfAnEventHasOneEchoInActionDsListsOnly(t *testing.T) {
	served := servePushes(t)
	for address, want := range map[string]string{
		"/api/actions":               allActions,
		"/api/actions?plugin=echo":   "deleted/echo pushed/echo stored/echo",
		"/api/actions?repo=pushed":   "pushed/unit pushed/echo",
		"/api/actions?status=failed": "",
		"/api/actions/by-event/e1":   "stored/unit stored/echo",
		"/api/actions/by-event/e2":   "pushed/unit pushed/echo retried/unit",
		"/api/actions/by-event/e3":   "deleted/echo deleted/verdict:",
		"/api/jobs":                  "retried/unit pushed/unit manual/unit stored/unit",
	} {
		if got := names(get[[]api.Action](t, served, address)); got != want {
			t.Errorf("%s lists %q, not %q", address, got, want)
		}
	}
}

func TestAnEchosIDFindsItAndTheNextPage(t *testing.T) {
	served := servePushes(t)
	var all []api.Action
	for page := get[[]api.Action](t, served, "/api/actions?limit=1"); len(page) > 0 && len(all) < 20; {
		all = append(all, get[api.Action](t, served, "/api/actions/"+page[0].ID))
		page = get[[]api.Action](t, served, "/api/actions?limit=1&before="+page[0].ID)
	}
	if got := names(all); got != allActions {
		t.Errorf("the pages list %q", got)
	}
}
