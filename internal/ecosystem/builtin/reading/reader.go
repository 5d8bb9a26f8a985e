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
	format  *format // nil passes the output on as it is
	goTest  *goTest
	tally   tally
	log     io.Writer
	partial []byte
	out     bytes.Buffer
}

// tally is what the output has shown so far.
type tally struct {
	tests      testrun.Counts
	counted    bool // a test runner reported, if only zeros
	empty      bool // the tool said that it found nothing to work on
	tolerated  bool // and that this would not make it fail
	vacuous    bool // a part of the command found nothing, and another part may have failed
	obstacle   string
	places     int  // lines that point at a problem
	problems   int  // by the tool's own count
	playwright bool // is running; its totals are too plain to be known otherwise
	coverage   *float64
}

// NewReader returns the reader that a check names.
func NewReader(name string, log io.Writer) *Reader {
	reader := &Reader{log: log, format: formats()[name]}
	if name == GoTest {
		reader.goTest = newGoTest(reader.readText)
		reader.tally.counted = true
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
	if r.goTest != nil {
		r.goTest.readLine(r.partial, &r.out)
	} else {
		r.readText(r.partial)
	}
	r.partial = r.partial[:0]
}

func (r *Reader) readText(raw []byte) {
	r.out.Write(raw)
	line := strings.TrimSpace(logline.Clean(string(bytes.TrimSpace(raw[:min(len(raw), maxSummary)]))))
	if r.tally.obstacle == "" && containsAny(line, r.format.obstacles) {
		r.tally.obstacle = logline.Shorten(line, 200) // the diagnosis quotes all of it
	}
	r.tally.empty = r.tally.empty || containsAny(line, r.format.empty)
	r.tally.vacuous = r.tally.vacuous || containsAny(line, r.format.vacuous)
	for _, scan := range r.format.scans {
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
	if r.goTest != nil {
		r.tally.tests = r.goTest.end(&r.out)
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
	if f.finish != nil {
		f.finish(t, end)
	}
	reading := Reading{problems: cmp.Or(t.problems, t.places), coverage: t.coverage, security: f.security}
	if t.counted {
		reading.Tests = &t.tests
	}
	succeeded := end.ExitCode == 0
	switch {
	case t.tests.Failed > 0 && succeeded:
		reading.Outcome, reading.Reason = verdict.Failed, "tests failed, although the command exited with 0"
	case t.tests.Failed > 0:
	case t.obstacle != "" && !succeeded:
		reading.Outcome, reading.Reason = verdict.Error, t.obstacle
	case t.tolerated && !succeeded: // so something else has failed
	case t.tests.Run == 0 && t.empty && !succeeded && f.failedIdle != "":
		reading.Outcome, reading.Reason = verdict.Error, f.failedIdle
	case t.tests.Run == 0 && (t.empty || succeeded && (t.counted || t.vacuous)):
		reading.Outcome, reading.Reason = f.nothingRan(t, end.Dir)
	}
	return reading
}

func (f *format) nothingRan(t *tally, dir string) (verdict.Outcome, string) {
	if f.advice == "" || t.tests.Skipped == 0 && f.hasTests != nil && !f.hasTests(dir) {
		return verdict.Skipped, cmp.Or(f.idle, NoTests)
	}
	return verdict.Error, "the project has tests, but none ran; " + f.advice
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
