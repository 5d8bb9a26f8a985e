package actions

import (
	"context"
	"slices"

	"actiond/internal/forge/github"
)

// result is a run, and what it means for its commit.
type result struct {
	github.Run
	failed bool // it may have ended as cancelled all the same
	weight weight
}

// seriesOf groups the runs that can replace each other. Under another event or ref, a workflow may do other things.
func seriesOf(runs []github.Run) (all [][]github.Run) {
	for _, run := range runs {
		i := slices.IndexFunc(all, func(series []github.Run) bool {
			first := series[0]
			return first.WorkflowID == run.WorkflowID && first.Event == run.Event &&
				first.Branch == run.Branch && first.Fork == run.Fork
		})
		if i < 0 {
			i, all = len(all), append(all, nil)
		}
		all[i] = append(all[i], run)
	}
	return all
}

// standingOf returns the run that speaks for a series, which has its oldest first.
func standingOf(ctx context.Context, client *github.Client, series []github.Run) (standing result, err error) {
	for i, run := range series {
		next, err := resultOf(ctx, client, run)
		if err != nil {
			return standing, err
		}
		replaces := i == 0
		if !replaces {
			if replaces, err = next.replaces(ctx, client, standing); err != nil {
				return standing, err
			}
		}
		if replaces {
			standing = next
		}
	}
	return standing, nil
}

// resultOf goes by the last attempt that ran anything.
func resultOf(ctx context.Context, client *github.Client, run github.Run) (r result, err error) {
	for attempt := run.Attempt - 1; attempt > 0 && ranNothing(run); attempt-- {
		if run, _, err = client.Run(ctx, run.ID, attempt, ""); err != nil {
			return r, err
		}
	}
	r = result{Run: run, failed: run.Failed()}
	if run.Conclusion == github.Cancelled {
		r.failed, err = hasFailedJob(ctx, client, run)
	}
	return r, err
}

func ranNothing(run github.Run) bool {
	return run.Conclusion == github.Skipped || run.Conclusion == github.Neutral
}

// replaces reports whether a newer run has the last word over an older one.
func (r result) replaces(ctx context.Context, client *github.Client, older result) (bool, error) {
	rerunSince := older.Attempt > 1 && older.UpdatedAt.After(r.UpdatedAt)
	switch {
	case ranNothing(r.Run):
		return false, nil
	case r.failed || !r.Done():
		return true, nil
	case !older.Done():
		return false, nil // it may yet fail in a job that the newer run skipped
	case !older.failed:
		return true, nil
	case r.Conclusion != github.Success || rerunSince:
		return false, nil
	}
	return passedWhatFailed(ctx, client, r.Run, older.Run)
}

// passedWhatFailed is false for a run that is green only because it skipped the jobs that failed before.
func passedWhatFailed(ctx context.Context, client *github.Client, green, red github.Run) (bool, error) {
	after, err := client.Jobs(ctx, green)
	if err != nil || !slices.ContainsFunc(after, func(job github.Job) bool { return job.Conclusion == github.Skipped }) {
		return err == nil, err
	}
	before, err := client.Jobs(ctx, red)
	return !slices.ContainsFunc(before, func(job github.Job) bool {
		passedSince := slices.ContainsFunc(after, func(again github.Job) bool {
			return again.Name == job.Name && again.Conclusion == github.Success
		})
		return job.Conclusion != github.Success && job.Conclusion != github.Skipped && !passedSince
	}), err
}
