package runner

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/sys/disk"
)

// Many tools remember results under keys that miss some of what a test reads. A built-in that has
// made such a memory sound keeps it in the folder of check.ResultsVariable. All others go without.

// resultsDir returns that folder, and deletes those of earlier generations.
func (t Task) resultsDir() string {
	const prefix = "results-"
	if t.Generation == "" {
		return filepath.Join(t.supportDir(), prefix+rand.Text())
	}
	entries, _ := os.ReadDir(t.cacheDir()) // it need not exist
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && entry.Name() != prefix+t.Generation {
			_ = disk.RemoveAll(filepath.Join(t.cacheDir(), entry.Name())) // what stays is never read
		}
	}
	return filepath.Join(t.cacheDir(), prefix+t.Generation)
}

// doubter watches a command's output for a line that makes a pass worthless.
type doubter struct {
	doubts []func(line []byte) string
	line   []byte // the start of the current one
	reason string
}

func (d *doubter) Write(p []byte) (int, error) {
	const longest = 1024
	if d.doubts == nil {
		return len(p), nil
	}
	for part := range bytes.Lines(p) {
		d.line = append(d.line, part[:min(len(part), longest-len(d.line))]...)
		if part[len(part)-1] == '\n' {
			for _, doubt := range d.doubts {
				d.reason = cmp.Or(d.reason, doubt(d.line))
			}
			d.line = d.line[:0]
		}
	}
	return len(p), nil
}
