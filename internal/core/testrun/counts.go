package testrun

import (
	"fmt"

	"actiond/internal/core/phrase"
)

// Counts counts the tests of a job. Run does not include the skipped ones.
type Counts struct {
	Run     int `json:"run"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Plus adds two counts.
func (c Counts) Plus(more Counts) Counts {
	return Counts{Run: c.Run + more.Run, Failed: c.Failed + more.Failed, Skipped: c.Skipped + more.Skipped}
}

func (c Counts) String() string {
	text := phrase.Count(c.Run, "test")
	if c.Failed > 0 {
		text += fmt.Sprintf(", %d failed", c.Failed)
	}
	if c.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", c.Skipped)
	}
	return text
}

// With counts n more tests that ended that way.
func (c Counts) With(outcome Outcome, n int) Counts {
	switch outcome {
	case Passed:
		c.Run += n
	case Failed:
		c.Run, c.Failed = c.Run+n, c.Failed+n
	case Skipped:
		c.Skipped += n
	}
	return c
}
