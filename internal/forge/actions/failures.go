package actions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"actiond/internal/core/check"
	"actiond/internal/core/phrase"
	"actiond/internal/forge/github"
	"actiond/internal/forge/workflow"
)

// concurrentJobs stays far below GitHub's limit of 100 concurrent requests.
const concurrentJobs = 12

// A failure is a job that is a cause of its run's failure.
type failure struct {
	github.Job
	timedOut bool
}

type sortedJobs struct {
	failures           []failure
	tolerated          []string
	running, cancelled int
	doubt              error // why a cancelled job could not be told from a timeout
}

func (s sortedJobs) notes() (notes []string) {
	if s.running > 0 {
		notes = append(notes, "not finished yet: "+phrase.Count(s.running, "job"))
	}
	if s.cancelled > 0 {
		notes = append(notes, "cancelled, which is no cause: "+phrase.Count(s.cancelled, "job"))
	}
	if len(s.tolerated) > 0 {
		notes = append(notes, "failed with continue-on-error, which is no cause: "+phrase.List(s.tolerated))
	}
	if s.doubt != nil {
		notes = append(notes, "a cancelled job may have timed out, but its annotations could not be read: "+s.doubt.Error())
	}
	return notes
}

// sortJobs tells causes from the jobs that they cancelled, and from those that may fail.
func sortJobs(ctx context.Context, client *github.Client, run github.Run, jobs []github.Job) (sorted sortedJobs) {
	termsOf := newTermsReader(ctx, client, run)
	endings, errs := make([]ending, len(jobs)), make([]error, len(jobs))
	eachConcurrently(jobs, func(i int, job github.Job) { endings[i], errs[i] = endingOf(ctx, client, job) })
	for i, job := range jobs {
		if errs[i] != nil && job.Started && !job.StartedAt.IsZero() {
			if terms, known := termsOf(job); known { // its time tells as well
				if errs[i] = nil; job.CompletedAt.Sub(job.StartedAt) >= terms.Timeout {
					endings[i] = timedOut
				}
			}
		}
		switch {
		case endings[i] != harmless:
			sorted.failures = append(sorted.failures, failure{job, endings[i] == timedOut})
		case job.Conclusion == github.Cancelled:
			sorted.cancelled++
		case job.Conclusion == "":
			sorted.running++
		}
	}
	if isPlain := len(sorted.failures) == 1 && run.Failed() || len(jobs) == 1; !isPlain {
		sorted.failures = slices.DeleteFunc(sorted.failures, func(f failure) bool {
			terms, _ := termsOf(f.Job)
			if terms.Tolerated {
				sorted.tolerated = append(sorted.tolerated, f.Name)
			}
			return terms.Tolerated
		})
	}
	sorted.doubt = cmp.Or(errs...)
	// A job that only gathers the others' results fails after them.
	slices.SortStableFunc(sorted.failures, func(a, b failure) int { return a.CompletedAt.Compare(b.CompletedAt) })
	return sorted
}

// An ending is what a job's conclusion means.
type ending int

const (
	harmless ending = iota
	failed
	timedOut
)

// endingOf asks about a cancelled job. One that exceeds its time, or that no runner takes, ends so too, and only an annotation says it.
func endingOf(ctx context.Context, client *github.Client, job github.Job) (ending, error) {
	if job.Conclusion != github.Cancelled {
		return map[string]ending{github.Failure: failed, github.TimedOut: timedOut}[job.Conclusion], nil
	}
	annotations, err := client.Annotations(ctx, job)
	for _, a := range annotations {
		if strings.Contains(a.Message, awaitingRunner) {
			return failed, nil
		} else if strings.Contains(a.Message, "exceeded the maximum execution time") {
			return timedOut, nil
		}
	}
	return harmless, err
}

const awaitingRunner = "while awaiting a runner"

// newTermsReader reads the run's workflow when it is first needed. A job that cannot be found there has no known terms.
func newTermsReader(ctx context.Context, client *github.Client, run github.Run) func(github.Job) (workflow.Terms, bool) {
	files := map[string][]byte{}
	read := func(name string) (_ []byte, err error) {
		if _, isRead := files[name]; !isRead {
			files[name], err = client.File(ctx, name, run.SHA)
		}
		return files[name], err
	}
	return func(job github.Job) (workflow.Terms, bool) {
		content, _ := read(run.Path) // without it, no job is found
		wanted := check.WorkflowJob{Workflow: check.Workflow{File: run.Path, Job: job.Name, Event: run.Event}, Content: content}
		plan, err := workflow.ChooseFrom(wanted, read)
		if err != nil {
			return workflow.Terms{}, false
		}
		return plan.Terms(), true
	}
}

// hasFailedJob looks into a run whose conclusion does not tell.
func hasFailedJob(ctx context.Context, client *github.Client, run github.Run) (bool, error) {
	jobs, err := client.Jobs(ctx, run)
	if err != nil {
		return false, err
	}
	sorted := sortJobs(ctx, client, run, jobs)
	if kind := github.KindOf(sorted.doubt); len(sorted.failures) == 0 && kind != github.NoAccess && kind != github.NotFound {
		return false, sorted.doubt
	}
	return len(sorted.failures) > 0, nil
}

func eachConcurrently[T any](items []T, do func(int, T)) {
	var group errgroup.Group
	group.SetLimit(concurrentJobs)
	for i, item := range items {
		group.Go(func() error { do(i, item); return nil })
	}
	_ = group.Wait() // nothing returns an error
}
