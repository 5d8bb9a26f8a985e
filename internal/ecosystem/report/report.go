// Package report reads JUnit XML and SARIF files.
package report

import (
	"bufio"
	"errors"
	"io"
	"os"

	"actiond/internal/core/testrun"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize is how much of one file is read.
const maxSize = 256 << 20

// ErrFormat is returned for a file that is neither JUnit XML nor SARIF.
var ErrFormat = errors.New("not a JUnit XML or SARIF report")

// ReadFile is Read for the file at path.
func ReadFile(path string, visit func(testrun.Case)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return Read(file, visit)
}

// Read hands visit each test of a JUnit report. In SARIF, each of the first errors is a failed case without a name.
// An error may follow some cases: a killed tool leaves half a file.
func Read(r io.Reader, visit func(testrun.Case)) error {
	in := bufio.NewReader(transform.NewReader(io.LimitReader(r, maxSize), unicode.BOMOverride(transform.Nop)))
	for {
		switch next, err := in.Peek(1); {
		case err == io.EOF:
			return ErrFormat
		case err != nil:
			return err
		case next[0] == '<':
			return readJUnit(in, visit)
		case next[0] == '{':
			return readSARIF(in, visit)
		case next[0] > ' ':
			return ErrFormat
		}
		_, _ = in.Discard(1) // Peek has buffered it
	}
}
