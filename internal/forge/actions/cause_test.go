package actions

import (
	"fmt"
	"strings"
	"testing"

	fake "actiond/internal/testing/githubfake"
)

func TestCauseComesBeforeNoiseAndCleanUp(t *testing.T) {
	w := newWorld(t)
	job := failedJob("test", strings.Repeat("level=info msg=\"retrying after error\" ignored=true\n", 300)+goFailure("TestAdd"))
	job.Log += fake.Stamped("Post job cleanup.\n" + strings.Repeat("Warning: failed to remove a temporary file\n", 600))
	w.red(job)
	if d := w.diagnose(Request{}); cause(t, d.Jobs[0]).Test != "TestAdd" {
		t.Errorf("got %s", d.Markdown)
	}
}

func TestEchoedScriptAndPassingTestsAreNotReported(t *testing.T) {
	w := newWorld(t)
	w.Await(w.Push("main", "Break", map[string]string{
		"output": "--- PASS: TestFailureIsHandled (0.00s)\n12 passed, 0 failed\n" + goFailure("TestAdd"),
		".github/workflows/ci.yml": "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n      - run: |\n" +
			"          true || echo \"::error::timeout\"\n          cat output; exit 1\n",
	}))
	job := w.diagnose(Request{}).Jobs[0]
	for _, s := range job.Signatures {
		if strings.Contains(s.Text, "timeout") || strings.Contains(s.Text, "IsHandled") || strings.Contains(s.Text, "0 failed") {
			t.Errorf("reported %q", s.Text)
		}
	}
	if cause(t, job).Test != "TestAdd" {
		t.Errorf("got %+v", job)
	}
}

func TestJobWithOneMoreFailedTestIsNotFolded(t *testing.T) {
	w := newWorld(t)
	w.red(failedJob("a", goFailure("TestAdd")), failedJob("b", goFailure("TestAdd")+"--- FAIL: TestSub (0.00s)\n    sub_test.go:5: negative\n"))
	if d := w.diagnose(Request{}); names(d) != "a b" {
		t.Errorf("got %s", d.Markdown)
	}
}

func TestWhatTheLastGreenRunAlsoSaysIsNoCause(t *testing.T) {
	noise := goFailure("TestKnownBad")
	for _, count := range []int{1, maxBaselines + 1} {
		w := newWorld(t)
		var reds, greens []fake.JobSpec
		for i := range count {
			reds = append(reds, failedJob(fmt.Sprint(i), noise+"error: the schema is out of date\n"))
			greens = append(greens, fake.JobSpec{Name: fmt.Sprint(i), Conclusion: "success", Log: fake.Stamped(noise)})
		}
		w.AddRun(fake.Run{Branch: "topic", Conclusion: "failure", Jobs: reds})
		if d := w.diagnose(Request{}); !strings.Contains(cause(t, d.Jobs[0]).Evidence, "TestKnownBad") {
			t.Fatalf("the noise misleads nobody: %s", d.Markdown)
		}
		w.AddRun(fake.Run{Conclusion: "success", Jobs: greens})
		if d := w.diagnose(Request{}); !strings.Contains(cause(t, d.Jobs[0]).Text, "schema") || len(d.Jobs[0].SameCause) != count-1 {
			t.Errorf("%d jobs: got %s", count, d.Markdown)
		}
	}
}
