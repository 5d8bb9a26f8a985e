package diagnose

import (
	"bytes"
	"cmp"
	"math"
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
