package diagnose

import (
	"slices"
	"testing"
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
