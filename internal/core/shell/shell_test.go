package shell

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

func TestTheShellReadsBackWhatWasQuoted(t *testing.T) {
	word := rapid.StringOfN(rapid.RuneFrom([]rune("ab1_-=.,/:@ '\"\\$`;&|*?[]{}()<>~#!\n\té世")), 0, 12, -1)
	testkit.Property(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 8).Draw(t, "words")
		command := `printf '%s\0'`
		for _, w := range words {
			command += " " + Quote(w)
		}
		out, err := exec.Command("sh", "-c", command).Output()
		if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
			t.Fatalf("%s printed %q (%v), want %q", command, out, err, want)
		}
	})
}
