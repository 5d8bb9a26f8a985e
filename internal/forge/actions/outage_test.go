package actions

import (
	"strings"
	"testing"

	fake "actiond/internal/testing/githubfake"
)

func TestOutageDatesFromTheFirstFailedPollAndEndsWithAGoodOne(t *testing.T) {
	w := newWorld(t)
	watch := w.watch(WatchOptions{})
	watch.expect()
	first := watch.NextPoll
	for range 2 {
		w.server.Inject(fake.Fault{Times: 1, Status: 403, RetryAfter: "600"})
		watch.step()
		if o := watch.Outage; o == nil || !o.Since.Equal(first) || !strings.Contains(o.Reason, "limit") {
			t.Fatalf("got %+v", o)
		}
	}
	if watch.expect(); watch.Outage != nil {
		t.Errorf("got %+v", watch.Outage)
	}
}

func TestEveryDetectionHasItsTimeAndADiagnosisOrTheReasonForNone(t *testing.T) {
	w := newWorld(t)
	watch := w.watch(WatchOptions{})
	watch.expect()
	for range maxDiagnoses + 1 {
		w.red()
	}
	found := watch.step()
	if len(found) != maxDiagnoses+1 {
		t.Fatalf("got %d detections", len(found))
	}
	for i, d := range found {
		if beyond := i == maxDiagnoses; d.FailedAt.IsZero() || (d.Diagnosis == nil) != beyond || (d.DiagnosisError != "") != beyond {
			t.Errorf("got %+v", d)
		}
	}
}
