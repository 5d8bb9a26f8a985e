// Package reading understands what the built-ins' tools print and leave behind:
// test results, signals, and the cases where an exit code misleads.
package reading

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem/report"
)

const (
	maxLine    = 1 << 20 // the longest line that a reader is given whole
	maxSummary = 1 << 10 // no tool sums up in a longer line
	// maxUnsureLines is how many lines of an unknown command are searched for tests. Some print without end.
	maxUnsureLines = 1_000_000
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
	Tally
	format  *Format
	decoder Decoder
	runners []Runner
	lines   lineWriter
	clean   []byte // the last line, without control codes
	count   int    // of lines
	log     io.Writer
	out     bytes.Buffer // what the decoder has for the log
}

// Tally is what the output has shown so far.
type Tally struct {
	Cases     Cases
	Totals    testrun.Counts // as the runners print them, for where the cases fall short
	Counted   bool           // a test runner reported, if only zeros
	Empty     bool           // the tool said that it found nothing to work on
	Tolerated bool           // and that this would not make it fail
	Vacuous   bool           // a part of the command found nothing, and another part may have failed
	Obstacle  string
	Places    int  // lines that point at a problem
	Problems  int  // by the tool's own count
	Announced bool // a runner has started whose totals are too plain to be known otherwise
	Coverage  *float64
}

// NewReader returns a reader for the format. It hands keep each test's result as that becomes known.
func NewReader(format *Format, log io.Writer, keep func(testrun.Case)) *Reader {
	r := &Reader{log: log, format: format}
	r.Cases.keep, r.lines.read = keep, r.scan
	for _, start := range format.Runners {
		r.runners = append(r.runners, start(&r.Tally))
	}
	if format.Decoder != nil {
		r.decoder, r.Counted = format.Decoder(&r.Tally, r.logAndScan), true
		r.lines.read = func(line []byte) { r.decoder.ReadLine(line, &r.out) }
	}
	return r
}

// WantsReporters reports whether the command may start a runner that a reporter could listen to.
func (r *Reader) WantsReporters() bool { return r.format.Reporters }

func (r *Reader) Write(p []byte) (int, error) {
	if !r.format.Unsure || r.count < maxUnsureLines {
		_, _ = r.lines.Write(p) // which never fails
	}
	if r.decoder == nil {
		return r.log.Write(p)
	}
	_, err := r.out.WriteTo(r.log)
	return len(p), err
}

func (r *Reader) logAndScan(raw []byte) {
	r.out.Write(raw)
	r.scan(raw)
}

func (r *Reader) scan(raw []byte) {
	r.count++
	r.clean = logline.AppendClean(r.clean[:0], bytes.TrimSpace(raw[:min(len(raw), maxSummary)]))
	line := string(bytes.TrimSpace(r.clean))
	for _, runner := range r.runners {
		runner.Read(line)
	}
	if r.Obstacle == "" && containsAny(line, r.format.Obstacles) {
		r.Obstacle = logline.Shorten(line, 200) // the diagnosis quotes all of it
	}
	r.Empty = r.Empty || containsAny(line, r.format.Empty)
	r.Vacuous = r.Vacuous || containsAny(line, r.format.Vacuous)
	for _, scan := range r.format.Scans {
		scan(&r.Tally, line)
	}
}

func containsAny(line string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(line, phrase) })
}

// Close ends the output.
func (r *Reader) Close() error {
	r.lines.flush()
	for _, runner := range r.runners {
		runner.End()
	}
	if r.decoder != nil {
		r.decoder.End(&r.out)
	}
	_, err := r.out.WriteTo(r.log)
	return err
}

// tests counts the cases or, if the printed totals have more, those: some runner then gave no cases.
func (t *Tally) tests() testrun.Counts {
	counts, totals := t.Cases.counts, t.Totals
	if totals.Run+totals.Skipped > counts.Run+counts.Skipped {
		counts = totals
	}
	counts.Failed = max(t.Cases.counts.Failed, totals.Failed)
	counts.Run = max(counts.Run, counts.Failed)
	return counts
}

// Conclude says what the closed output and the reports mean. Whatever follows the cases must have stopped.
func (r *Reader) Conclude(end Ending) Reading {
	f, t := r.format, &r.Tally
	if t.Cases.counts == (testrun.Counts{}) && f.Reports {
		for _, path := range end.Artifacts {
			if filepath.Ext(path) == ".xml" {
				_ = report.ReadFile(path, t.Cases.Add) // it need not be a report
			}
		}
	}
	if f.Finish != nil {
		f.Finish(t, end)
	}
	reading, tests := Reading{problems: cmp.Or(t.Problems, t.Places), coverage: t.Coverage, security: f.Security}, t.tests()
	counted, cutShort := t.Counted || tests != (testrun.Counts{}), t.Cases.runners > 0
	if counted {
		reading.Tests = new(tests)
	}
	if f.Unsure {
		tests, counted, cutShort = testrun.Counts{}, false, false
	}
	succeeded := end.ExitCode == 0
	switch {
	case tests.Failed > 0 && succeeded:
		reading.Outcome, reading.Reason = verdict.Failed, "tests failed, although the command exited with 0"
	case tests.Failed > 0:
	case cutShort && succeeded:
		reading.Outcome, reading.Reason = verdict.Error, "the test runner exited before its tests had ended; does one of them call exit?"
	case t.Obstacle != "" && !succeeded:
		reading.Outcome, reading.Reason = verdict.Error, t.Obstacle
	case t.Tolerated && !succeeded: // so something else has failed
	case tests.Run == 0 && t.Empty && !succeeded && f.FailedIdle != "":
		reading.Outcome, reading.Reason = verdict.Error, f.FailedIdle
	case tests.Run == 0 && (t.Empty || succeeded && (counted || t.Vacuous)):
		reading.Outcome, reading.Reason = f.nothingRan(tests, end.Dir)
	}
	return reading
}

func (f *Format) nothingRan(tests testrun.Counts, dir string) (verdict.Outcome, string) {
	if f.Advice == "" || tests.Skipped == 0 && f.HasTests != nil && !f.HasTests(dir) {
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
