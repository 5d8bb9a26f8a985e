package joblog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"actiond/internal/sys/disk"
)

// switchesPath is the file beside a log that lists the offsets at which it goes
// from stdout to stderr or back, in switchSize bytes each. A log starts on stdout.
func switchesPath(dir string) string { return filepath.Join(dir, "output.switches") }

const switchSize = 8

// Streams writes a process's stdout and stderr to one log, and notes which is where.
// What follows the head of an overlong log counts as stdout.
type Streams struct {
	mu       sync.Mutex
	log      *Writer
	switches *os.File
	onStderr bool
}

// NewStreams starts the log in a job's folder.
func NewStreams(dir string) *Streams { return &Streams{log: NewWriter(dir)} }

// Stdout returns one of the two writers, which may be used at once.
func (s *Streams) Stdout() io.Writer { return stream{s, false} }

// Stderr returns the other.
func (s *Streams) Stderr() io.Writer { return stream{s, true} }

// Close completes the log.
func (s *Streams) Close() error {
	if s.switches == nil {
		return s.log.Close()
	}
	return errors.Join(s.switchTo(false), s.switches.Close(), s.log.Close())
}

type stream struct {
	*Streams
	stderr bool
}

func (s stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The switch goes first, so that a follower never has text without it.
	if err := s.switchTo(s.stderr && s.log.newer == nil); err != nil {
		return 0, fmt.Errorf("storing the log: %w", err)
	}
	return s.log.Write(p)
}

func (s *Streams) switchTo(stderr bool) (err error) {
	if s.switches == nil {
		if s.switches, err = disk.Create(switchesPath(s.log.dir), os.O_TRUNC, 0o600); err != nil {
			return err
		}
	}
	if s.onStderr != stderr {
		s.onStderr = stderr
		_, err = s.switches.Write(binary.BigEndian.AppendUint64(nil, uint64(s.log.head)))
	}
	return err
}

// StderrMarks tells which bytes of a log came from stderr. In a log that Streams did not write, none did.
type StderrMarks struct {
	dir      string
	opened   bool
	switches *os.File
	passed   int64 // switches
}

// NewStderrMarks returns the marks of the log in a job's folder, which need not exist yet.
func NewStderrMarks(dir string) *StderrMarks { return &StderrMarks{dir: dir} }

// At takes the offsets of bytes that have been read from the log, in rising order.
func (m *StderrMarks) At(offset int64) bool {
	if !m.opened {
		m.opened = true
		m.switches, _ = os.Open(switchesPath(m.dir)) // it is older than the log's first byte, or never comes
	}
	for m.switches != nil {
		var next [switchSize]byte
		if _, err := m.switches.ReadAt(next[:], m.passed*switchSize); err != nil || int64(binary.BigEndian.Uint64(next[:])) > offset {
			break
		}
		m.passed++
	}
	return m.passed%2 == 1
}

// Close releases the file.
func (m *StderrMarks) Close() error {
	if m.switches == nil {
		return nil
	}
	return m.switches.Close()
}
