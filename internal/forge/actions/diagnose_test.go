package actions

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/forge/github"
	fake "actiond/internal/testing/githubfake"
)

type world struct {
	testing.TB
	server *fake.Server
	*fake.Repo
	env []string
}

// newWorld also proves, for every test here, that nothing but GET was sent.
func newWorld(tb testing.TB, env ...string) *world {
	server := fake.New(tb)
	w := &world{tb, server, server.Repo("acme/widgets"), append(server.Env(), env...)}
	tb.Cleanup(func() { w.requests() })
	return w
}

func (w *world) requests() []fake.Request {
	requests := w.server.Requests()
	for _, request := range requests {
		if request.Method != http.MethodGet {
			w.Errorf("sent %+v", request)
		}
	}
	return requests
}

func (w *world) client() *github.Client {
	client, err := github.NewClient(github.Repo{Owner: "acme", Name: "widgets"}, github.Settings{Env: w.env})
	if err != nil {
		w.Fatal(err)
	}
	w.Cleanup(client.Close)
	return client
}

func (w *world) diagnose(request Request) finding.Diagnosis {
	w.Helper()
	d, err := Diagnose(w.Context(), w.client(), request)
	if err != nil {
		w.Fatal(err)
	}
	return d
}

func (w *world) red(jobs ...fake.JobSpec) *fake.RunHandle {
	return w.AddRun(fake.Run{Conclusion: "failure", Jobs: jobs})
}

func failedJob(name, output string) fake.JobSpec {
	return fake.JobSpec{
		Name: name, Conclusion: "failure", Steps: []fake.Step{{Name: "Set up job", Conclusion: "success"}, {Name: "Test", Conclusion: "failure"}},
		Log: fake.Stamped(output + "##[error]Process completed with exit code 1.\n"),
	}
}

func goFailure(test string) string {
	return "--- FAIL: " + test + " (0.00s)\n    add_test.go:9: got 3, want 4\n"
}

func timedOutJob() fake.JobSpec {
	return fake.JobSpec{
		Name: "slow", Conclusion: "cancelled", Log: fake.Stamped("waiting\n##[error]The operation was canceled.\n"),
		Annotations: []fake.Annotation{{Message: "The job has exceeded the maximum execution time of 5m0s"}, {Message: "The operation was canceled."}},
	}
}

func cause(tb testing.TB, job finding.Explanation) finding.Signature {
	tb.Helper()
	if len(job.Signatures) == 0 {
		tb.Fatalf("no cause in %+v", job)
	}
	return job.Signatures[0]
}

func names(d finding.Diagnosis) string {
	var all []string
	for _, job := range d.Jobs {
		all = append(all, strings.Join(append([]string{job.Name}, job.SameCause...), "+"))
	}
	return strings.Join(all, " ")
}

func TestRunThatReallyFailedIsDiagnosed(t *testing.T) {
	w := newWorld(t)
	w.Await(w.Push("main", "Break", map[string]string{"output": goFailure("TestAdd"), ".github/workflows/ci.yml": `on: push
jobs:
  test:
    runs-on: ubuntu-latest
    strategy: {matrix: {n: [1, 2, 3]}}
    steps:
      - uses: actions/checkout@v4
      - {name: Unit, run: "test ${{ matrix.n }} = 1 || { cat output; exit 1; }"}
`}))
	d := w.diagnose(Request{Branch: "main"})
	if names(d) != "test (2)" || !slices.Equal(d.Jobs[0].FailedSteps, []string{"Unit"}) || !strings.Contains(d.Markdown, "TestAdd") ||
		!strings.Contains(d.Markdown, "cancelled, which is no cause: 1 job") || d.Repo != "acme/widgets" || d.RepositoryWrites {
		t.Errorf("got %+v", d)
	}
}

