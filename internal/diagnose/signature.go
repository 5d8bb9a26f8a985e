package diagnose

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"actiond/internal/core/finding"
	"actiond/internal/core/logline"
	"actiond/internal/diagnose/rules"
)

// maxText is the most characters of a signature's text, or of a line of its evidence.
const maxText = 300

func (a *analysis) signature(f *failure) finding.Signature {
	s := finding.Signature{
		ID: f.id, Text: f.text(), Category: f.kind.Category, Type: f.kind.Type, LacksSecret: f.kind.Secret,
		Evidence: f.evidence, Lines: a.ranges(f.passage),
		Test: f.fields["test"], Hints: a.hints(f), Rerun: f.rerun, Confidence: f.confidence(),
	}
	if a.opts.Command != "" && len(a.opts.Root) > 1 {
		// A path into the workspace would have the reader edit the wrong copy.
		own := strings.NewReplacer("file://"+a.opts.Root+"/", "", a.opts.Root+"/", "")
		s.Text, s.Evidence = own.Replace(s.Text), own.Replace(s.Evidence)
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
	case test == "" || len(test) > 15 && strings.Contains(message, test): // a short name may occur by chance
		return keepEnds(cmp.Or(message, "a test failed"), maxText)
	case len(message) > 15 && strings.HasSuffix(test, message):
		return keepEnds(test, maxText)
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
	if limit < 20 {
		return logline.Shorten(text, limit)
	}
	head, tail := 0, len(text)
	for range limit - limit/3 - utf8.RuneCountInString(logline.Cut) {
		_, size := utf8.DecodeRuneInString(text[head:])
		head += size
	}
	for range limit / 3 {
		_, size := utf8.DecodeLastRuneInString(text[:tail])
		tail -= size
	}
	return text[:head] + logline.Cut + text[tail:]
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
	ofRule, local := "", ""
	if f.rule != nil && f.kind.Type == f.rule.Kind.Type {
		ofRule = a.expand(f.rule.Hint, f)
	}
	if a.opts.Command != "" {
		local = f.kind.LocalHint
	}
	if hint := cmp.Or(ofRule, local, a.expand(f.kind.Hint, f)); hint != "" {
		return []string{hint}
	}
	return []string{}
}

const (
	maxEvidence        = 1200 // characters
	maxEvidenceLines   = 14
	linesAfterHeadline = 3 // at least
)

// evidence is the part of the passage around the headline, without other people's stack frames.
func (a *analysis) evidence(f *failure) string {
	var shown []int
	for _, i := range f.passage {
		l := &a.lines[i]
		repeats := len(shown) > 0 && bytes.Equal(l.body, a.lines[shown[len(shown)-1]].body)
		if !l.blank() && (i == f.headline || !repeats && !l.Boilerplate && !a.isForeignFrame(i)) {
			shown = append(shown, i)
		}
		if at := slices.Index(shown, f.headline); at >= 0 && len(shown) >= maxEvidenceLines && len(shown) > at+linesAfterHeadline {
			break
		}
	}
	shown = shown[max(0, len(shown)-maxEvidenceLines):]
	lines := make([]string, len(shown))
	for n, i := range shown {
		lines[n] = keepEnds(string(a.mask(i).body), maxText)
	}
	return logline.Shorten(strings.Join(lines, "\n"), maxEvidence)
}

// isForeignFrame reports whether line i is part of a stack frame outside the repository.
func (a *analysis) isForeignFrame(i int) bool {
	l := &a.lines[i]
	if a.follows(i+1) && isCallSite(a.lines[i+1].body) && !isFrame(l.body) {
		l = &a.lines[i+1] // Go and Rust give the function a line of its own
	}
	return (isFrame(l.body) || isCallSite(l.body)) && !slices.ContainsFunc(placesIn(l.body), func(p place) bool {
		_, own := a.paths.resolve(p.file, "")
		return own
	})
}

// isCallSite reports whether a line is the second of a frame in a Go or Rust stack trace.
func isCallSite(body []byte) bool {
	text := bytes.TrimLeft(body, " \t")
	goSite := hasAnyPrefix(body, "\t", "      ") && bytes.Contains(text, []byte(".go:")) && !bytes.Contains(text, []byte(": "))
	return goSite || hasAnyPrefix(text, "at ") && bytes.Contains(text, []byte(".rs:"))
}
