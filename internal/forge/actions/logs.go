package actions

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/diagnose"
	"actiond/internal/diagnose/rules"
	"actiond/internal/forge/github"
	"actiond/internal/logs/redact"
)

const (
	// A baseline doubles what is downloaded. With more failures than this, the
	// jobs are folded first, and this many of those left are read again with one.
	maxBaselines    = 4
	maxSuspectFiles = 10
	// An analysis holds some megabytes. The logs that wait for their turn are already open.
	concurrentAnalyses = 3
)

// logReader explains the failed jobs of one run.
type logReader struct {
	client   *github.Client
	request  Request
	baseline func() []github.Job
	turns    chan struct{}
}

func newLogReader(ctx context.Context, client *github.Client, run github.Run, request Request) *logReader {
	baseline := sync.OnceValue(func() []github.Job { return lastGreenJobs(ctx, client, run) })
	return &logReader{client, request, baseline, make(chan struct{}, concurrentAnalyses)}
}

// lastGreenJobs are those of the same workflow's last green run. What their logs also say is
// noise. That only sharpens a diagnosis, so a failure to get them is no error.
func lastGreenJobs(ctx context.Context, client *github.Client, run github.Run) []github.Job {
	for _, branch := range slices.Compact([]string{run.Branch, ""}) {
		green, _, err := client.Runs(ctx, github.RunQuery{WorkflowID: run.WorkflowID, Branch: branch, Status: github.Success, PageSize: 5})
		if err != nil {
			return nil
		}
		// A stranger's fork could print our errors to have them taken for noise.
		green = slices.DeleteFunc(green, func(r github.Run) bool { return r.Fork || r.ID == run.ID })
		if len(green) > 0 {
			jobs, _ := client.Jobs(ctx, green[max(0, slices.IndexFunc(green, func(r github.Run) bool { return r.ID < run.ID }))])
			return jobs
		}
	}
	return nil
}

// greenLog opens the baseline's log of the job with this name, or returns nil.
func (r *logReader) greenLog(ctx context.Context, name string) io.ReadCloser {
	for _, job := range r.baseline() {
		if job.Name == name && job.Conclusion == github.Success {
			job.CompletedAt = time.Time{} // not worth waiting for, should it be late
			log, _ := r.client.Log(ctx, job)
			return log
		}
	}
	return nil
}

type explained struct {
	failure
	result finding.Explanation
}

func (r *logReader) explainAll(ctx context.Context, failures []failure) []finding.Explanation {
	few := len(failures) <= maxBaselines
	all := make([]explained, len(failures))
	eachConcurrently(failures, func(i int, f failure) {
		var green io.ReadCloser
		if few {
			green = r.greenLog(ctx, f.Name)
		}
		all[i] = explained{f, r.analyze(ctx, f, green)}
	})
	all = fold(all)

	jobs := make([]finding.Explanation, len(all))
	eachConcurrently(all, func(i int, e explained) {
		jobs[i] = e.result
		if !few && i < maxBaselines && e.result.LogError == "" {
			if green := r.greenLog(ctx, e.Name); green != nil {
				if again := r.analyze(ctx, e.failure, green); again.LogError == "" {
					again.SameCause = e.result.SameCause
					jobs[i] = again
				}
			}
		}
		// Annotations add little to a log that has named the place, and each costs a request.
		if found := jobs[i].Signatures; jobs[i].LogError != "" || len(found) == 0 || found[0].File == "" {
			annotations, _ := r.client.Annotations(ctx, e.Job)
			annotate(&jobs[i], e.failure, annotations)
		}
	})
	return jobs
}

// analyze streams one log through the diagnoser. It closes green, which may be nil.
func (r *logReader) analyze(ctx context.Context, f failure, green io.ReadCloser) finding.Explanation {
	options := diagnose.Options{Name: f.Name, MaxLines: r.request.MaxLines, MaxChars: r.request.MaxChars, Failed: true, TimedOut: f.timedOut}
	if green != nil {
		defer green.Close()
		options.Baseline = &untilError{source: green}
	}
	job := finding.Explanation{Name: f.Name, SuspectFiles: []string{}, ExcerptLines: []finding.Range{}, Signatures: []finding.Signature{}}
	log, err := r.client.Log(ctx, f.Job)
	if err == nil {
		defer log.Close()
		r.turns <- struct{}{}
		defer func() { <-r.turns }()
		source := &untilError{source: log}
		if job, err = diagnose.Analyze(source, options); source.err != nil {
			err = errors.New("its download broke off, so only the start was read: try again")
		}
	}
	if err != nil {
		job.LogError = err.Error()
	}
	job.ID = strconv.FormatInt(f.ID, 10)
	if len(f.FailedSteps) > 0 || job.FailedSteps == nil {
		job.FailedSteps = make([]string, len(f.FailedSteps))
		for i, step := range f.FailedSteps {
			job.FailedSteps[i] = redact.String(step)
		}
	}
	return job
}

