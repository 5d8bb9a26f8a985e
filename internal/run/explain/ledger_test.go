package explain

import (
	"testing"

	"actiond/internal/core/finding"
	"actiond/internal/store"
)

func TestARunningJobCallsNoFailureNewThatTheBaseMayHave(t *testing.T) {
	var base, running, exited store.Job
	base.Diagnosis = &finding.Explanation{Signatures: []finding.Signature{
		{ID: "sum", Test: "test_sum"}, {ID: "import", File: "test_tax.py"},
	}}
	exited.ExitCode = new(1)
	for _, c := range []struct {
		job     store.Job
		failure finding.Signature
		want    finding.Label
	}{
		{running, finding.Signature{ID: "sum", Test: "test_sum"}, finding.Inherited},
		{running, finding.Signature{ID: "other", Test: "test_sum"}, ""},
		{running, finding.Signature{ID: "other", Test: "test_tax.py", File: "test_tax.py"}, ""},
		{running, finding.Signature{ID: "other", Test: "test_total", File: "test_cart.py"}, finding.New},
		{exited, finding.Signature{ID: "other", Test: "test_sum"}, finding.New},
	} {
		if got := labelAgainst(base, c.job, c.failure); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.failure, got, c.want)
		}
	}
}
