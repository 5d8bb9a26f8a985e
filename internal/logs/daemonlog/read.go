package daemonlog

import (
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
	"actiond/internal/sys/disk"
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

// Last returns the last entries, the oldest first. It parses from the end, so that a short tail of a long log is quick.
func (r *Reader) Last() ([]Entry, error) {
	extension := filepath.Ext(r.path)
	lines, err := r.newLines()
	// The names of the rotated files hold their times.
	older := disk.Glob(filepath.Dir(r.path), strings.TrimSuffix(filepath.Base(r.path), extension)+"-*"+extension)
	entries := []Entry{}
	for err == nil && len(lines)+len(older) > 0 && (r.filter.Limit == 0 || len(entries) < r.filter.Limit) {
		if len(lines) == 0 {
			content, _ := os.ReadFile(older[len(older)-1]) // the next rotation may have deleted it
			lines, older = slices.Collect(strings.Lines(string(content))), older[:len(older)-1]
			continue
		}
		entry := Parse(lines[len(lines)-1])
		lines = lines[:len(lines)-1]
		if r.filter.matches(entry) {
			entries = append(entries, entry)
		}
	}
	slices.Reverse(entries)
	return entries, err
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
	content, err := io.ReadAll(r.file)
	text := r.partial + string(content)
	end := strings.LastIndexByte(text, '\n') + 1
	r.partial = strings.Clone(text[end:])
	return slices.Collect(strings.Lines(text[:end])), err
}

// Close releases the open file.
func (r *Reader) Close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
