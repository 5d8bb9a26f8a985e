package reading

import (
	"bytes"
	"encoding/json"
	"io"
	"sync"
	"time"

	"actiond/internal/core/testrun"
)

// followInterval is how soon a reporter's case is heard.
const followInterval = 20 * time.Millisecond

// Cases takes the results of a command's tests from all their sources. It is safe for concurrent use.
type Cases struct {
	keep func(testrun.Case)

	mu      sync.Mutex
	counts  testrun.Counts
	runners int // that have started and not ended
}

// Add takes in one result.
func (all *Cases) Add(c testrun.Case) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.counts = all.counts.With(c.Outcome, 1)
	all.keep(c)
}

// Follow reads the JSON lines that a reporter inside a test runner appends to a file, until stop is called.
// Each line is a case, or {"runner": "start"} or {"runner": "end"}. Others are passed over.
// catchUp returns once all that is in the file has been heard.
func (all *Cases) Follow(file io.Reader) (catchUp, stop func()) {
	var reading sync.Mutex
	events := &lineWriter{read: all.hear}
	catchUp = func() {
		reading.Lock()
		defer reading.Unlock()
		_, _ = io.Copy(events, file) // without them, the printed totals count
	}
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(followInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				catchUp()
			case <-stopped:
				return
			}
		}
	}()
	return catchUp, func() {
		close(stopped)
		<-done
		catchUp()
	}
}

func (all *Cases) hear(line []byte) {
	var event struct {
		testrun.Case
		Runner string
	}
	switch {
	case json.Unmarshal(line, &event) != nil:
	case event.Runner == "start":
		all.runners++
	case event.Runner == "end":
		all.runners--
	case event.Outcome != "" && OutcomeOf(string(event.Outcome)) == event.Outcome:
		all.Add(event.Case)
	}
}

// lineWriter hands read each line, with its end, and a longer one than maxLine in parts.
type lineWriter struct {
	read    func(line []byte)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		w.partial = append(w.partial, line...)
		if line[len(line)-1] == '\n' || len(w.partial) > maxLine {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.read(w.partial)
	}
	w.partial = w.partial[:0]
}
