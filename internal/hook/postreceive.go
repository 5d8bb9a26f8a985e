package hook

import (
	"fmt"
	"strings"

	"actiond/internal/api"
)

// ParsePostReceive reads what git gives a post-receive hook.
func ParsePostReceive(input string) ([]api.Change, error) {
	var changes []api.Change
	for line := range strings.Lines(input) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git gave the hook a line that we cannot read: %.200q", line)
		}
		changes = append(changes, api.Change{Old: fields[0], New: fields[1], Ref: fields[2]})
	}
	return changes, nil
}
