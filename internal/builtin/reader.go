package builtin

import (
	"bytes"
	"io"

	"actiond/internal/verdict"
)

// maxLine is the longest line that a reader is given whole.
const maxLine = 1 << 20

// Reading is what a command's output says beyond its exit code.
type Reading struct {
	Tests *verdict.Tests
	// Outcome, when set, replaces the one from the exit code. It is never Passed.
	Outcome verdict.Outcome
	Reason  string
}

// lineReader understands one tool's output, and writes what people should see.
type lineReader interface {
	readLine(line []byte, log *bytes.Buffer)
	conclude(exitCode int, log *bytes.Buffer) Reading
}

// Reader stands between a command's output and its log.
type Reader struct {
	lines   lineReader // nil passes the output on as it is
	log     io.Writer
	partial []byte
	out     bytes.Buffer
}

// NewReader returns the reader that a check names.
func NewReader(name string, log io.Writer) *Reader {
	reader := &Reader{log: log}
	switch name {
	case "go":
		reader.lines = &goTool{}
	case "go-test":
		reader.lines = newGoTest()
	}
	return reader
}

func (r *Reader) Write(p []byte) (int, error) {
	if r.lines == nil {
		return r.log.Write(p)
	}
	for line := range bytes.Lines(p) {
		r.partial = append(r.partial, line...)
		if line[len(line)-1] == '\n' || len(r.partial) > maxLine {
			r.lines.readLine(r.partial, &r.out)
			r.partial = r.partial[:0]
		}
	}
	_, err := r.out.WriteTo(r.log)
	return len(p), err
}

// Conclude ends the output.
func (r *Reader) Conclude(exitCode int) (Reading, error) {
	if r.lines == nil {
		return Reading{}, nil
	}
	if len(r.partial) > 0 {
		r.lines.readLine(r.partial, &r.out)
	}
	reading := r.lines.conclude(exitCode, &r.out)
	_, err := r.out.WriteTo(r.log)
	return reading, err
}
