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
	"sync"
	"syscall"
	"unicode/utf8"

	"actiond/internal/sys/disk"
)

// limits says how much of a long log is kept.
type limits struct {
	head int64 // bytes from the start
	tail int64 // at least this many bytes from the end, and at most twice as many
}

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
	limits   limits
	writing  sync.Mutex
	file     *os.File // made at the first output, which many jobs never have
	head     int64
	lastByte byte

	older, newer *os.File
	newerSize    int64
	cut          int64
}

// NewWriter starts the log in a job's folder. One of up to 64 MiB is kept whole.
func NewWriter(dir string) *Writer {
	return &Writer{dir: dir, limits: limits{head: 48 << 20, tail: 8 << 20}}
}

// Write may be called by several streams at once.
func (w *Writer) Write(p []byte) (int, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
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
		if w.file, err = disk.Create(Path(w.dir), os.O_TRUNC, 0o600); err != nil {
			return 0, err
		}
	}
	// The head ends before a character, and on a line's end where one is near.
	end := int(min(int64(len(p)), max(0, w.limits.head-w.head)))
	for end < len(p) && !utf8.RuneStart(p[end]) && w.head+int64(end) < w.limits.head+utf8.UTFMax {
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
	if w.newerSize == w.limits.tail {
		if w.older != nil {
			w.cut += w.limits.tail
		} else if w.older, err = w.newSpill(); err != nil {
			return 0, err
		}
		w.older, w.newer, w.newerSize = w.newer, w.older, 0
	}
	n, err = w.newer.WriteAt(p[:min(int64(len(p)), w.limits.tail-w.newerSize)], w.newerSize)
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
		parts = []io.Reader{io.NewSectionReader(w.older, 0, w.limits.tail), parts[0]}
	}
	tail := bufio.NewReader(io.MultiReader(parts...))
	if w.cut > 0 {
		start, _ := tail.Peek(int(min(int64(tail.Size()), w.limits.tail/2))) // copying reports a failure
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
