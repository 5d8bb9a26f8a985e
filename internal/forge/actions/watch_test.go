package actions

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"actiond/internal/core/fault"
	"actiond/internal/forge/github"
	fake "actiond/internal/testing/githubfake"
	"actiond/internal/testing/testkit"
)

// watcher drives a watch as after a restart: from JSON, with a new client for each step.
type watcher struct {
	*world
	Watch
}

func (w *world) watch(options WatchOptions) *watcher {
	watch, err := NewWatch(w.client().Repo(), options, time.Now())
	if err != nil {
		w.Fatal(err)
	}
	return &watcher{w, watch}
}

func (w *watcher) step() []Detection {
	client := w.client()
	defer client.Close()
	next, detections := w.Step(w.Context(), client, w.NextPoll)
	stored, err := json.Marshal(next)
	if w.Watch = (Watch{}); err != nil || json.Unmarshal(stored, &w.Watch) != nil {
		w.Fatalf("the state does not survive JSON: %v", err)
	}
	return detections
}

func (w *watcher) expect(runs ...*fake.RunHandle) {
	w.Helper()
	if got := w.step(); !slices.EqualFunc(got, runs, func(d Detection, run *fake.RunHandle) bool { return d.RunID == run.ID }) || w.Failures > 0 {
		w.Fatalf("got %d detections, want %d: %s", len(got), len(runs), w.Status)
	}
}

func (w *world) bury(conclusion string) {
	for range 101 {
		w.AddRun(fake.Run{Conclusion: conclusion, Age: time.Hour})
	}
}

func TestWatchIgnoresOldFailuresAndEndsWithADiagnosis(t *testing.T) {
	w := newWorld(t)
	w.red(failedJob("test", goFailure("TestOld")))
	watch := w.watch(WatchOptions{Branch: "main", Workflow: "ci.yml"})
	watch.expect()
	w.AddRun(fake.Run{Branch: "topic", Conclusion: "failure"})
	w.AddRun(fake.Run{Workflow: "docs.yml", Conclusion: "failure"})
	w.AddRun(fake.Run{Conclusion: "cancelled", Jobs: []fake.JobSpec{{Conclusion: "cancelled"}}})
	watch.expect()
	run := w.red(failedJob("test", goFailure("TestNew")))
	got := watch.step()
	if len(got) != 1 || !strings.Contains(got[0].Diagnosis.Markdown, "TestNew") || watch.State != WatchCompleted ||
		got[0].Next != fmt.Sprintf(`call ci_diagnose with repo="acme/widgets" runId=%d`, run.ID) {
		t.Errorf("got %+v in %+v", got, watch.Watch)
	}
}

func TestWatchMissesNoSlowRunRerunOrTimeout(t *testing.T) {
	w := newWorld(t)
	slow, flaky, green := w.AddRun(fake.Run{}), w.red(), w.AddRun(fake.Run{Conclusion: "success"})
	watch := w.watch(WatchOptions{Continuous: true})
	watch.expect()
	buried := w.AddRun(fake.Run{Conclusion: "startup_failure"})
	w.bury("success")
	watch.expect(buried)
	slow.Finish("cancelled", timedOutJob())
	watch.expect(slow)
	flaky.Rerun()
	flaky.Finish("failure")
	green.Rerun()
	watch.expect(flaky)
	green.Finish("timed_out")
	watch.expect(green)
	watch.expect()
}

func TestOldFailureThatMovesUpIntoTheListIsNotNew(t *testing.T) {
	w := newWorld(t)
	w.bury("failure")
	newest := w.red()
	watch := w.watch(WatchOptions{})
	watch.expect()
	newest.Rerun()
	watch.expect()
}

func TestIdlePollsAreAllNotModified(t *testing.T) {
	w := newWorld(t)
	queued := w.AddRun(fake.Run{})
	watch := w.watch(WatchOptions{Workflow: "CI"})
	watch.expect()
	for range 101 { // push the first run off every list
		w.AddRun(fake.Run{})
	}
	watch.expect()
	watch.expect()
	w.requests()
	watch.expect()
	requests := w.requests()
	if len(requests) == 0 || slices.ContainsFunc(requests, func(r fake.Request) bool { return r.Status != http.StatusNotModified }) {
		t.Errorf("got %+v", requests)
	}
	queued.Finish("startup_failure")
	watch.expect(queued)
}

