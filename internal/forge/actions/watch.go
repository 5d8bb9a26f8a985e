package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/forge/github"
	"actiond/internal/sys/config"
)

const (
	maxTimeoutMinutes = 366 * 24 * 60
	maxFailures       = 5
	maxBackoff        = 8  // times the interval
	maxDiagnoses      = 20 // in one step, since each costs several requests
)

// WatchOptions says what to watch. Zero values are the defaults.
type WatchOptions struct {
	Branch          string `json:"branch,omitempty"`
	Workflow        string `json:"workflow,omitempty"` // a file, a name or an id
	IntervalSeconds int    `json:"intervalSeconds"`
	TimeoutMinutes  int    `json:"timeoutMinutes"`
	Continuous      bool   `json:"continuous"` // go on after the first detection
	MaxLines        int    `json:"maxLines,omitempty"`
}

// WatchState is the stage of a watch.
type WatchState string

// The stages of a watch.
const (
	Watching       WatchState = "watching"
	WatchCompleted WatchState = "completed"
	WatchKilled    WatchState = "killed" // cancelled
	WatchFailed    WatchState = "failed"
)

// Watch is all that a watch knows. It survives JSON, and holds no credentials.
// Call Step at NextPoll for as long as State is Watching.
type Watch struct {
	Repo     github.Repo  `json:"repo"`
	Options  WatchOptions `json:"options"`
	State    WatchState   `json:"state"`
	Status   string       `json:"status"` // one line on the last step
	NextPoll time.Time    `json:"nextPoll"`
	Deadline time.Time    `json:"deadline"`
	Failures int          `json:"failures"` // of polls in a row
	Outage   *Outage      `json:"outage,omitempty"`
	Detected int          `json:"detected"`
	Cursor   Cursor       `json:"cursor"`
}

// Outage is a row of failed polls that no good one has ended yet.
type Outage struct {
	Since  time.Time `json:"since"`  // the first of them
	Reason string    `json:"reason"` // of the latest
}

// Detection is a run that failed while it was watched.
type Detection struct {
	Number           int                `json:"number"` // counts from 1 within its watch
	RunID            int64              `json:"runId"`
	Attempt          int                `json:"attempt"`
	RunURL           string             `json:"runUrl"`
	Workflow         string             `json:"workflow"`
	Branch           string             `json:"branch"`
	SHA              string             `json:"sha"`
	FailedAt         time.Time          `json:"failedAt,omitzero"`
	Diagnosis        *finding.Diagnosis `json:"diagnosis,omitempty"`
	DiagnosisError   string             `json:"diagnosisError,omitempty"`
	Next             string             `json:"next"` // the call that an agent can make
	RepositoryWrites bool               `json:"repositoryWrites"`
}

// WithDefaults fills in what the options leave to the settings.
func (o WatchOptions) WithDefaults(settings config.Config) WatchOptions {
	o.IntervalSeconds = cmp.Or(o.IntervalSeconds, settings.PollIntervalSeconds)
	o.TimeoutMinutes = cmp.Or(o.TimeoutMinutes, settings.WatchTimeoutMinutes)
	o.MaxLines = cmp.Or(o.MaxLines, settings.MaxLogLines)
	return o
}

func (o WatchOptions) checked() (WatchOptions, error) {
	o = o.WithDefaults(config.Defaults())
	if o.IntervalSeconds < config.MinPollIntervalSeconds || o.IntervalSeconds > 24*60*60 {
		return o, fault.New(fault.Usage, "the interval is %d seconds: choose from %d seconds to a day", o.IntervalSeconds, config.MinPollIntervalSeconds)
	}
	if o.TimeoutMinutes < config.MinWatchTimeoutMinutes || o.TimeoutMinutes > maxTimeoutMinutes {
		return o, fault.New(fault.Usage, "the timeout is %d minutes: choose from %d minute to a year", o.TimeoutMinutes, config.MinWatchTimeoutMinutes)
	}
	return o, nil
}

func (o WatchOptions) interval() time.Duration { return time.Duration(o.IntervalSeconds) * time.Second }

func (o WatchOptions) timeout() time.Duration { return time.Duration(o.TimeoutMinutes) * time.Minute }

