package hook

import (
	"context"
	"fmt"
	"strings"

	"actiond/internal/sys/git"
)

// ParsePrePush reads what git gives a pre-push hook. Deletions and notes have
// no code to check, and are left out.
func ParsePrePush(input string) ([]git.RefChange, error) {
	var updates []git.RefChange
	for line := range strings.Lines(input) {
		// The line is "local-ref object remote-ref old-object", and the first may hold spaces.
		fields := strings.Fields(line)
		if len(fields) < 4 {
			return nil, fmt.Errorf("git gave the hook a line that we cannot read: %.200q", line)
		}
		update := git.RefChange{Ref: fields[len(fields)-2], New: fields[len(fields)-3]}
		if update.HasCode() {
			updates = append(updates, update)
		}
	}
	return updates, nil
}

// IsLooseContent reports whether a pushed object is, or tags, a file or folder outside any commit.
func (h *Hooks) IsLooseContent(ctx context.Context, object string) bool {
	kind, _ := h.git.Line(ctx, "cat-file", "-t", "--", object+"^{}") // an unreadable object is neither
	return kind == "blob" || kind == "tree"
}

// ParsePostReceive reads what git gives a post-receive hook.
func ParsePostReceive(input string) ([]git.RefChange, error) {
	var changes []git.RefChange
	for line := range strings.Lines(input) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git gave the hook a line that we cannot read: %.200q", line)
		}
		changes = append(changes, git.RefChange{Old: fields[0], New: fields[1], Ref: fields[2]})
	}
	return changes, nil
}
