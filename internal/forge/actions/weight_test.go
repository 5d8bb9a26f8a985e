package actions

import (
	"strings"
	"testing"
	"time"

	"actiond/internal/core/verdict"
	fake "actiond/internal/testing/githubfake"
)

// workflowFiles start on no push to main, so that the fake runs none of them.
func workflowFiles() map[string]string {
	file := func(on string, steps ...string) string {
		return "on: " + on + "\njobs:\n  one:\n    runs-on: ubuntu-latest\n    steps:\n      - " + strings.Join(steps, "\n      - ") + "\n"
	}
	const checkout = "uses: actions/checkout@v4"
	files := map[string]string{}
	for name, content := range map[string]string{
		"ci.yml":      file("{pull_request: null, workflow_dispatch: null}", checkout, "run: make test"),
		"lint.yml":    file("[pull_request]", checkout, "uses: golangci/golangci-lint-action@v8"),
		"label.yml":   file("pull_request", checkout, "uses: actions/labeler@v5"),
		"title.yml":   file("pull_request", "run: gh pr view"),
		"deploy.yml":  file("workflow_dispatch", checkout, "run: make deploy"),
		"base.yml":    file("pull_request_target", checkout, "run: make test"),
		"trusted.yml": file("pull_request_target", `{uses: actions/checkout@v4, with: {ref: "${{ github.head_ref }}"}}`, "run: make"),
		"caller.yml":  "on: pull_request\njobs:\n  one:\n    uses: acme/shared/.github/workflows/go.yml@v1\n",
	} {
		files[".github/workflows/"+name] = content
	}
	return files
}

func TestOnlyTheRunsThatTestACommitJudgeIt(t *testing.T) {
	const pass, fail, unknown = verdict.Pass, verdict.Fail, verdict.Unknown
	for _, c := range []struct {
		runs   string // each is workflow, event, ref and conclusion
		chosen bool   // the first one's workflow
		want   verdict.Verification
	}{
		{"ci pull_request a failure, ci pull_request a skipped", false, fail},
		{"ci pull_request a failure, ci pull_request a skipped, lint push a success", false, fail},
		{"ci pull_request a failure, ci pull_request a cancelled", true, fail},
		{"ci pull_request a success, ci pull_request a skipped", false, pass},
		{"ci pull_request a cancelled, ci pull_request a success", false, pass},
		{"ci pull_request a failure, ci pull_request a success", false, pass},
		{"ci pull_request a running, ci pull_request a success", false, unknown},
		{"ci push main failure, ci push v1 success", false, fail},
		{"ci push main running, ci push v1 success", true, unknown},
		{"label pull_request a success", false, unknown},
		{"label pull_request a failure, ci push a success", false, pass},
		{"unread pull_request_target a success", false, unknown},
		{"unread push a success", false, pass},
		{"title pull_request a success", false, unknown},
		{"title pull_request a success", true, pass},
		{"title pull_request a failure, ci push a success", false, fail},
		{"caller pull_request a success", false, pass},
		{"unread dynamic main failure, ci push main success", false, pass},
		{"unread dynamic main running, ci push main success", false, pass},
		{"unread dynamic main success", true, unknown},
		{"ci issue_comment main success", true, unknown},
		{"deploy workflow_run main failure, ci push main success", false, pass},
		{"deploy workflow_run main success", true, pass},
		{"deploy workflow_dispatch main success", false, unknown},
		{"ci workflow_dispatch main success", false, pass},
		{"deploy schedule main failure, ci push main success", false, pass},
		{"deploy schedule main failure", true, fail},
		{"ci push main success, ci schedule main failure", false, fail},
		{"base pull_request_target a success", true, unknown},
		{"trusted pull_request_target a success", true, pass},
		{"trusted pull_request_target a failure, lint push a success", false, fail},
	} {
		t.Run(c.runs, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			commit := Commit{SHA: w.Push("main", "Start", workflowFiles())}
			for run := range strings.SplitSeq(c.runs, ", ") {
				f := strings.Fields(run)
				conclusion := strings.TrimSuffix(f[3], "running")
				w.AddRun(fake.Run{SHA: commit.SHA, Workflow: f[0] + ".yml", Name: f[0], Event: f[1], Branch: f[2], Conclusion: conclusion})
			}
			if c.chosen {
				commit.WorkflowID, _ = w.client().WorkflowID(t.Context(), strings.Fields(c.runs)[0])
			}
			w.judges(commit, c.want)
		})
	}
}

func TestARunWhoseFileCannotBeReadPassesOnlyIfItsStepsWorkedOnTheCode(t *testing.T) {
	for steps, want := range map[string]verdict.Verification{
		"Run actions/labeler@v5":                verdict.Unknown,
		"Run gh pr view":                        verdict.Unknown,
		"Checkout, Apply labels, Post Checkout": verdict.Unknown,
		"Run actions/checkout@v4, Run actions/stale@v9, Post Run actions/stale@v9": verdict.Unknown,
		"Run actions/checkout@v4, Run make test":                                   verdict.Pass,
		"Check out the code, Unit tests":                                           verdict.Pass,
	} {
		for cause, status := range map[string]int{"no access": 403, "only the base has it": 404} {
			t.Run(steps+"/"+cause, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				job := fake.JobSpec{Name: "one", Conclusion: "success"}
				for name := range strings.SplitSeq("Set up job, "+steps+", Complete job", ", ") {
					job.Steps = append(job.Steps, fake.Step{Name: name, Conclusion: "success"})
				}
				w.AddRun(fake.Run{SHA: pushed.SHA, Event: "pull_request", Conclusion: "success", Jobs: []fake.JobSpec{job}})
				w.server.Inject(fake.Fault{Path: "/contents/", Times: 1, Status: status})
				w.judges(pushed, want)
			})
		}
	}
}

func (w *world) judges(commit Commit, want verdict.Verification) {
	w.Helper()
	if v, err := JudgeCommit(w.Context(), w.client(), commit); v.Verification != want || err != nil {
		w.Errorf("want %s, got %+v, %v", want, v, err)
	}
}

func TestAFailureStandsUntilWhatFailedHasPassed(t *testing.T) {
	w := newWorld(t)
	jobs := func(test string) []fake.JobSpec {
		return []fake.JobSpec{fake.PassedJob("gate"), {Name: "test", Conclusion: test}, {Name: "ship", Conclusion: "skipped"}}
	}
	first := w.AddRun(fake.Run{SHA: pushed.SHA, Conclusion: "failure", Jobs: jobs("failure")})
	first.Rerun()
	first.Finish("skipped")
	w.judges(pushed, verdict.Fail)
	w.AddRun(fake.Run{SHA: pushed.SHA, Conclusion: "success", Jobs: jobs("skipped")})
	w.judges(pushed, verdict.Fail)
	w.AddRun(fake.Run{SHA: pushed.SHA, Conclusion: "success", Jobs: jobs("success"), Age: time.Minute})
	w.judges(pushed, verdict.Pass)
	first.Rerun()
	w.judges(pushed, verdict.Unknown)
	first.Finish("failure", jobs("failure")...)
	w.judges(pushed, verdict.Fail)
}

func FuzzAWorkflowThatWorksOnCodeCanAlwaysFailItsCommit(f *testing.F) {
	for _, content := range workflowFiles() {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if p := readPurpose(content); (p.worksOnCode || !p.read) && p.weigh("push", false) < bySteps {
			t.Errorf("got %+v", p)
		}
	})
}
