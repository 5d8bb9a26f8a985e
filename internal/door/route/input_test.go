package route

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"actiond/internal/core/fault"
	"actiond/internal/history"
	"actiond/internal/run/engine"
)

func read[In, Out any](t *testing.T, r Route[In, Out], address, body string) (in In, err error) {
	t.Helper()
	mux, reached := http.NewServeMux(), false
	mux.HandleFunc(r.Pattern, func(w http.ResponseWriter, request *http.Request) {
		in, err = r.Read(w, request)
		reached = true
	})
	method, _, _ := strings.Cut(r.Pattern, " ")
	mux.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(method, address, strings.NewReader(body)))
	if !reached {
		t.Fatalf("%s does not lead to %s", address, r.Pattern)
	}
	return in, err
}

func reads[In, Out any](t *testing.T, r Route[In, Out], address, body string, want In) {
	t.Helper()
	if got, err := read(t, r, address, body); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s %s gave %+v, %v; want %+v", address, body, got, err, want)
	}
}

func travels[In, Out any](t *testing.T, r Route[In, Out], in In) {
	t.Helper()
	request, body := r.Request(in), bytes.Buffer{}
	if err := json.NewEncoder(&body).Encode(request.Body); err != nil {
		t.Fatal(err)
	}
	reads(t, r, (&url.URL{Path: request.Path, RawQuery: request.Query.Encode()}).String(), body.String(), in)
}

func TestWhatAClientWritesTheServerReads(t *testing.T) {
	travels(t, Health, nil)
	travels(t, GetRun, "an id?")
	travels(t, GetChain, -7)
	travels(t, ListJobs, history.Filter{Name: "web/unit", Status: "failed", Limit: 3})
	travels(t, CleanUp, Age{})
	travels(t, CleanUp, Age{Days: new(0), All: true})
	travels(t, StartRun, Submission{engine.Request{Dir: "/a", Names: []string{"b"}}, Streaming{Follow: true}})
	travels(t, RetryRun, Following{Caller{ID: "abcd", Env: []string{"A=b"}}, Streaming{Progress: true}})
	travels(t, ToggleCheck, Toggle{Name: "web/unit", Enabled: new(false)})
}

func TestReadingIsLenient(t *testing.T) {
	reads(t, RetryJob, "/api/actions/abcd/retry", "", Caller{ID: "abcd"})
	reads(t, RetryJob, "/api/actions/abcd/retry?other=1", `{"ID": "other", "more": 1}`, Caller{ID: "abcd"})
	reads(t, CleanUp, "/api/actions/cleanup?days=&all=maybe", "no JSON", Age{})
	reads(t, ToggleCheck, "/api/plugins/unit/toggle", `{"name": ""}`, Toggle{Name: "unit"})
}

func TestBadInputIsTheCallersFault(t *testing.T) {
	for _, bad := range []struct{ query, body, message string }{
		{"?max_lines=-1", "", `max_lines must be a whole number from 0, not "-1"`},
		{"?max_lines=a&max_chars=1.5", "", "not \"a\"\nmax_chars must be"},
		{"", `{"env": 1}`, "the body is not the JSON that this route takes"},
	} {
		_, err := read(t, DiagnoseRun, "/api/runs/abcd/diagnosis"+bad.query, "")
		if bad.body != "" {
			_, err = read(t, RetryJob, "/api/actions/abcd/retry", bad.body)
		}
		if fault.KindOf(err) != fault.Usage || !strings.Contains(err.Error(), bad.message) {
			t.Errorf("%+v gave %v", bad, err)
		}
	}
}
