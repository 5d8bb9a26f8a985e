package logview

import (
	"bytes"
	"io"

	"actiond/internal/core/logline"
)

// Matches are the lines that hold some text.
type Matches struct {
	Lines []int `json:"lines"` // the first MaxMatches
	Count int   `json:"count"`
}

// Search lists the lines in which Page marks text, numbered as an Index numbers them.
func Search(log io.Reader, text string) (Matches, error) {
	matches, wanted, lines := Matches{Lines: []int{}}, newNeedle(text), logline.Resume(log)
	lines.KeepLong = true
	var shown []byte
	_, err := eachLine(lines, 1, func(number int, raw []byte) {
		shown = appendShown(shown[:0], raw)
		if wanted.find(shown, 1) == nil {
			return
		}
		if matches.Count++; len(matches.Lines) < MaxMatches {
			matches.Lines = append(matches.Lines, number)
		}
	})
	return matches, err
}

// appendShown appends the text of Style(raw). Most lines need no styling for that, which is slow.
func appendShown(dst, raw []byte) []byte {
	if bytes.IndexByte(raw, '\x1b') >= 0 {
		return append(dst, Style(raw).text()...)
	}
	_, raw = marker(raw)
	return logline.AppendClean(dst, raw)
}

// search visits the lines from a number on, each with its plain text and the
// offset in it of the wanted text, in either case, or -1. It counts all lines.
func search(lines *logline.Reader, wanted string, from int, visit func(number int, text []byte, at int)) (int, error) {
	lines.KeepLong = true
	sought := newNeedle(wanted)
	var text []byte
	return eachLine(lines, from, func(number int, raw []byte) {
		text = logline.AppendClean(text[:0], raw)
		at := -1
		if found := sought.find(text, 1); found != nil {
			at = found[0].from
		}
		visit(number, text, at)
	})
}

// eachLine visits the raw lines from a number on, and counts all.
func eachLine(lines *logline.Reader, from int, visit func(number int, raw []byte)) (int, error) {
	for number := 1; ; number++ {
		raw, err := lines.Next()
		if err != nil {
			return number - 1, ignoreEOF(err)
		}
		if number >= from {
			visit(number, raw)
		}
	}
}
