package actions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"actiond/internal/core/phrase"
	"actiond/internal/forge/github"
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
	if s.doubt != nil {
		notes = append(notes, "a cancelled job may have timed out, but its annotations could not be read: "+s.doubt.Error())
	}
	return notes
}

// sortJobs tells causes from the jobs that they cancelled. A job that exceeds its
// time also ends as cancelled, and only an annotation says so.
func sortJobs(ctx context.Context, client *github.Client, jobs []github.Job) (sorted sortedJobs) {
	timedOut, errs := make([]bool, len(jobs)), make([]error, len(jobs))
	eachConcurrently(jobs, func(i int, job github.Job) {
		if job.Conclusion == github.Cancelled {
			var annotations []github.Annotation
			annotations, errs[i] = client.Annotations(ctx, job)
			timedOut[i] = slices.ContainsFunc(annotations, func(a github.Annotation) bool {
				return strings.Contains(a.Message, "exceeded the maximum execution time")
			})
		}
	})
	for i, job := range jobs {
		switch {
		case timedOut[i] || job.Conclusion == github.TimedOut:
			sorted.failures = append(sorted.failures, failure{job, true})
		case job.Conclusion == github.Failure:
			sorted.failures = append(sorted.failures, failure{job, false})
		case job.Conclusion == github.Cancelled:
			sorted.cancelled++
		case job.Conclusion == "":
			sorted.running++
		}
	}
	sorted.doubt = cmp.Or(errs...)
	// A job that only gathers the others' results fails after them.
	slices.SortStableFunc(sorted.failures, func(a, b failure) int { return a.CompletedAt.Compare(b.CompletedAt) })
	return sorted
}

// hasFailedJob looks into a run whose conclusion does not tell.
func hasFailedJob(ctx context.Context, client *github.Client, run github.Run) (bool, error) {
	jobs, err := client.Jobs(ctx, run)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(jobs, func(job github.Job) bool { return job.Conclusion == github.Failure }) {
		return true, nil
	}
	sorted := sortJobs(ctx, client, jobs)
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