func TestJobsWithTheSameCauseAreFolded(t *testing.T) {
	w := newWorld(t)
	w.red(failedJob("a", goFailure("TestAdd")), failedJob("b", goFailure("TestSub")), failedJob("c", "warming up\n"+goFailure("TestAdd")),
		fake.JobSpec{Name: "ok", Conclusion: "success"}, fake.JobSpec{Name: "sibling", Conclusion: "cancelled"})
	if d := w.diagnose(Request{}); names(d) != "a+c b" || !strings.Contains(d.Markdown, "Same cause in 1 more") {
		t.Errorf("got %s", d.Markdown)
	}
}

func TestUnreadableLogsLoseNothingElse(t *testing.T) {
	w := newWorld(t)
	expired, missing, broken := failedJob("expired", ""), failedJob("missing", ""), failedJob("broken", goFailure("TestSub"))
	expired.ExpiredLog, missing.MissingLog, broken.BrokenLog = true, true, true
	missing.Annotations = []fake.Annotation{{Path: "app.go", Line: 4, Message: "undefined: total"}, {Level: "warning", Path: "old.go", Message: "deprecated"}}
	w.AddRun(fake.Run{Conclusion: "failure", Age: time.Hour, Jobs: []fake.JobSpec{expired, missing, broken, failedJob("fine", goFailure("TestAdd"))}})
	d := w.diagnose(Request{})
	for i, want := range []string{"deleted the log", "no log", "broke off"} {
		if !strings.Contains(d.Jobs[i].LogError, want) {
			t.Errorf("got %+v", d.Jobs[i])
		}
	}
	if s := cause(t, d.Jobs[1]); s.Location() != "app.go:4" || s.LogLine != 0 || !slices.Equal(d.Jobs[1].SuspectFiles, []string{"app.go"}) {
		t.Errorf("the annotation gave %+v", d.Jobs[1])
	}
	if !strings.Contains(d.Markdown, "TestSub") || !strings.Contains(d.Markdown, "TestAdd") || strings.Contains(d.Markdown, "no failure found") {
		t.Errorf("got %s", d.Markdown)
	}
}

func TestFailedJobIsReadWhileAnotherStillRuns(t *testing.T) {
	w := newWorld(t)
	late := failedJob("done", goFailure("TestAdd"))
	late.LateLog = 1
	w.AddRun(fake.Run{Jobs: []fake.JobSpec{late, {Name: "running"}}})
	if d := w.diagnose(Request{}); names(d) != "done" || d.Conclusion != "in_progress" || !strings.Contains(d.Markdown, "TestAdd") || !strings.Contains(d.Markdown, "not finished yet: 1 job") {
		t.Errorf("got %s", d.Markdown)
	}
}

func TestTimeoutIsToldFromACancellation(t *testing.T) {
	w := newWorld(t)
	timedOut := w.AddRun(fake.Run{Conclusion: "cancelled", Jobs: []fake.JobSpec{timedOutJob()}})
	w.AddRun(fake.Run{Conclusion: "cancelled", Jobs: []fake.JobSpec{{Name: "stopped", Conclusion: "cancelled"}}})
	if d := w.diagnose(Request{}); d.RunID != timedOut.ID || cause(t, d.Jobs[0]).Category != finding.Timeout {
		t.Errorf("got %s", d.Markdown)
	}
	lost := timedOutJob()
	lost.ExpiredLog = true
	if d := w.diagnose(Request{RunID: w.red(lost).ID}); cause(t, d.Jobs[0]).Category != finding.Timeout {
		t.Errorf("without its log: %s", d.Markdown)
	}
	w.env = append(w.env, "GH_TOKEN="+fake.TokenWithoutChecks)
	if d := w.diagnose(Request{RunID: timedOut.ID}); !strings.Contains(d.Markdown, "may have timed out") || !strings.Contains(d.Markdown, "checks=read") {
		t.Errorf("got %s", d.Markdown)
	}
}

