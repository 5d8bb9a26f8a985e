// Package testlog stores the result of each of a job's tests: as compressed JSON lines
// in the job's folder, so that they cost the database nothing and go when its log does.
package testlog

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"time"

	"actiond/internal/core/logline"
	"actiond/internal/core/testrun"
	"actiond/internal/sys/disk"
)

// Limits of what is stored for one job. Tests past them are still counted.
const (
	MaxCases     = 1_000_000
	maxExplained = 1000 // failures that keep their message and detail
	maxName      = 1000 // characters
	maxMessage   = 2000
	maxDetail    = 8000
	maxStored    = 1 << 30 // bytes, once unpacked
)

// flushDelay is how soon a reader sees a case of a running job.
const flushDelay = 100 * time.Millisecond

// Path returns the file in a job's folder.
func Path(dir string) string { return filepath.Join(dir, "tests.jsonl.gz") }

// Writer stores one job's cases as they come. It is safe for concurrent use.
type Writer struct {
	dir  string
	mask func(string) string

	mu               sync.Mutex
	file             *os.File // made at the first case, which many jobs never have
	packer           *gzip.Writer
	flush            *time.Timer // nil unless one is due
	cases, explained int
	err              error
}

// NewWriter starts the cases in a job's folder. mask hides secrets, and may shorten paths.
func NewWriter(dir string, mask func(string) string) *Writer { return &Writer{dir: dir, mask: mask} }

// Add stores a case. Close reports a failure to do so.
func (w *Writer) Add(c testrun.Case) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil && w.err == nil {
		w.file, w.err = disk.Create(Path(w.dir), os.O_TRUNC, 0o600)
		w.packer, _ = gzip.NewWriterLevel(w.file, gzip.BestSpeed) // the level is valid
	}
	if w.err != nil || w.cases == MaxCases {
		return
	}
	w.cases++
	if c.Outcome == testrun.Failed && w.explained < maxExplained {
		w.explained++
	} else {
		c.Message, c.Detail = "", ""
	}
	c.ID, c.Unit, c.File = w.clean(c.ID, maxName), w.clean(c.Unit, maxName), w.clean(c.File, maxName)
	c.Message, c.Detail = w.clean(c.Message, maxMessage), w.clean(c.Detail, maxDetail)
	w.err = json.NewEncoder(w.packer).Encode(c)
	if w.flush == nil {
		w.flush = time.AfterFunc(flushDelay, w.Flush)
	}
}

// clean masks before it cuts, which could leave half a secret.
func (w *Writer) clean(text string, limit int) string {
	if text == "" {
		return ""
	}
	return logline.Shorten(w.mask(logline.Clean(text)), limit)
}

// Flush lets readers see all cases so far.
func (w *Writer) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.flush != nil {
		w.flush.Stop()
		w.flush, w.err = nil, cmp.Or(w.err, w.packer.Flush())
	}
}

// Close ends the file.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.flush != nil {
		w.flush.Stop()
	}
	if w.file == nil {
		return w.err
	}
	return errors.Join(w.err, w.packer.Close(), w.file.Close())
}

// Read yields a job's cases in the order in which they ended, as far as they have been stored.
func Read(dir string) iter.Seq[testrun.Case] {
	return func(yield func(testrun.Case) bool) {
		file, err := os.Open(Path(dir))
		if err != nil {
			return // it has reported no test
		}
		defer file.Close()
		unpacked, err := gzip.NewReader(file)
		if err != nil {
			return
		}
		for lines := json.NewDecoder(io.LimitReader(unpacked, maxStored)); ; {
			var c testrun.Case
			if lines.Decode(&c) != nil || !yield(c) {
				return
			}
		}
	}
}

// Outcomes returns how each of a job's tests ended.
func Outcomes(dir string) testrun.Outcomes {
	outcomes := testrun.Outcomes{}
	for c := range Read(dir) {
		outcomes.Add(c)
	}
	return outcomes
}

// Failures returns a job's failed cases.
func Failures(dir string) (failures []testrun.Case) {
	for c := range Read(dir) {
		if c.Outcome == testrun.Failed {
			failures = append(failures, c)
		}
	}
	return failures
}
