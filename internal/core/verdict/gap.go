package verdict

import (
	"fmt"
	"strings"
)

// Gap is something that the project's CI does, and that a run has not done.
type Gap struct {
	Step   string `json:"step"`
	Source string `json:"source,omitempty"` // FILE:LINE
	Why    string `json:"why"`
}

func (g Gap) String() string {
	if g.Source == "" {
		return g.Step + ": " + g.Why
	}
	return fmt.Sprintf("%s (%s): %s", g.Step, strings.TrimPrefix(g.Source, ".github/workflows/"), g.Why)
}

// SumUp names the first gaps in one line, or returns "".
func SumUp(gaps []Gap) string {
	const shown = 3
	var parts []string
	for _, gap := range gaps[:min(shown, len(gaps))] {
		parts = append(parts, gap.String())
	}
	if len(gaps) > shown {
		parts = append(parts, fmt.Sprintf("and %d more, which --json lists", len(gaps)-shown))
	}
	return strings.Join(parts, "; ")
}
