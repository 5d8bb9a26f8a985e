package seeded

import (
	"regexp"
	"strings"
)

// line is a line of a language that we read by patterns.
type line struct {
	text       string // without the space at its end
	start, end int
	isQuoted   bool // it begins inside a string or a comment
}

func (l line) code() string { return strings.TrimSpace(l.text) }

func (l line) indent() string { return strings.TrimSuffix(l.text, l.code()) }

// splitLines takes the marks that open a string or comment of several lines, each with the one that closes it.
func splitLines(content []byte, comment string, closers map[string]string) (lines []line) {
	offset, awaited := 0, ""
	for text := range strings.Lines(string(content)) {
		lines = append(lines, line{strings.TrimRight(text, " \t\r\n"), offset, offset + len(text), awaited != ""})
		offset += len(text)
		awaited = awaitedAfter(text, awaited, comment, closers)
	}
	return lines
}

// awaitedAfter returns the closing mark that is still to come at the end of a line.
func awaitedAfter(text, awaited, comment string, closers map[string]string) string {
	for text != "" && (awaited != "" || !strings.HasPrefix(text, comment)) {
		step := 1
		switch {
		case text[0] == '\\':
			step = min(2, len(text))
		case awaited != "" && strings.HasPrefix(text, awaited):
			step, awaited = len(awaited), ""
		case awaited == "":
			if text[0] == '"' || text[0] == '\'' {
				awaited = text[:1]
			}
			for opener, closer := range closers {
				if strings.HasPrefix(text, opener) {
					step, awaited = len(opener), closer
				}
			}
		}
		text = text[step:]
	}
	if awaited == `"` || awaited == "'" {
		return ""
	}
	return awaited
}

// rewrite replaces the first group of a pattern.
type rewrite struct {
	kind    Kind
	pattern *regexp.Regexp
	text    string
}

func rewrites(lines []line, rules ...rewrite) (spots []spot) {
	for _, l := range lines {
		for _, rule := range rules {
			if at := rule.pattern.FindStringSubmatchIndex(l.text); at != nil && !l.isQuoted {
				what := strings.TrimSpace(l.text[:at[2]] + rule.text + l.text[at[3]:])
				spots = append(spots, spot{rule.kind, l.start + at[2], l.start + at[3], rule.text, brief(what)})
			}
		}
	}
	return spots
}

func brief(code string) string {
	const longest = 50
	runes := []rune(code)
	return string(runes[:min(len(runes), longest)])
}