// NewWatch checks the options. The first step is due at once, and sets the baseline.
func NewWatch(repo github.Repo, options WatchOptions, now time.Time) (Watch, error) {
	options, err := options.checked()
	if err != nil {
		return Watch{}, err
	}
	return Watch{
		Repo: repo, Options: options, State: Watching, Status: "starting",
		NextPoll: now, Deadline: now.Add(options.timeout()),
	}, nil
}

// Step polls once and returns the next state. It leaves w alone, so a step whose
// result was not stored can be taken again. If ctx ends, nothing has changed.
func (w Watch) Step(ctx context.Context, client *github.Client, now time.Time) (Watch, []Detection) {
	if w.State != Watching {
		return w, nil
	}
	cursor, failed, err := w.Cursor.Advance(ctx, client, w.Options, now)
	detections := w.diagnoseAll(ctx, client, failed)
	if ctx.Err() != nil {
		return w, nil
	}
	if err != nil {
		return w.afterFailure(err, now), nil
	}

	w.Status = "no new failure"
	if w.Cursor.Since.IsZero() {
		w.Status = "baseline set: runs that have already failed are ignored"
	}
	w.Cursor, w.Failures, w.Outage, w.Detected = cursor, 0, nil, w.Detected+len(detections)
	w.schedule(now.Add(w.Options.interval()))
	if len(detections) > 0 {
		w.Status = fmt.Sprintf("run %d failed", detections[0].RunID)
	}
	switch {
	case len(detections) > 0 && !w.Options.Continuous:
		w.State = WatchCompleted
	case !now.Before(w.Deadline):
		w.State, w.Status = WatchCompleted, "the time is up, after "+phrase.Count(w.Detected, "new failure")
	}
	return w, detections
}

func (w Watch) diagnoseAll(ctx context.Context, client *github.Client, runs []github.Run) []Detection {
	var detections []Detection
	repo := w.Repo.String()
	if w.Repo.Host != "" && w.Repo.Host != "github.com" {
		repo = w.Repo.Host + "/" + repo
	}
	for i, run := range runs {
		detection := Detection{
			Number: w.Detected + i + 1, RunID: run.ID, Attempt: run.Attempt, RunURL: run.URL, Workflow: run.Name, Branch: run.Branch, SHA: run.SHA,
			FailedAt: run.UpdatedAt, Next: fmt.Sprintf("call ci_diagnose with repo=%q runId=%d", repo, run.ID),
		}
		request := Request{RunID: run.ID, Attempt: run.Attempt, MaxLines: w.Options.MaxLines}
		if i >= maxDiagnoses {
			detection.DiagnosisError = fmt.Sprintf("one poll diagnoses at most %d runs", maxDiagnoses)
		} else if d, err := Diagnose(ctx, client, request); err != nil {
			detection.DiagnosisError = err.Error()
		} else {
			detection.Diagnosis = &d
		}
		detections = append(detections, detection)
	}
	return detections
}

func (w Watch) afterFailure(err error, now time.Time) Watch {
	outage := Outage{Since: now.UTC(), Reason: err.Error()}
	if w.Outage != nil {
		outage.Since = w.Outage.Since
	}
	w.Failures, w.Outage = w.Failures+1, &outage
	failure, known := errors.AsType[*github.Error](err)
	switch {
	case !known || failure.Permanent():
		w.State, w.Status = WatchFailed, err.Error()
	case w.Failures >= maxFailures:
		w.State, w.Status = WatchFailed, fmt.Sprintf("gave up after %d failed polls in a row: %v", w.Failures, err)
	case !now.Before(w.Deadline):
		w.State, w.Status = WatchFailed, fmt.Sprintf("the time is up, and the last poll failed: %v", err)
	default:
		w.Status = fmt.Sprintf("poll failed (%d of %d): %v", w.Failures, maxFailures, err)
		backoff := w.Options.interval() * time.Duration(min(1<<w.Failures, maxBackoff))
		w.schedule(now.Add(max(backoff, failure.RetryAt.Sub(now))))
	}
	return w
}

// schedule keeps one last poll for the deadline.
func (w *Watch) schedule(at time.Time) {
	if w.NextPoll = at; at.After(w.Deadline) {
		w.NextPoll = w.Deadline
	}
}
