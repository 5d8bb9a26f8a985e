// Package report reads the failures in JUnit XML and SARIF files.
package report

import (
	"bufio"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits of what is read from one file.
const (
	MaxSize     = 256 << 20
	MaxFailures = 100
)

// ErrFormat is returned for a file that is neither JUnit XML nor SARIF.
var ErrFormat = errors.New("not a JUnit XML or SARIF report")

// Failure is a failed test or an error that an analyser found.
type Failure struct {
	Test    string // empty for SARIF
	File    string
	Line    int
	Message string
	Detail  string // such as a stack trace
}

// Read returns the first failures of a report. With an error, it also returns
// those before it: a killed tool leaves half a file.
func Read(r io.Reader) ([]Failure, error) {
	in := bufio.NewReader(transform.NewReader(io.LimitReader(r, MaxSize), unicode.BOMOverride(transform.Nop)))
	for {
		switch next, err := in.Peek(1); {
		case err == io.EOF:
			return nil, ErrFormat
		case err != nil:
			return nil, err
		case next[0] == '<':
			return readJUnit(in)
		case next[0] == '{':
			return readSARIF(in)
		case next[0] > ' ':
			return nil, ErrFormat
		}
		_, _ = in.Discard(1) // Peek has buffered it
	}
}
