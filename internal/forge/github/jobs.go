package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	gogithub "github.com/google/go-github/v93/github"
)

const (
	logTimeout = 10 * time.Minute
	// A log can be missing for some seconds after its job has ended.
	lateLogAge        = 5 * time.Minute
	firstLateLogPause = 250 * time.Millisecond
	lastLateLogPause  = 4 * time.Second
)

// Job is one job of one attempt.
type Job struct {
	ID          int64
	RunID       int64
	Attempt     int
	Name        string
	Conclusion  string   // empty until it is done
	FailedSteps []string // those that failed, else the one that was cut short
	PassedSteps []string
	Started     bool // a runner took it
	StartedAt   time.Time
	CompletedAt time.Time
}

func jobOf(j *gogithub.WorkflowJob) Job {
	job := Job{
		ID: j.GetID(), RunID: j.GetRunID(), Attempt: int(j.GetRunAttempt()), Name: j.GetName(), Conclusion: j.GetConclusion(),
		FailedSteps: []string{}, Started: len(j.Steps) > 0 || j.GetRunnerName() != "",
		StartedAt: j.GetStartedAt().Time, CompletedAt: j.GetCompletedAt().Time,
	}
	for _, step := range j.Steps {
		if step.GetConclusion() == Success {
			job.PassedSteps = append(job.PassedSteps, step.GetName())
		}
		if end := step.GetConclusion(); end == Failure || end == TimedOut || end == Cancelled && len(job.FailedSteps) == 0 {
			job.FailedSteps = append(job.FailedSteps, step.GetName())
		}
	}
	return job
}

// Jobs lists the jobs of this very attempt, even if a re-run has begun since.
func (c *Client) Jobs(ctx context.Context, run Run) ([]Job, error) {
	address := fmt.Sprintf("/actions/runs/%d/attempts/%d/jobs", run.ID, run.Attempt)
	jobs, err := allPages(ctx, c, address, func(page gogithub.Jobs) []*gogithub.WorkflowJob { return page.Jobs })
	return convert(jobs, jobOf), c.orMissing(ctx, err, fmt.Sprint("jobs for run ", run.ID))
}

// Job returns one job.
func (c *Client) Job(ctx context.Context, id int64) (Job, error) {
	var job gogithub.WorkflowJob
	_, err := c.get(ctx, fmt.Sprint("/actions/jobs/", id), nil, "", &job)
	return jobOf(&job), c.orMissing(ctx, err, fmt.Sprint("job ", id))
}

// Annotation is an error that GitHub shows beside a job. File is empty if it names no source file.
type Annotation struct {
	File    string
	Line    int
	Message string
}

// Annotations returns a job's annotations of the level "failure". Many tokens may not read them.
func (c *Client) Annotations(ctx context.Context, job Job) ([]Annotation, error) {
	type page = []*gogithub.CheckRunAnnotation
	all, err := allPages(ctx, c, fmt.Sprintf("/check-runs/%d/annotations", job.ID), func(p page) page { return p })
	var failures []Annotation
	for _, a := range all {
		switch {
		case a.GetAnnotationLevel() != Failure:
		case a.GetPath() == ".github":
			failures = append(failures, Annotation{Message: a.GetMessage()})
		default:
			failures = append(failures, Annotation{a.GetPath(), a.GetStartLine(), a.GetMessage()})
		}
	}
	return failures, err
}

// Log streams a job's log. It waits some seconds for that of a job which has just ended.
func (c *Client) Log(ctx context.Context, job Job) (io.ReadCloser, error) {
	mayBeLate := job.Started && time.Since(job.CompletedAt) < lateLogAge
	for pause := firstLateLogPause; ; pause *= 2 {
		var log io.ReadCloser
		err := c.call(ctx, func() error {
			// The link lives for a minute, so each try asks for a new one.
			link, _, err := c.api.Actions.GetWorkflowJobLogs(ctx, c.repo.Owner, c.repo.Name, job.ID, 2)
			if err == nil {
				log, err = c.download(ctx, link)
			}
			return err
		})
		if KindOf(err) != NotFound {
			return log, err
		}
		if !mayBeLate || pause > lastLateLogPause {
			return nil, &Error{Kind: LogMissing, Cause: "GitHub has no log for this job", Remedy: "try again if it has just ended, or else run it again"}
		}
		if err := Pause(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// download sends no credentials: the link is signed, and storage refuses a token.
func (c *Client) download(ctx context.Context, link *url.URL) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: c.network, Timeout: logTimeout}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, unavailable(fmt.Sprintf("could not download the log from %s (%v)", link.Host, failure.Err)) // not the signed link
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone {
		return nil, gogithub.CheckResponse(response)
	}
	return nil, unavailable(fmt.Sprintf("the log's storage at %s answered %d", link.Host, response.StatusCode))
}
