package githubfake

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const greenIfFixed = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n      - run: test -f fixed\n"

func request(t *testing.T, method, address string) int {
	r, _ := http.NewRequestWithContext(t.Context(), method, address, nil)
	r.Header.Set("Authorization", "Bearer "+Token)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode
}

func TestPushRunsTheWorkflowAndARerunTestsTheOldCommit(t *testing.T) {
	repo := New(t).Repo("acme/widgets")
	red := repo.Push("main", "Break", map[string]string{".github/workflows/ci.yml": greenIfFixed, ".github/workflows/bad.yml": "on: ["})
	if got := repo.Await(red); !slices.Equal(got, []string{"startup_failure", "failure"}) {
		t.Errorf("got %v", got)
	}
	green := repo.Push("main", "Fix", map[string]string{"fixed": "", ".github/workflows/bad.yml": strings.Replace(greenIfFixed, "push", "pull_request", 1)})
	repo.Push("topic", "Note [skip ci]", nil)
	if got := repo.Await(green); !slices.Equal(got, []string{"success"}) || len(repo.runs) != 3 {
		t.Errorf("got %v, and %d runs", got, len(repo.runs))
	}
	if code := request(t, http.MethodPost, fmt.Sprintf("%s/actions/runs/%d/rerun", repo.apiURL(), repo.runs[1].ID)); code != http.StatusCreated {
		t.Errorf("got %d", code)
	}
	if got := repo.Await(red); got[1] != "failure" || repo.runs[1].latest().number != 2 {
		t.Errorf("got %v", got)
	}
}

func TestGitNeedsAToken(t *testing.T) {
	server := New(t)
	cmd := exec.Command("git", "ls-remote", server.Repo("acme/widgets").CloneURL())
	cmd.Env = server.gitEnv()
	if cmd.Run() == nil {
		t.Error("a stranger could read the repository")
	}
}

// Go keeps the header on a redirect to another port, which is the mistake that storage must catch.
func TestStorageRefusesAToken(t *testing.T) {
	repo := New(t).Repo("acme/widgets")
	run := repo.AddRun(Run{Jobs: []JobSpec{{Conclusion: "failure", Log: "text"}}})
	if code := request(t, http.MethodGet, fmt.Sprintf("%s/actions/jobs/%d/logs", repo.apiURL(), run.latest().jobs[0].id)); code != http.StatusForbidden {
		t.Errorf("got %d", code)
	}
}

func TestWebhooksAreSignedAndFormEncodedByDefault(t *testing.T) {
	if got := Sign("It's a Secret to Everybody", "Hello, World!"); got != "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17" {
		t.Errorf("GitHub's test vector gives %s", got)
	}
	events := make(chan string, 4)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		form, _ := url.ParseQuery(string(body))
		var payload struct{ Action string }
		if err := json.Unmarshal([]byte(form.Get("payload")), &payload); err != nil || r.Header.Get("X-Hub-Signature-256") != Sign("secret", string(body)) {
			t.Errorf("bad delivery: %v", err)
		}
		events <- r.Header.Get("X-GitHub-Event") + ":" + payload.Action
	}))
	defer receiver.Close()
	repo := New(t).Repo("acme/widgets")
	repo.SetHook(Hook{URL: receiver.URL, Secret: "secret"})
	repo.AddRun(Run{Conclusion: "failure", Fork: true}).Rerun()
	got := []string{<-events, <-events, <-events, <-events}
	if slices.Sort(got); !slices.Equal(got, []string{"ping:", "workflow_run:completed", "workflow_run:in_progress", "workflow_run:requested"}) {
		t.Errorf("got %v", got)
	}
}

type complaints struct {
	testing.TB
	all chan string
}

func (c complaints) Errorf(format string, args ...any) { c.all <- fmt.Sprintf(format, args...) }

func TestWhatBreaksGitHubsDescriptionFailsTheTest(t *testing.T) {
	if _, err := loadSpec(); err != nil {
		t.Skip(err)
	}
	tb := complaints{t, make(chan string, 10)}
	repo := New(tb).Repo("acme/widgets")
	run := repo.AddRun(Run{Jobs: []JobSpec{{Conclusion: "exploded"}}})
	for path, want := range map[string]string{
		"/actions/runs?status=startup_failure":       "the request",
		"/actions/runs?sort=updated":                 "would ignore",
		"/actions/nothing":                           "not in GitHub's API",
		fmt.Sprintf("/actions/runs/%d/jobs", run.ID): "the reply",
	} {
		if request(t, http.MethodGet, repo.apiURL()+path); len(tb.all) != 1 || !strings.Contains(<-tb.all, want) {
			t.Errorf("%s: no complaint about %q", path, want)
		}
	}
}
