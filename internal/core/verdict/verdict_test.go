package verdict

import (
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/testrun"
)

func TestOnlyEvidenceOnAnUnchangedTreePasses(t *testing.T) {
	var kinds []Job
	for _, outcome := range []Outcome{"", Passed, Failed, Skipped, Error, Cancelled} {
		kinds = append(kinds, Job{Name: "check", Outcome: outcome, Evidence: true}, Job{Name: "report", Outcome: outcome})
	}
	for subset := range 1 << len(kinds) {
		var jobs []Job
		for i, job := range kinds {
			if subset>>i&1 == 1 {
				jobs = append(jobs, job)
			}
		}
		for _, changed := range [][]string{nil, {"file"}} {
			want := Unknown
			switch {
			case slices.ContainsFunc(jobs, func(job Job) bool { return job.Outcome == Failed }):
				want = Fail
			case changed == nil && slices.ContainsFunc(jobs, func(job Job) bool { return job.Outcome == Passed && job.Evidence }) &&
				!slices.ContainsFunc(jobs, func(job Job) bool { return job.Outcome != Passed && job.Outcome != Skipped }):
				want = Pass
			}
			if got := Judge(jobs, changed, ""); got.Verification != want || got.Summary == "" {
				t.Fatalf("%+v, changed %v: got %+v, want %s", jobs, changed, got, want)
			}
		}
	}
}

func TestTheSummaryCountsTestsAndNamesWhatWasSkipped(t *testing.T) {
	summary := Judge([]Job{
		{Name: "a", Outcome: Passed, Evidence: true, Cached: true, Tests: &testrun.Counts{Run: 3, Skipped: 1}},
		{Name: "b", Outcome: Skipped, Reason: "the project has no tests"},
	}, nil, "").Summary
	if !strings.Contains(summary, "1 check passed (1 cached); 3 tests, 1 skipped; b skipped: the project has no tests") {
		t.Error(summary)
	}
}

func TestABlockedJobNeverLeavesAPass(t *testing.T) {
	lint := Job{Name: "lint", Outcome: Passed, Evidence: true}
	failed, idle := Result{Outcome: Failed}, Result{Outcome: Skipped, Reason: "it needs Docker"}
	for want, results := range map[Outcome][]Result{
		Error:   {Blocked("a", idle)},
		Skipped: {Blocked("a", failed), Blocked("b", Blocked("a", failed)), Blocked("b", Blocked("a", idle))},
	} {
		for _, result := range results {
			got := Judge([]Job{lint, {Name: "e2e", Outcome: result.Outcome, Reason: result.Reason, Blocked: result.Blocked}}, nil, "")
			if result.Outcome != want || got.Verification != Unknown || got.NothingApplied {
				t.Errorf("%+v: got %+v", result, got)
			}
		}
	}
	if got := Judge([]Job{lint, {Name: "a", Outcome: idle.Outcome, Reason: idle.Reason}}, nil, ""); got.Verification != Pass {
		t.Errorf("a job that had nothing to do: got %+v", got)
	}
}
