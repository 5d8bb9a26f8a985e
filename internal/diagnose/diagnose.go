// Package diagnose turns a log into ranked findings. It does no I/O of its own.
package diagnose

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"actiond/internal/finding"
	"actiond/internal/logline"
)

// The excerpt's default budget.
const (
	DefaultMaxLines = 200
	DefaultMaxChars = 7000
)

// ErrBinary is returned for input that is not text, unless the job is known to have failed.
var ErrBinary = errors.New("this is a binary file, not a log: unpack it first if it is an archive")

// Options is what the caller knows beside the log. All of it is optional.
type Options struct {
	Name     string    // the job's name
	MaxLines int       // of the excerpt; 0 means DefaultMaxLines
	MaxChars int       // of the excerpt; 0 means DefaultMaxChars
	Baseline io.Reader // a passing log of the same check

	Root    string // the absolute folder of the repository that the job ran in
	Dir     string // the check's folder, relative to Root
	Command string // the check's command

	Failed   bool // the job is known to have failed, so there is at least one signature
	ExitCode int
	TimedOut bool

	ChangedFiles []string // relative to Root; they rank higher as suspects
	Files        []string // all paths of the repository, to resolve bare file names
	Reports      []Report // they take precedence over the log's text
}

// Report is a JUnit XML or SARIF artifact. Other files are ignored.
type Report struct {
	Name    string
	Content io.Reader
}

// Analyze reads a log to its end and explains it. A log that shows no failure
// has no signatures. No slice of the result is nil.
func Analyze(log io.Reader, opts Options) (finding.Job, error) {
	job := finding.Job{Name: opts.Name, FailedSteps: []string{}, SuspectFiles: []string{}, ExcerptLines: []finding.Range{}, Signatures: []finding.Signature{}}
	data, err := io.ReadAll(log)
	if err != nil {
		return job, fmt.Errorf("read the log: %w", err)
	}
	if !opts.Failed && bytes.IndexByte(data, 0) >= 0 {
		return job, ErrBinary
	}
	lines := strings.Split(strings.TrimRight(logline.Clean(string(data)), "\n"), "\n")
	at, found := len(lines), opts.Failed || opts.TimedOut
	for i, line := range lines {
		if lower := strings.ToLower(line); strings.Contains(lower, "error") || strings.Contains(lower, "fail") {
			at, found = i+1, true
			break
		}
	}
	if !found {
		return job, nil
	}
	text, last := logline.Shorten(lines[at-1], 200), min(len(lines), at+10)
	job.LogExcerpt, job.ExcerptLines = strings.Join(lines[at-1:last], "\n"), []finding.Range{{at, last}}
	job.Signatures = append(job.Signatures, finding.Signature{
		ID: fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:12], Text: text, Category: finding.Unknown, Type: "unknown_error",
		Evidence: job.LogExcerpt, LogLine: at, Lines: job.ExcerptLines, Hints: []string{}, Confidence: 0.3,
	})
	return job, nil
}
