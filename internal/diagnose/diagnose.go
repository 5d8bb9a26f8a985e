// Package diagnose turns a log into ranked findings. It does no I/O of its own.
package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"actiond/internal/core/finding"
	"actiond/internal/core/logline"
	"actiond/internal/core/testrun"
	"actiond/internal/diagnose/frame"
)

// The excerpt's default budget.
const (
	DefaultMaxLines = 200
	DefaultMaxChars = 7000
)

// ErrBinary is returned for input that is not text, unless the job is known to have failed.
var ErrBinary = errors.New("it is a binary file; if it is an archive, unpack it first")

// Options is what the caller knows beside the log. All of it is optional.
type Options struct {
	Name      string    // the job's name
	MaxLines  int       // of the excerpt; 0 means DefaultMaxLines
	MaxChars  int       // of the excerpt; 0 means DefaultMaxChars
	NoExcerpt bool      // for a view that does not show it
	Baseline  io.Reader // a passing log of the same check

	MaxSignatures int // 0 means DefaultMaxSignatures

	Root    string // the absolute folder of the repository that the job ran in
	Dir     string // the check's folder, relative to Root
	Command string // the check's command

	Failed   bool // the job is known to have failed, so there is at least one signature
	ExitCode int
	TimedOut bool

	ChangedFiles []string       // relative to Root; they rank higher as suspects
	Reached      []string       // that the failing tests were seen to read or execute; if changed, they lead the suspects
	Files        []string       // all paths of the repository, to resolve bare file names
	Tree         fs.StatFS      // the repository, to look for such names where Files is not at hand
	Cases        []testrun.Case // the failed ones; they take precedence over the log's text
}

// analysis holds the kept lines of one log while they are judged.
type analysis struct {
	opts        Options
	lines       []line
	total       int // lines in the log, kept or not
	ending      frame.Ending
	failedSteps []*frame.Step
	ranked      []candidate
	silent      bool // the failed steps printed nothing

	paths   *resolver
	masker  *masker
	firstOf map[string]int // the first line that matches a pattern
	goTests *goTestIndex
}

// Analyze reads a log to its end and explains it, in bounded memory. A log that
// shows no failure has no signatures. No slice of the result is nil.
func Analyze(log io.Reader, opts Options) (finding.Explanation, error) {
	job := finding.Explanation{
		Name: opts.Name, FailedSteps: []string{}, SuspectFiles: []string{},
		ExcerptLines: []finding.Range{}, Signatures: []finding.Signature{},
	}
	a := newAnalysis(opts)
	if err := a.read(log); err != nil {
		return job, err
	}
	failures := a.failures()
	if len(failures) == 0 {
		return job, nil
	}
	for _, f := range failures {
		job.Signatures = append(job.Signatures, a.signature(f))
	}
	for _, step := range a.failedSteps {
		if name := cmp.Or(step.Name, step.Command); name != "" {
			job.FailedSteps = append(job.FailedSteps, logline.Shorten(a.masker.string(name), maxText))
		}
	}
	job.Transient = failures[0].kind.Transient && !slices.ContainsFunc(failures, func(f *failure) bool { return f.proven() && !f.kind.Transient })
	job.SuspectFiles = a.suspects(failures)
	if !opts.NoExcerpt {
		job.LogExcerpt, job.ExcerptLines = a.excerpt(failures, cmp.Or(opts.MaxLines, DefaultMaxLines), cmp.Or(opts.MaxChars, DefaultMaxChars))
	}
	return job, nil
}

func newAnalysis(opts Options) *analysis {
	opts.Failed = opts.Failed || opts.TimedOut || opts.ExitCode != 0
	return &analysis{opts: opts, paths: newResolver(opts), masker: newMasker(), firstOf: map[string]int{}}
}

// failures returns what failed, the cause first.
func (a *analysis) failures() []*failure {
	a.ranked = a.rank()
	failures := a.withCases(a.explain(a.ranked))
	if a.opts.TimedOut {
		failures = append([]*failure{a.timeout()}, failures...)
	}
	if a.ending == frame.Failed && !a.opts.TimedOut && a.saysTooLittle(failures) {
		failures = slices.DeleteFunc(failures, func(f *failure) bool { return f.rule == nil && a.lines[f.head].Alarm == 0 })
		failures = slices.Insert(failures, 0, a.silentFailure())
	}
	return failures
}

// read keeps the lines worth judging and marks those that the baseline has too.
func (a *analysis) read(log io.Reader) error {
	framer, kept := frame.New(a.opts.Command), &keeper{}
	if err := scan(log, framer, a.opts.Failed, kept.add); err != nil {
		return fmt.Errorf("cannot read the log: %w", err)
	}
	a.ending, a.failedSteps = framer.End()
	a.opts.Name = cmp.Or(a.opts.Name, a.masker.string(framer.JobName))
	if a.opts.Failed {
		a.ending = frame.Failed
	}
	a.lines, a.total = kept.finish(), kept.total
	if a.opts.Baseline != nil {
		if err := a.subtract(a.opts.Baseline); err != nil {
			return fmt.Errorf("cannot read the baseline: %w", err)
		}
	}
	a.focus()
	return nil
}