func TestRunsAndJobsThatNeverStartedSayWhy(t *testing.T) {
	w := newWorld(t)
	for conclusion, want := range map[string]string{
		"startup_failure": "could not start", "failure": "could not start", "action_required": "awaits approval", "cancelled": "before any job started", "": "no jobs yet",
	} {
		if d := w.diagnose(Request{RunID: w.AddRun(fake.Run{Conclusion: conclusion}).ID}); !strings.Contains(d.Markdown, want) {
			t.Errorf("%s: got %s", conclusion, d.Markdown)
		}
	}
	w.red(fake.JobSpec{Name: "test", Conclusion: "failure", Annotations: []fake.Annotation{{Message: "The job was not started because your account is locked."}}})
	if d := w.diagnose(Request{}); cause(t, d.Jobs[0]).Category != finding.Infra || !strings.Contains(d.Markdown, "account is locked") || len(d.SuspectFiles) > 0 {
		t.Errorf("got %s", d.Markdown)
	}
}

func TestChoosingTheRun(t *testing.T) {
	w := newWorld(t)
	if d := w.diagnose(Request{Branch: "topic"}); d.RunID != 0 || d.Conclusion != "none" || !strings.Contains(d.Markdown, "no runs on branch topic") {
		t.Errorf("got %+v", d)
	}
	old := w.red(failedJob("Unit tests", goFailure("TestAdd")), failedJob("lint", goFailure("TestSub")))
	for range recentRuns {
		w.AddRun(fake.Run{Conclusion: "success"})
	}
	other := w.AddRun(fake.Run{Branch: "topic", Workflow: "docs.yml", Conclusion: "failure"})
	if d := w.diagnose(Request{Branch: "main"}); d.RunID != old.ID || !strings.Contains(d.Markdown, "has passed since") {
		t.Errorf("got %s", d.Markdown)
	}
	w.AddRun(fake.Run{Branch: "topic", Conclusion: "failure", Fork: true})
	for _, request := range []Request{{Branch: "topic"}, {Workflow: "docs.yml"}} {
		if d := w.diagnose(request); d.RunID != other.ID {
			t.Errorf("%+v: got %s", request, d.Markdown)
		}
	}
	if d := w.diagnose(Request{RunID: old.ID, Job: "unit"}); names(d) != "Unit tests" {
		t.Errorf("got %s", d.Markdown)
	}
	if _, err := Diagnose(t.Context(), w.client(), Request{RunID: old.ID, Job: "e2e"}); fault.KindOf(err) != fault.NotFound || !strings.Contains(err.Error(), "lint") {
		t.Errorf("got %v", err)
	}

	link, err := github.ParseRunURL(old.JobURL(1))
	old.Rerun()
	old.Finish("success")
	if d := w.diagnose(Request{RunID: link.RunID, JobID: link.JobID}); names(d) != "lint" || d.Conclusion != "failure" {
		t.Errorf("a job of an earlier attempt gave %s, %v", d.Markdown, err)
	}
}

func TestSecretsInLogsAndAnnotationsAreMasked(t *testing.T) {
	w := newWorld(t)
	token := "gh" + "p_aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2lM4"
	w.red(failedJob("a", "error: rejected "+token+"\n"), fake.JobSpec{Name: "b", Conclusion: "failure", Annotations: []fake.Annotation{{Message: "refused " + token}}})
	if d := fmt.Sprint(w.diagnose(Request{})); strings.Contains(d, token) || !strings.Contains(d, "rejected ***") || !strings.Contains(d, "refused ***") {
		t.Errorf("got %s", d)
	}
}

func TestCardStaysSmallWithManyDifferentFailures(t *testing.T) {
	w := newWorld(t)
	var jobs []fake.JobSpec
	for i := range 120 {
		jobs = append(jobs, failedJob(fmt.Sprint("shard ", i), goFailure("Test"+strings.Repeat("X", i))))
	}
	w.red(jobs...)
	if d := w.diagnose(Request{}); len(d.Jobs) != 120 || len(d.Markdown) >= 10_000 || !strings.Contains(d.Markdown, "more jobs") {
		t.Errorf("%d jobs on %d bytes", len(d.Jobs), len(d.Markdown))
	}
}
