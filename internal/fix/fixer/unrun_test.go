package fixer

import "testing"

func TestASuiteThatNothingRanLeavesThePatchUnproved(t *testing.T) {
	content := valueProject("")
	content["test/value_test.exs"] = ""
	p := newProject(t, content)
	if !p.fix(p.request(mend), NeedsReview, "unproved", "no check runs the Elixir tests").Unproved {
		t.Error("it is not marked as unproved")
	}
}
