package diagnose

import (
	"bytes"
	"slices"
	"strings"

	"actiond/internal/core/logline"
)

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
