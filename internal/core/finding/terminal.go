package finding

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"actiond/internal/core/logline"
)

// What fits one screen: the cause in full, then a line for each other failure.
const (
	screenWidth   = 160
	evidenceLines = 14
	otherFailures = 4
)

// screen collects lines of cleaned text.
type screen struct {
	strings.Builder
	colour bool
}

const (
	plain   = ""
	boldRed = "1;31"
	red     = "31"
	faint   = "2"
)

func (s *screen) line(style, text string) {
	text = strings.ReplaceAll(logline.Clean(text), "\n", " ")
	if s.colour && style != plain {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	s.WriteString(text + "\n")
}

func (s *screen) field(name, value string) {
	if value != "" {
		s.line(plain, fmt.Sprintf("  %-6s %s", name, value))
	}
}

// WriteTerminal shows the job's diagnosis in one screen.
func (j Explanation) WriteTerminal(w io.Writer, colour bool) error {
	s := &screen{colour: colour}
	if j.LogError != "" {
		s.line(red, "The log of "+cmp.Or(j.Name, "the job")+" could not be read: "+j.LogError)
	}
	if len(j.Signatures) > 0 {
		j.terminal(s)
	} else if j.LogError == "" {
		s.line(plain, noFailure)
	}
	_, err := io.WriteString(w, s.String())
	return err
}

func (j Explanation) terminal(s *screen) {
	cause := j.Signatures[0]
	s.line(boldRed, "✗ "+cause.Text)
	facts := cause.facts()
	if j.Name != "" {
		facts = slices.Insert(facts, 0, j.Name)
	}
	s.line(faint, "  "+strings.Join(facts, " · "))
	if cause.Evidence != "" && strings.Join(strings.Fields(cause.Evidence), " ") != cause.Text {
		for i, line := range slices.Compact(strings.Split(cause.Evidence, "\n")) {
			if i == evidenceLines {
				s.line(faint, "  │ …")
				break
			}
			s.line(plain, "  │ "+logline.Shorten(line, screenWidth))
		}
	}
	s.field("step", logline.Shorten(strings.Join(j.FailedSteps, ", "), screenWidth))
	if n := len(j.SameCause); n > 0 {
		s.field("also", logline.Shorten(fmt.Sprintf("in %d more: %s", n, strings.Join(j.SameCause, ", ")), screenWidth))
	}
	s.field("at", cause.Location())
	s.field("test", cause.Test)
	s.field("rerun", cause.Rerun)
	for _, hint := range cause.Hints {
		s.field("hint", hint)
	}
	if j.Transient {
		s.field("retry", transientNote)
	}
	if len(j.SuspectFiles) > 1 || cause.File == "" {
		s.field("files", strings.Join(j.SuspectFiles[:min(len(j.SuspectFiles), 5)], ", "))
	}
	for i, other := range j.Signatures[1:] {
		if i == otherFailures {
			s.line(faint, fmt.Sprintf("  … and %d more", len(j.Signatures)-1-i))
			break
		}
		text := other.OneLine()
		if other.Label != "" {
			text = "[" + string(other.Label) + "] " + text
		}
		s.line(red, "✗ "+logline.Shorten(text, screenWidth))
	}
}
