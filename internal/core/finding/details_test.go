package finding

import (
	"slices"
	"testing"
)

func TestDetailsLeaveOutTheBookkeepingOfTAP(t *testing.T) {
	s := Signature{Test: "adds", Text: "adds: no sum", Evidence: "not ok 1 - adds\n  ---\n  duration_ms: 3\n" +
		"  location: 'a.test.js:1:1'\n  failureType: 'testCodeFailure'\n  error: |-\n    + 2\n    - 3\n  ...\n"}
	if got := s.Details(4); !slices.Equal(got, []string{"+ 2", "- 3"}) {
		t.Errorf("got %q", got)
	}
}
