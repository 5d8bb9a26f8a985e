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

// Search lists the lines that hold text, numbered as an Index numbers them.
func Search(log io.Reader, text string) (Matches, error) {
	matches := Matches{Lines: []int{}}
	_, err := search(logline.Resume(log), text, 1, func(number int, _ []byte, at int) {
		if at < 0 {
			return
		}
		if matches.Count++; len(matches.Lines) < MaxMatches {
			matches.Lines = append(matches.Lines, number)
		}
	})
	return matches, err
}

// search visits the lines from a number on, each with its plain text and the
// offset in it of the wanted text, in either case, or -1. It counts all lines.
func search(lines *logline.Reader, wanted string, from int, visit func(number int, text []byte, at int)) (int, error) {
	lines.KeepLong = true
	needle := bytes.ToLower([]byte(wanted))
	var text []byte
	return eachLine(lines, from, func(number int, raw []byte) {
		text = logline.AppendClean(text[:0], raw)
		visit(number, text, bytes.Index(bytes.ToLower(text), needle))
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
