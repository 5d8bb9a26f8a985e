package fixer

import "testing"

func TestASuiteThatNothingRanLeavesThePatchUnproved(t *testing.T) {
	content := valueProject("")
	content["spec/value_spec.rb"] = ""
	p := newProject(t, content)
	if !p.fix(p.request(mend), NeedsReview, "unproved", "no check runs the RSpec tests").Unproved {
		t.Error("it is not marked as unproved")
	}
}
