package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
)

// Folded returns the explanation with one signature for the subtests of a test that fail at the same place.
func (j Explanation) Folded() Explanation {
	folded := []Signature{}
	for _, s := range j.Signatures {
		if at := slices.IndexFunc(folded, s.isAlike); at >= 0 {
			folded[at].Alike = append(slices.Clone(folded[at].Alike), s.Test)
		} else {
			folded = append(folded, s)
		}
	}
	j.Signatures = folded
	return j
}

func (s Signature) isAlike(other Signature) bool {
	message := func(s Signature) string { return strings.Replace(s.Text, s.Test, "", 1) }
	parent := parentOf(s.Test)
	return parent != "" && parent == parentOf(other.Test) && s.Location() == other.Location() &&
		s.Label == other.Label && (s.Line > 0 || message(s) == message(other))
}

// parentOf returns the test or suite around a subtest, or "".
func parentOf(test string) string {
	if name, _, hasParameters := strings.Cut(test, "["); hasParameters && strings.HasSuffix(test, "]") {
		return name
	}
	if end := max(strings.LastIndex(test, " > "), strings.LastIndex(test, " › ")); end > 0 {
		return test[:end]
	}
	if name, _, isSubtest := strings.Cut(test, "/"); isSubtest && !strings.Contains(test, "::") {
		return name
	}
	return ""
}

// OneLine says what has failed, and where.
func (s Signature) OneLine() string {
	text := logline.Shorten(strings.Join(strings.Fields(logline.Clean(s.Text)), " "), 240)
	if at := s.Location(); !strings.Contains(text, at) {
		text = logline.Shorten(logline.Clean(at), 200) + ": " + text
	}
	if len(s.Alike) > 0 {
		text += fmt.Sprintf(" (and %s alike)", phrase.Count(len(s.Alike), "subtest"))
	}
	return text
}

// Details returns the first lines of the evidence that say more than the text does.
func (s Signature) Details(most int) (lines []string) {
	evidence := logline.Clean(s.Evidence)
	if source, _, isPytest := strings.Cut(evidence, "\nE   "); isPytest { // it prints the whole test up to the failure
		evidence = evidence[strings.LastIndex(source, "\n> ")+1:]
	}
	for line := range strings.Lines(evidence) {
		line = strings.TrimSpace(strings.TrimPrefix(strings.Join(strings.Fields(line), " ")+" ", "E "))
		_, afterPlace, _ := strings.Cut(line, ": ")
		isSaid := strings.Contains(s.Text, cmp.Or(afterPlace, line)) || s.Test != "" && strings.Contains(line, s.Test)
		if !isSaid && !isBookkeeping(line) && len(lines) < most && !slices.Contains(lines, line) {
			lines = append(lines, logline.Shorten(line, 120))
		}
	}
	return lines
}

// isBookkeeping recognises the lines of a TAP report that say nothing about the failure.
func isBookkeeping(line string) bool {
	key, value, _ := strings.Cut(line, ": ")
	return value == "|-" || slices.Contains([]string{"---", "...", "duration_ms", "location", "failureType"}, key)
}
