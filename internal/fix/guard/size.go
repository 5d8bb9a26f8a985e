package guard

import (
	"path"
	"slices"
	"strings"
)

// The limits of a patch.
const (
	MaxFiles    = 50
	MaxLines    = 2000 // added and removed, outside lock files
	MaxFileSize = 8 << 20
	maxAdded    = 512 << 10 // bytes, outside lock files
)

func isLockFile(name string) bool {
	return path.Ext(name) == ".lock" || slices.Contains([]string{"go.sum", "go.work.sum", "package-lock.json", "pnpm-lock.yaml"}, path.Base(name))
}

// checkSize objects to what is too much to judge, or cannot be read.
func (in *inspection) checkSize() {
	if len(in.Changes) > MaxFiles {
		in.object(Reject, "", 0, "it changes %d files; the limit is %d", len(in.Changes), MaxFiles)
		return
	}
	lines, bytes := 0, 0
	for _, c := range in.Changes {
		if c.After != nil && (c.After.Opaque || strings.Contains(c.After.Text, "\x00")) || c.Before != nil && c.Before.Opaque {
			in.object(Review, c.Path, 0, "a link, a submodule, or a binary or very large file cannot be inspected")
		}
		if isLockFile(c.Path) {
			continue
		}
		added := c.addedText()
		lines += len(added) + len(c.removedText())
		for _, l := range added {
			bytes += len(l.text)
		}
	}
	if lines > MaxLines || bytes > maxAdded {
		in.object(Reject, "", 0, "it changes %d lines and adds %d KB; the limits are %d and %d KB", lines, bytes>>10, MaxLines, maxAdded>>10)
	}
}
