package diagnose

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"actiond/internal/diagnose/rules"
	"actiond/internal/finding"
	"actiond/internal/logline"
)

// Limits of a signature's parts, in characters and lines.
const (
	maxText          = 300
	maxEvidence      = 1200
	maxEvidenceLines = 14
)

func (a *analysis) signature(f *failure) finding.Signature {
	s := finding.Signature{
		ID: f.id, Text: f.text(), Category: f.kind.Category, Type: f.kind.Type,
		Evidence: cmp.Or(f.evidence, a.evidence(f)), Lines: a.ranges(f.passage),
		Test: f.fields["test"], Hints: a.hints(f), Rerun: f.rerun, Confidence: f.confidence(),
	}
	if f.headline != noLine {
		s.LogLine = a.lines[f.headline].number
	}
	if len(f.files) > 0 {
		s.File, s.Line = f.files[0], f.line
	}
	return s
}

func (f *failure) text() string {
	test, message := f.fields["test"], f.fields["msg"]
	switch {
	case test == "" || strings.Contains(message, test):
		return keepEnds(cmp.Or(message, "a test failed"), maxText)
	case message == "":
		return keepEnds(test, maxText-len(" failed")) + " failed"
	}
	test = keepEnds(test, maxText/2)
	return test + ": " + keepEnds(message, maxText-utf8.RuneCountInString(test)-len(": "))
}

// keepEnds cuts the middle out of a text of more than limit characters: tools put the reason first or last.
func keepEnds(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	runes, tail := []rune(text), limit/3
	if limit < 20 {
		return logline.Shorten(text, limit)
	}
	return string(runes[:limit-tail-utf8.RuneCountInString(logline.Cut)]) + logline.Cut + string(runes[len(runes)-tail:])
}

func (f *failure) confidence() float64 {
	switch {
	case f.proven():
		return 0.95
	case f.rule == nil || f.rule.Strength == rules.Aftermath:
		return math.Round(100*min(0.6, max(0.3, f.score/16))) / 100
	}
	return math.Round(100*min(0.85, max(0.3, f.score/14))) / 100
}

// evidence is the part of the passage around the headline, without other people's stack frames.
func (a *analysis) evidence(f *failure) string {
	var shown []int
	for _, i := range f.passage {
		repeats := len(shown) > 0 && i != f.headline && bytes.Equal(a.lines[i].body, a.lines[shown[len(shown)-1]].body)
		if l := &a.lines[i]; !l.blank() && !repeats && (i == f.headline || !isFrame(l.body) || a.isOwnFrame(l.body)) {
			shown = append(shown, i)
		}
		if len(shown) >= maxEvidenceLines && slices.Contains(shown, f.headline) {
			break
		}
	}
	if at := slices.Index(shown, f.headline); at >= maxEvidenceLines-3 {
		shown = shown[at-(maxEvidenceLines-4):]
	}
	lines := make([]string, 0, maxEvidenceLines)
	for _, i := range shown[:min(len(shown), maxEvidenceLines)] {
		lines = append(lines, keepEnds(strings.TrimRight(string(a.mask(i).body), " \t"), maxText))
	}
	return logline.Shorten(strings.Join(lines, "\n"), maxEvidence)
}

func (a *analysis) isOwnFrame(body []byte) bool {
	return slices.ContainsFunc(placesIn(body), func(p place) bool {
		_, own := a.paths.resolve(p.file, "")
		return own
	})
}

func (a *analysis) ranges(indexes []int) []finding.Range {
	numbers := make([]int, len(indexes))
	for n, i := range indexes {
		numbers[n] = a.lines[i].number
	}
	slices.Sort(numbers)
	ranges := []finding.Range{}
	for _, number := range numbers {
		if last := len(ranges) - 1; last >= 0 && number <= ranges[last][1]+1 {
			ranges[last][1] = number
		} else {
			ranges = append(ranges, finding.Range{number, number})
		}
	}
	return ranges
}

func (a *analysis) hints(f *failure) []string {
	hints := []string{}
	if f.rule != nil && f.kind.Type == f.rule.Kind.Type {
		if hint := a.expand(f.rule.Hint, f); hint != "" {
			return append(hints, hint)
		}
	}
	return append(hints, f.kind.Hint)
}

// volatile is what differs between two sightings of one failure, and what stands in for it.
var volatile = []struct{ mark, pattern, with string }{
	{"/", `(?:/private)?/(?:tmp|var/folders|var/tmp|dev/shm)/[^\s:'"),]*`, "<tmp>"},
	{"emp", `(?i)\S*[/\\]_?temp[/\\][^\s:'"),]*`, "<tmp>"},
	{"/", `(^|[\s'"(=])(?:[A-Z]:)?/(?:home|Users|root|builds|__w|github|opt|var|private|workspaces?|mnt)/(?:[^\s/:'"]+/)*`, "$1"},
	{"-", `\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?[.,\d]*(?:Z| ?[+-]\d\d:?\d\d)?)?|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`, "#"},
	{":", `\d{4}/\d\d/\d\d |\b\d\d?:\d\d:\d\d[.,\d]*`, "#"},
	{"", `\b(?:\d{1,3}\.){3}\d{1,3}\b(?::\d+)?|(?:localhost|\[[0-9a-f:]*:[0-9a-f:]*\]):\d+|\b0x[0-9a-fA-F]{5,}|@[0-9a-f]{5,8}\b|\b[0-9a-f]{12,}\b`, "#"},
	{"", `\b(?:\d+h)?(?:\d+m ?)?\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|seconds?|min|minutes?)\b`, "#"},
	{"", `(\.[A-Za-z]\w*)(?::\d+)+|(\.[A-Za-z]\w*)\(\d+(?:,\d+)*\)|:\[\d+,\d+\]|((?i:line|column|pid|goroutine|process|port))[ =:]+\d+|(sh): \d+:|^#\d+|==\d+==|\d+ (Killed|Segm|Abort)`, "$1$2$3$4$5"},
}

// normalize removes from a message what varies from run to run. Other numbers
// stay: HTTP 401 is not HTTP 503.
func normalize(message string) string {
	digits := strings.ContainsAny(message, "0123456789")
	for _, v := range volatile {
		if strings.Contains(message, v.mark) && (digits || v.with[0] != '#' && v.mark != "") {
			message = rules.Pattern(v.pattern).ReplaceAllString(message, v.with)
		}
	}
	return strings.Join(strings.Fields(message), " ")
}

// identity hashes what stays the same wherever a failure recurs.
func (f *failure) identity() string {
	file := ""
	if len(f.files) > 0 {
		// The same failure names a test's file with more or less of its path, depending on who ran it.
		if file = f.files[0]; f.fields["test"] != "" || isAbsolute(file) {
			file = path.Base(file)
		}
	}
	parts := []string{f.fields["package"], f.fields["test"], file, normalize(f.fields["msg"]), fmt.Sprint(f.exitCode)}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))[:12]
}
