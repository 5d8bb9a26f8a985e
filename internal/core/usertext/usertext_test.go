package usertext

import "testing"

func TestSwappedLettersAreNearerThanOtherLetters(t *testing.T) {
	for typed, want := range map[string]string{"rnu": "run", "ENV": "env", "timeout": ""} {
		if got := Nearest(typed, []string{"env", "run"}); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}
