package plan

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/sys/disk"
)

// maxSuspects bounds the paths of one log that are looked for on the disk.
const maxSuspects = 1000

// Missed returns a path that a failed check has looked for in vain, and that lies outside the tree
// and beside the user's checkout. Such a failure says nothing about the code. It is "" if there is none.
func (p Plan) Missed(c Check, log, checkout, workspace string) string {
	if checkout == "" || workspace == "" {
		return ""
	}
	isMissed := func(name string) bool {
		return strings.HasPrefix(name, "../") && disk.StampOf(filepath.Join(checkout, name)).Exists() &&
			!disk.StampOf(filepath.Join(workspace, name)).Exists()
	}
	for _, link := range slices.Sorted(maps.Keys(p.Links)) {
		if isMissed(p.Links[link]) && (slices.Contains(c.Beside, link) || strings.Contains(log, path.Base(link))) {
			return p.Links[link]
		}
	}
	for _, word := range append(slices.Clone(c.Beside), complaintsIn(log)...) {
		if i := slices.IndexFunc(readings(word, c.Dir, workspace), isMissed); i >= 0 {
			return readings(word, c.Dir, workspace)[i]
		}
	}
	return ""
}

// complaintsIn returns the paths on the lines that speak of something missing.
func complaintsIn(log string) (paths []string) {
	phrases := []string{"no such", "not exist", "not found", "cannot", "can't", "could not", "unable to", "failed to", "enoent",
		"no rule"}
	for line := range strings.Lines(log) {
		lower := strings.ToLower(line)
		says := func(phrase string) bool { return strings.Contains(lower, phrase) }
		if !strings.Contains(line, "/") || !slices.ContainsFunc(phrases, says) {
			continue
		}
		for _, word := range pathWords(line) {
			word = strings.TrimRight(strings.TrimPrefix(strings.TrimPrefix(word, "file:"), "//"), ":.")
			if (path.IsAbs(word) || strings.Contains(word, "../")) && len(paths) < maxSuspects {
				paths = append(paths, word)
			}
		}
	}
	return paths
}

// readings returns what a path can mean, as seen from the top of the tree.
func readings(word, dir, workspace string) []string {
	if path.IsAbs(word) {
		name, _ := filepath.Rel(workspace, word) // both are absolute
		return []string{name}
	}
	rest := path.Clean(word)
	for strings.HasPrefix(rest, "../") {
		rest = rest[len("../"):]
	}
	// We do not know from which folder it was meant, so whatever the tree could answer is the tree's affair.
	if rest == path.Clean(word) || rest == ".." || disk.StampOf(filepath.Join(workspace, rest)).Exists() {
		return nil
	}
	return []string{path.Join(dir, word), "../" + rest}
}