// untilError ends a stream where it breaks, so that what did arrive is used.
type untilError struct {
	source io.Reader
	err    error
}

func (u *untilError) Read(p []byte) (int, error) {
	n, err := u.source.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		u.err, err = err, io.EOF
	}
	return n, err
}

// fold keeps the first of the jobs that failed alike.
func fold(all []explained) []explained {
	var folded []explained
	index := map[string]int{}
	for _, e := range all {
		key := causeKey(e.result)
		if first, seen := index[key]; seen && key != "" {
			folded[first].result.SameCause = append(folded[first].result.SameCause, e.Name)
			continue
		}
		index[key] = len(folded)
		folded = append(folded, e)
	}
	return folded
}

// causeKey is empty for a job that must stand alone. It covers every failed test
// and file, so that a job with one more failure is not hidden behind another.
func causeKey(job finding.Explanation) string {
	if job.LogError != "" || len(job.Signatures) == 0 {
		return ""
	}
	var parts []string
	for i, s := range job.Signatures {
		if i == 0 || s.Test != "" || s.File != "" {
			parts = append(parts, s.ID)
		}
	}
	slices.Sort(parts)
	if isVague(job.Signatures[0]) { // "exit code 1" is alike everywhere
		parts = append(parts, job.FailedSteps...)
	}
	return strings.Join(parts, "\n")
}

// annotate adds what only the annotations know. They are all there is for a job without a log.
func annotate(job *finding.Explanation, f failure, annotations []github.Annotation) {
	var messages []string
	for _, a := range annotations {
		if a.File != "" && !slices.Contains(job.SuspectFiles, a.File) && len(job.SuspectFiles) < maxSuspectFiles {
			job.SuspectFiles = append(job.SuspectFiles, a.File)
		}
		// The runner's own remarks on how a step ended name no cause.
		if a.Message == "" || strings.HasPrefix(a.Message, "Process completed with exit code") || a.Message == "The operation was canceled." {
			continue
		}
		messages = append(messages, a.Message)
	}
	switch {
	case len(job.Signatures) > 0 && (!isVague(job.Signatures[0]) || len(messages) == 0):
	case f.timedOut:
		job.Signatures = fromMessages(f.Name, "The job has exceeded the maximum execution time").Signatures
	case len(messages) > 0 && (len(job.Signatures) == 0 || !mentions(job.LogExcerpt, messages[0])):
		told := fromMessages(f.Name, messages...)
		if cause := &told.Signatures[0]; !f.Started && isVague(*cause) || strings.Contains(messages[0], awaitingRunner) {
			cause.Category, cause.Type, told.Transient = finding.Infra, "job_not_started", false
			cause.Hints = []string{"No runner took the job, so the code is not at fault: check billing, runner labels and environment rules."}
		}
		job.Signatures, job.Transient = append(told.Signatures, job.Signatures...), told.Transient
	}
	for i := range job.Signatures {
		s := &job.Signatures[i]
		for _, a := range annotations {
			if s.File == "" && a.File != "" && mentions(s.Text+"\n"+s.Evidence, a.Message) {
				s.File, s.Line = a.File, a.Line
			}
		}
	}
}

func isVague(s finding.Signature) bool {
	return s.Category == finding.Unknown || s.Type == rules.Unknown.Type
}

func mentions(text, message string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return first != "" && strings.Contains(text, first)
}

// fromMessages diagnoses error messages that are in no log. There is at least one signature.
func fromMessages(name string, messages ...string) finding.Explanation {
	log := "##[error]" + strings.Join(messages, "\n##[error]") + "\n"
	job, _ := diagnose.Analyze(strings.NewReader(log), diagnose.Options{Failed: true}) // reading a string cannot fail
	job.Name, job.LogExcerpt, job.ExcerptLines = name, "", []finding.Range{}
	for i := range job.Signatures {
		s := &job.Signatures[i]
		s.LogLine, s.Lines = 0, []finding.Range{}
		s.Evidence = cmp.Or(strings.ReplaceAll(s.Evidence, "##[error]", ""), s.Text)
	}
	return job
}
