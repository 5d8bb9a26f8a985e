package diagnose

import (
	"slices"
	"testing"

	"actiond/internal/core/testrun"
)

func TestAPytestMessageThatStartsWithAnEmptyLineIsRead(t *testing.T) {
	s := cause(t, `=== FAILURES ===
____ test_sum ____
    def test_sum():
        total = add(1, 1)
>       assert total == 3, complaint
E       AssertionError: 
E         
E         the sum is wrong
E         by one

tests/test_sum.py:4: AssertionError
=== 1 failed in 0.1s ===
`, Options{Failed: true})
	if want := "test_sum: AssertionError: the sum is wrong"; s.Text != want {
		t.Errorf("got %q, want %q", s.Text, want)
	}
	if got, want := s.Details(4), []string{"> assert total == 3, complaint", "by one"}; !slices.Equal(got[:2], want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAReportedPytestIsRerunFromTheChecksFolder(t *testing.T) {
	const file = "tests/test_sum.py"
	failed := testrun.Case{Tool: "pytest", File: file, Line: 4, Message: "assert 2 == 3"}
	failed.ID, failed.Unit, failed.Outcome = file+"::test_sum", file, testrun.Failed
	for dir, want := range map[string]string{
		"": "pytest tests/test_sum.py::test_sum", "tests": "cd tests && pytest test_sum.py::test_sum",
	} {
		options := Options{Command: "pytest", Dir: dir, Failed: true, Files: []string{file}}
		options.Cases = []testrun.Case{failed}
		if got := cause(t, "", options).Rerun; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
