package actions

import (
	"strings"
	"testing"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	fake "actiond/internal/testing/githubfake"
)

var pushed = Commit{SHA: strings.Repeat("a", 40)}

func TestCommitIsJudgedByItsOwnRunsOnly(t *testing.T) {
	w := newWorld(t)
	expect := func(want verdict.Verification, pending bool) {
		t.Helper()
		if v, err := JudgeCommit(t.Context(), w.client(), pushed); v.Verification != want || v.Pending != pending {
			t.Errorf("got %+v, %v", v, err)
		}
	}
	w.AddRun(fake.Run{Conclusion: "success"}) // the previous commit's
	expect(verdict.Unknown, true)
	w.AddRun(fake.Run{SHA: pushed.SHA, Workflow: "label.yml", Conclusion: "skipped"})
	expect(verdict.Unknown, true)
	w.AddRun(fake.Run{SHA: pushed.SHA, Workflow: "lint.yml", Conclusion: "success"})
	run := w.AddRun(fake.Run{SHA: pushed.SHA})
	expect(verdict.Unknown, true)
	run.Finish("failure")
	expect(verdict.Fail, false)
	run.Rerun()
	run.Finish("cancelled")
	expect(verdict.Unknown, false)
	run.Rerun()
	run.Finish("cancelled", timedOutJob())
	expect(verdict.Fail, false)
	w.AddRun(fake.Run{SHA: pushed.SHA, Conclusion: "success"})
	expect(verdict.Pass, false)

	if _, err := JudgeCommit(t.Context(), w.client(), Commit{}); fault.KindOf(err) != fault.Usage {
		t.Errorf("no commit gave %v", err)
	}
}

func TestWaitingForACommitHasADeadline(t *testing.T) {
	w := newWorld(t)
	w.AddRun(fake.Run{Conclusion: "success"})
	v, err := AwaitCommit(t.Context(), w.client(), pushed, time.Millisecond, 50*time.Millisecond)
	if v.Verification != verdict.Unknown || !strings.Contains(v.Summary, "not confirmed by CI") || err != nil {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestWaitingOutlastsAnOutageAndConfirmsAPass(t *testing.T) {
	w := newWorld(t)
	w.AddRun(fake.Run{SHA: pushed.SHA, Conclusion: "success"})
	w.server.Inject(fake.Fault{Times: 2, Status: 500})
	v, err := AwaitCommit(t.Context(), w.client(), pushed, time.Millisecond, time.Minute)
	// Two ask for the workflow's file, and one for the run's steps.
	if requests := len(w.requests()); v.Verification != verdict.Pass || requests != 7 {
		t.Errorf("got %+v, %v after %d requests", v, err, requests)
	}
}
