package daemonlog

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/fault"
)

const followPoll = 100 * time.Millisecond

// Entry is one line of the log.
type Entry struct {
	Timestamp time.Time `json:"timestamp,omitzero"`
	Level     string    `json:"level"`
	Layer     Layer     `json:"layer"`
	Message   string    `json:"message"`
	// Fields holds all the rest, such as job_id, run_id, repo and plugin.
	Fields map[string]any `json:"fields,omitempty"`
}

// Parse reads one line. It also takes what is not ours, such as the Go runtime's report of a crash.
func Parse(line string) Entry {
	var entry Entry
	var fields map[string]any
	if json.Unmarshal([]byte(line), &entry) != nil || json.Unmarshal([]byte(line), &fields) != nil || entry.Message == "" {
		return Entry{Level: "info", Layer: Dispatch, Message: strings.TrimRight(line, "\r\n")}
	}
	for _, key := range []string{"timestamp", "level", layerKey, "message"} {
		delete(fields, key)
	}
	entry.Fields = fields
	return entry
}

// Filter chooses entries. Empty fields match all.
type Filter struct {
	Layer Layer
	Job   string // the start of a job's or run's id
	Check string
	Limit int // how many of the last entries; 0 for all
}

func (f Filter) matches(entry Entry) bool {
	field := func(name string) string { text, _ := entry.Fields[name].(string); return text }
	return (f.Layer == "" || entry.Layer == f.Layer) && (f.Check == "" || field("plugin") == f.Check) &&
		(strings.HasPrefix(field("job_id"), f.Job) || strings.HasPrefix(field("run_id"), f.Job))
}

// Reader reads the log at one path, across rotations. Close it after use.
type Reader struct {
	path    string
	filter  Filter
	file    *os.File
	partial string // a line that is still being written
}

// NewReader returns a reader of the matching entries. The log need not exist yet.
func NewReader(path string, filter Filter) (*Reader, error) {
	if layer := string(filter.Layer); layer != "" && !slices.Contains(Layers(), layer) {
		return nil, fault.New(fault.Usage, "unknown layer %q; choose from %s", layer, strings.Join(Layers(), ", "))
	}
	if filter.Limit < 0 {
		return nil, fault.New(fault.Usage, "the number of lines cannot be negative")
	}
	return &Reader{path: path, filter: filter}, nil
}

// Last returns the last entries, the oldest first.
func (r *Reader) Last() ([]Entry, error) {
	lines, err := r.newLines()
	entries := r.prepend([]Entry{}, lines)
	for _, path := range slices.Backward(r.rotated()) {
		if err != nil || r.full(entries) {
			break
		}
		content, _ := os.ReadFile(path) // the next rotation may have deleted it
		entries = r.prepend(entries, slices.Collect(strings.Lines(string(content))))
	}
	return entries, err
}

func (r *Reader) full(entries []Entry) bool {
	return r.filter.Limit > 0 && len(entries) >= r.filter.Limit
}

// prepend parses from the end, so that a short tail of a long log is quick.
func (r *Reader) prepend(entries []Entry, lines []string) []Entry {
	slices.Reverse(entries)
	for _, line := range slices.Backward(lines) {
		if r.full(entries) {
			break
		}
		if entry := Parse(line); r.filter.matches(entry) {
			entries = append(entries, entry)
		}
	}
	slices.Reverse(entries)
	return entries
}

// rotated returns the older files, whose names hold their times.
func (r *Reader) rotated() (paths []string) {
	extension := filepath.Ext(r.path)
	prefix := strings.TrimSuffix(filepath.Base(r.path), extension) + "-"
	files, _ := os.ReadDir(filepath.Dir(r.path)) // no folder, no log
	for _, file := range files {
		if strings.HasPrefix(file.Name(), prefix) && filepath.Ext(file.Name()) == extension {
			paths = append(paths, filepath.Join(filepath.Dir(r.path), file.Name()))
		}
	}
	return paths
}

// Follow hands over each entry written since Last, until ctx ends or emit fails.
func (r *Reader) Follow(ctx context.Context, emit func(Entry) error) error {
	for {
		lines, err := r.newLines()
		for _, line := range lines {
			if entry := Parse(line); err == nil && r.filter.matches(entry) {
				err = emit(entry)
			}
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followPoll):
		}
	}
}

func (r *Reader) newLines() (lines []string, err error) {
	if r.file == nil {
		if r.file, err = os.Open(r.path); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	// Asked before reading, so that the old file's last lines are not missed.
	opened, _ := r.file.Stat()
	if current, err := os.Stat(r.path); err != nil || !os.SameFile(opened, current) {
		defer r.Close()
	}
	for in := bufio.NewReader(r.file); ; {
		line, err := in.ReadString('\n')
		if r.partial += line; errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return lines, err
		}
		lines, r.partial = append(lines, r.partial), ""
	}
}

// Close releases the open file.
func (r *Reader) Close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