func TestWatchBacksOffRecoversAndEndsAfterFiveFailures(t *testing.T) {
	w := newWorld(t)
	watch := w.watch(WatchOptions{IntervalSeconds: 10, Continuous: true})
	watch.expect()
	run := w.red()
	w.server.Inject(fake.Fault{Times: 2, Status: 500})
	watch.step()
	watch.expect(run)

	w.server.Inject(fake.Fault{Times: 100, Status: 503})
	var waits []float64
	for watch.State == Watching {
		before := watch.NextPoll
		watch.step()
		waits = append(waits, watch.NextPoll.Sub(before).Round(time.Second).Seconds())
	}
	if !slices.Equal(waits, []float64{20, 40, 80, 80, 0}) || watch.State != WatchFailed || !strings.Contains(watch.Status, "5 failed polls") {
		t.Errorf("waited %v: %s", waits, watch.Status)
	}
}

func TestWatchWaitsOutARateLimit(t *testing.T) {
	w := newWorld(t)
	watch := w.watch(WatchOptions{})
	w.server.Inject(fake.Fault{Times: 1, Status: 403, RetryAfter: "600"})
	if watch.step(); watch.State != Watching || time.Until(watch.NextPoll) < 9*time.Minute {
		t.Errorf("got %+v", watch.Watch)
	}
}

func TestWatchEndsAtOnceOnBadCredentials(t *testing.T) {
	watch := newWorld(t, "GH_TOKEN=expired").watch(WatchOptions{})
	if watch.step(); watch.State != WatchFailed || !strings.Contains(watch.Status, "gh auth login") {
		t.Errorf("got %+v", watch.Watch)
	}
}

func TestWatchPollsOnceMoreAtItsDeadline(t *testing.T) {
	watch := newWorld(t).watch(WatchOptions{IntervalSeconds: 45, TimeoutMinutes: 1})
	steps := 0
	for ; watch.State == Watching; steps++ {
		watch.expect()
	}
	if steps != 3 || watch.State != WatchCompleted {
		t.Errorf("%s after %d steps", watch.State, steps)
	}
	for _, options := range []WatchOptions{{IntervalSeconds: 4}, {TimeoutMinutes: -1}} {
		if _, err := NewWatch(github.Repo{}, options, time.Now()); fault.KindOf(err) != fault.Usage {
			t.Errorf("%+v gave %v", options, err)
		}
	}
}

func TestEachFailureThatAPollCanSeeFiresExactlyOnce(t *testing.T) {
	w := newWorld(t)
	branches := 0
	testkit.Property(t, func(t *rapid.T) {
		branches++
		branch := fmt.Sprint("b", branches)
		var runs []*fake.RunHandle
		ended, unreported := map[int64]bool{}, map[int64]bool{}
		var cursor Cursor
		client := w.client()
		defer client.Close()
		for poll := range 3 {
			for _, pick := range rapid.SliceOfN(rapid.IntRange(0, 2), 0, 5).Draw(t, "runs") {
				if pick >= len(runs) {
					runs = append(runs, w.AddRun(fake.Run{Branch: branch}))
				} else if run := runs[pick]; ended[run.ID] {
					run.Rerun()
					ended[run.ID], unreported[run.ID] = false, false
				} else {
					conclusion := rapid.SampledFrom([]string{"failure", "success"}).Draw(t, "conclusion")
					run.Finish(conclusion)
					ended[run.ID], unreported[run.ID] = true, conclusion == "failure" && poll > 0
				}
			}
			next, failed, err := cursor.Advance(t.Context(), client, WatchOptions{Branch: branch}, time.Now())
			for _, run := range runs {
				if fired := slices.ContainsFunc(failed, func(r github.Run) bool { return r.ID == run.ID }); fired != unreported[run.ID] || err != nil {
					t.Fatalf("poll %d: fired is %v, %v", poll, fired, err)
				}
			}
			cursor = next
			clear(unreported)
		}
	})
}

func TestCursorStaysSmallAndWhatItForgetsDoesNotFireAgain(t *testing.T) {
	w := newWorld(t)
	watch := w.watch(WatchOptions{Continuous: true})
	watch.expect()
	old := w.red()
	watch.expect(old)
	for id := range int64(maxSeen) {
		watch.Cursor.Seen[1<<40+id] = 1
	}
	watch.expect()
	if len(watch.Cursor.Seen) != maxSeen {
		t.Errorf("it remembers %d runs", len(watch.Cursor.Seen))
	}
	watch.expect(w.red())
	old.Rerun()
	watch.expect()
	old.Finish("failure")
	watch.expect(old)
}
