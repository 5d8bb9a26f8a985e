// Package reading understands what the built-ins' tools print and leave behind:
// test counts, signals, and the cases where an exit code misleads.
package reading

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
)

const (
	maxLine    = 1 << 20 // the longest line that a reader is given whole
	maxSummary = 1 << 10 // no tool sums up in a longer line
)

// NoTests is why a test check is skipped.
const NoTests = "the project has no tests"

// Reading is what a command's output says beyond its exit code.
type Reading struct {
	Tests *testrun.Counts
	// Outcome, when set, replaces the one from the exit code. It is never Passed.
	Outcome verdict.Outcome
	Reason  string

	problems int
	coverage *float64
	security bool
}

// Ending is how a command ended, and what it left.
type Ending struct {
	ExitCode  int
	Dir       string   // where it ran
	Artifacts []string // their paths
}

// Reader stands between a command's output and its log.
type Reader struct {
	format  *Format // nil passes the output on as it is
	decoder Decoder
	tally   Tally
	log     io.Writer
	partial []byte
	out     bytes.Buffer
}

// Tally is what the output has shown so far.
type Tally struct {
	Tests     testrun.Counts
	Counted   bool // a test runner reported, if only zeros
	Empty     bool // the tool said that it found nothing to work on
	Tolerated bool // and that this would not make it fail
	Vacuous   bool // a part of the command found nothing, and another part may have failed
	Obstacle  string
	Places    int  // lines that point at a problem
	Problems  int  // by the tool's own count
	Announced bool // a runner has started whose totals are too plain to be known otherwise
	Coverage  *float64
}

// NewReader returns a reader for the format, which may be nil.
func NewReader(format *Format, log io.Writer) *Reader {
	reader := &Reader{log: log, format: format}
	if format != nil && format.Decoder != nil {
		reader.decoder, reader.tally.Counted = format.Decoder(reader.readText), true
	}
	return reader
}

func (r *Reader) Write(p []byte) (int, error) {
	if r.format == nil {
		return r.log.Write(p)
	}
	for line := range bytes.Lines(p) {
		r.partial = append(r.partial, line...)
		if line[len(line)-1] == '\n' || len(r.partial) > maxLine {
			r.readLine()
		}
	}
	_, err := r.out.WriteTo(r.log)
	return len(p), err
}

func (r *Reader) readLine() {
	if r.decoder != nil {
		r.decoder.ReadLine(r.partial, &r.out)
	} else {
		r.readText(r.partial)
	}
	r.partial = r.partial[:0]
}

func (r *Reader) readText(raw []byte) {
	r.out.Write(raw)
	line := strings.TrimSpace(logline.Clean(string(bytes.TrimSpace(raw[:min(len(raw), maxSummary)]))))
	if r.tally.Obstacle == "" && containsAny(line, r.format.Obstacles) {
		r.tally.Obstacle = logline.Shorten(line, 200) // the diagnosis quotes all of it
	}
	r.tally.Empty = r.tally.Empty || containsAny(line, r.format.Empty)
	r.tally.Vacuous = r.tally.Vacuous || containsAny(line, r.format.Vacuous)
	for _, scan := range r.format.Scans {
		scan(&r.tally, line)
	}
}

func containsAny(line string, phrases []string) bool {
	for _, phrase := range phrases {
		if strings.Contains(line, phrase) {
			return true
		}
	}
	return false
}

// Close ends the output.
func (r *Reader) Close() error {
	if len(r.partial) > 0 {
		r.readLine()
	}
	if r.decoder != nil {
		r.tally.Tests = r.decoder.End(&r.out)
	}
	_, err := r.out.WriteTo(r.log)
	return err
}

// Conclude says what the closed output and the reports mean.
func (r *Reader) Conclude(end Ending) Reading {
	f, t := r.format, &r.tally
	if f == nil {
		return Reading{}
	}
	if f.Finish != nil {
		f.Finish(t, end)
	}
	reading := Reading{problems: cmp.Or(t.Problems, t.Places), coverage: t.Coverage, security: f.Security}
	if t.Counted {
		reading.Tests = &t.Tests
	}
	succeeded := end.ExitCode == 0
	switch {
	case t.Tests.Failed > 0 && succeeded:
		reading.Outcome, reading.Reason = verdict.Failed, "tests failed, although the command exited with 0"
	case t.Tests.Failed > 0:
	case t.Obstacle != "" && !succeeded:
		reading.Outcome, reading.Reason = verdict.Error, t.Obstacle
	case t.Tolerated && !succeeded: // so something else has failed
	case t.Tests.Run == 0 && t.Empty && !succeeded && f.FailedIdle != "":
		reading.Outcome, reading.Reason = verdict.Error, f.FailedIdle
	case t.Tests.Run == 0 && (t.Empty || succeeded && (t.Counted || t.Vacuous)):
		reading.Outcome, reading.Reason = f.nothingRan(t, end.Dir)
	}
	return reading
}

func (f *Format) nothingRan(t *Tally, dir string) (verdict.Outcome, string) {
	if f.Advice == "" || t.Tests.Skipped == 0 && f.HasTests != nil && !f.HasTests(dir) {
		return verdict.Skipped, cmp.Or(f.Idle, NoTests)
	}
	return verdict.Error, "the project has tests, but none ran; " + f.Advice
}

// Describe adds the summary and the signals, under ActionD's names, to the result of a check.
func (r Reading) Describe(kind check.Kind, result *verdict.Result) {
	passed := result.Outcome == verdict.Passed
	if !passed && result.Outcome != verdict.Failed {
		return // no evidence either way
	}
	signals, summary := map[string]any{}, []string(nil)
	if r.Tests != nil && *r.Tests != (testrun.Counts{}) {
		summary = append(summary, r.Tests.String())
	}
	count := func(signal string) {
		if passed {
			signals[signal] = 0
		} else if r.problems > 0 {
			signals[signal], summary = r.problems, append(summary, phrase.Count(r.problems, "problem"))
		}
	}
	switch kind {
	case check.Test:
		signals["tests_passed"] = passed
	case check.Lint:
		signals["lint_passed"] = passed
		count("lint_error_count")
	case check.Typecheck:
		count("type_error_count")
	case check.Build:
		signals["build_passed"] = passed
	}
	if r.security {
		signals["security_passed"] = passed
	}
	if r.coverage != nil {
		signals["coverage_percent"], summary = *r.coverage, append(summary, fmt.Sprintf("%.1f%% coverage", *r.coverage))
	}
	if result.Summary = strings.Join(summary, ", "); len(signals) > 0 {
		result.Signals = signals
	}
}
