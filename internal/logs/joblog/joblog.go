// Package joblog stores a job's output within a size limit.
package joblog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"unicode/utf8"
)

// Limits says how much of a long log is kept.
type Limits struct {
	Head int64 // bytes from the start
	Tail int64 // at least this many bytes from the end, and at most twice as many
}

// DefaultLimits keep a log of up to 64 MiB whole.
func DefaultLimits() Limits { return Limits{Head: 48 << 20, Tail: 8 << 20} }

// Path returns the log file in a job's folder.
func Path(dir string) string { return filepath.Join(dir, "output.log") }

// Open reads a job's log. A job that printed nothing has an empty one.
func Open(dir string) (io.ReadCloser, error) {
	file, err := os.Open(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return io.NopCloser(&bytes.Buffer{}), nil
	}
	return file, err
}

// Writer writes one log. Unless the disk is full the file only ever grows, so it can be followed.
// Output past the head goes to two spill files in turn, and Close appends them.
type Writer struct {
	dir      string
	limits   Limits
	file     *os.File // made at the first output, which many jobs never have
	head     int64
	lastByte byte

	older, newer *os.File
	newerSize    int64
	cut          int64
}

// NewWriter starts the log in a job's folder.
func NewWriter(dir string, limits Limits) *Writer { return &Writer{dir: dir, limits: limits} }

func (w *Writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		write := w.spill
		if w.newer == nil {
			write = w.writeHead
		}
		n, err := write(rest)
		if err != nil {
			return 0, w.giveUp(err)
		}
		rest = rest[n:]
	}
	return len(p), nil
}

// giveUp cuts a log that has filled the disk down to its start. Otherwise the job's
// end could not be stored, and each later attempt would fill the disk again.
func (w *Writer) giveUp(cause error) error {
	const start = 64 << 10
	if w.head > start && (errors.Is(cause, syscall.ENOSPC) || errors.Is(cause, syscall.EDQUOT)) {
		_ = w.file.Truncate(start) // the cause is the better error
	}
	return fmt.Errorf("storing the log: %w", cause)
}

func (w *Writer) writeHead(p []byte) (n int, err error) {
	if w.file == nil {
		if err := os.MkdirAll(w.dir, 0o700); err != nil {
			return 0, err
		}
		if w.file, err = os.OpenFile(Path(w.dir), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600); err != nil {
			return 0, err
		}
	}
	// The head ends before a character, and on a line's end where one is near.
	end := int(min(int64(len(p)), max(0, w.limits.Head-w.head)))
	for end < len(p) && !utf8.RuneStart(p[end]) && w.head+int64(end) < w.limits.Head+utf8.UTFMax {
		end++
	}
	if end < len(p) {
		if lineEnd := bytes.LastIndexByte(p[:end], '\n'); lineEnd >= 0 {
			end = lineEnd + 1
		}
		if w.newer, err = w.newSpill(); err != nil {
			return 0, err
		}
	}
	if end > 0 {
		w.head, w.lastByte = w.head+int64(end), p[end-1]
	}
	return w.file.Write(p[:end])
}

func (w *Writer) newSpill() (*os.File, error) {
	file, err := os.CreateTemp(w.dir, "spill-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name()) // so that a crash leaves nothing behind
}

func (w *Writer) spill(p []byte) (n int, err error) {
	if w.newerSize == w.limits.Tail {
		if w.older != nil {
			w.cut += w.limits.Tail
		} else if w.older, err = w.newSpill(); err != nil {
			return 0, err
		}
		w.older, w.newer, w.newerSize = w.newer, w.older, 0
	}
	n, err = w.newer.WriteAt(p[:min(int64(len(p)), w.limits.Tail-w.newerSize)], w.newerSize)
	w.newerSize += int64(n)
	return n, err
}

// Close completes the log, marking what was cut from it.
func (w *Writer) Close() error {
	if w.file == nil {
		return nil
	}
	var err error
	if w.newer != nil {
		defer w.newer.Close()
		defer w.older.Close()
		if err = w.appendTail(); err != nil {
			err = w.giveUp(err)
		}
	}
	return errors.Join(err, w.file.Close())
}

func (w *Writer) appendTail() error {
	parts := []io.Reader{io.NewSectionReader(w.newer, 0, w.newerSize)}
	if w.older != nil {
		parts = []io.Reader{io.NewSectionReader(w.older, 0, w.limits.Tail), parts[0]}
	}
	tail := bufio.NewReader(io.MultiReader(parts...))
	if w.cut > 0 {
		start, _ := tail.Peek(int(min(int64(tail.Size()), w.limits.Tail/2))) // copying reports a failure
		skip := bytes.IndexByte(start, '\n') + 1
		for skip < min(len(start), utf8.UTFMax-1) && !utf8.RuneStart(start[skip]) {
			skip++
		}
		_, _ = tail.Discard(skip) // it is buffered
		marker := fmt.Sprintf("… (%d bytes cut: the log is over its size limit) …\n", w.cut+int64(skip))
		if w.lastByte != '\n' {
			marker = "\n" + marker
		}
		if _, err := w.file.WriteString(marker); err != nil {
			return err
		}
	}
	_, err := io.Copy(w.file, tail)
	return err
}
