package logview

import (
	"bytes"
	"unicode/utf8"

	"actiond/internal/core/logline"
)

// aroundMatch is how many bytes of a long line are shown on each side of its first match.
const aroundMatch = 2 << 10

// needle is the text that is searched for, in lower case.
type needle []byte

func newNeedle(text string) needle { return bytes.ToLower([]byte(text)) }

// stretch is a part of a text, in bytes.
type stretch struct{ from, to int }

// find returns up to limit places of the needle in text, in either case. None overlap.
func (n needle) find(text []byte, limit int) (found []stretch) {
	lower, at := bytes.ToLower(text), 0
	// Lower case keeps the number of characters, but not that of bytes.
	skip := func(size int) int {
		for range utf8.RuneCount(lower[:size]) {
			_, width := utf8.DecodeRune(text[at:])
			at += width
		}
		lower = lower[size:]
		return at
	}
	for len(n) > 0 && len(found) < limit {
		before := bytes.Index(lower, n)
		if before < 0 {
			break
		}
		from := skip(before)
		found = append(found, stretch{from, skip(len(n))})
	}
	return found
}

func (l Line) text() (text []byte) {
	for _, span := range l {
		text = append(text, span.Text...)
	}
	return text
}

// marked returns the line with its matches in spans of their own, or nil if it has none.
// A long line is cut around the first.
func (l Line) marked(wanted needle) (marked Line) {
	text := l.text()
	found := wanted.find(text, len(text))
	if len(found) == 0 {
		return nil
	}
	shown := stretch{0, len(text)}
	if len(text) > 2*aroundMatch {
		shown = stretch{characterAt(text, found[0].from-aroundMatch), characterAt(text, found[0].to+aroundMatch)}
	}
	if shown.from > 0 {
		marked = append(marked, Span{Text: logline.Cut})
	}
	at, spanEnd := shown.from, 0
	for _, span := range l {
		spanEnd += len(span.Text)
		for at < min(spanEnd, shown.to) {
			end := min(spanEnd, shown.to)
			inMatch := len(found) > 0 && found[0].from <= at
			if inMatch {
				end = min(end, found[0].to)
			} else if len(found) > 0 {
				end = min(end, found[0].from)
			}
			marked = append(marked, Span{Text: string(text[at:end]), Class: span.Class, Match: inMatch})
			if inMatch && end == found[0].to {
				found = found[1:]
			}
			at = end
		}
	}
	if shown.to < len(text) {
		marked = append(marked, Span{Text: logline.Cut})
	}
	return marked
}

// characterAt returns the start of the character that is nearest to an offset.
func characterAt(text []byte, at int) int {
	at = max(0, min(at, len(text)))
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}
