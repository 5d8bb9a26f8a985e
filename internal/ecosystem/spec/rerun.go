package spec

import (
	"path"
	"strings"

	"actiond/internal/core/shell"
)

// AsCalled starts a runner as a check does that names it, with the option that holds its settings.
// A launcher such as npx might fetch another one, or find none.
func AsCalled(runner, settingsOption string) Rerun {
	return func(rest string, check Check) string {
		calls := shell.Calls(check.Command)
		if len(calls) != 1 || len(calls[0].Words) == 0 || path.Base(calls[0].Words[0]) != runner {
			return ""
		}
		start := strings.Join(calls[0].Written[:len(calls[0].Assignments())+1], " ")
		return start + " " + strings.TrimSpace(rest) + " " + calls[0].Option(settingsOption)
	}
}
