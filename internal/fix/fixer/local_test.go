package fixer

import (
	"slices"
	"testing"

	"actiond/internal/core/verdict"
)

func TestAResultNamesTheChecksThatNoFixCanRun(t *testing.T) {
	result := Result{Outcome: Fixed, Before: &Proof{Checks: []Checked{{Name: "unit"}}}}
	result.accountFor(verdict.Run{Jobs: []verdict.Job{
		{Name: "unit", Outcome: verdict.Failed},
		{Name: "idle", Outcome: verdict.Skipped},
		{Name: "deploy", Outcome: verdict.Skipped, Blocked: true},
	}})
	if want := []string{"deploy has not run, and is no part of the proof"}; !slices.Equal(result.Reasons, want) {
		t.Errorf("got %q", result.Reasons)
	}
}
