package engine

import (
	"context"
	"slices"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/run/units"
	"actiond/internal/store"
)

// recentJobs is how far back the last failures are looked for.
const recentJobs = 1000

// narrow has the draft run only the part of the tests that the request asks for.
func (d *draft) narrow(ctx context.Context, db *store.Store, request Request) error {
	switch {
	case !request.Failed && !request.Affected:
		return nil
	case request.Failed && request.Affected, request.Force, request.Workflow != "":
		return fault.New(fault.Usage, "--failed and --affected each choose what runs; give one of them, without --force or --workflow")
	case request.Affected:
		d.only = units.Affected
		return nil
	}
	entries, err := db.Jobs(ctx, store.JobFilter{RunFilter: store.RunFilter{RepoID: d.repo.ID(), Limit: recentJobs}})
	d.filter.Among = failedLast(entries, d.repo.Root)
	if len(d.filter.Among) == 0 {
		d.run.Notes = append(d.run.Notes, "no check had failed when it last ran here, so this is a whole run")
	} else {
		d.only = units.Failed
	}
	return err
}

// failedLast names the checks whose latest result in a checkout is a failure.
func failedLast(newestFirst []store.Entry, checkout string) (names []string) {
	var judged []string
	for _, entry := range newestFirst {
		job := entry.Job
		hasFailed := job.Status() == verdict.StatusFailed || job.Diagnosis != nil
		if entry.Run.Location.Root != checkout || slices.Contains(judged, job.Name) || !hasFailed && job.Outcome != verdict.Passed {
			continue
		}
		if judged = append(judged, job.Name); hasFailed {
			names = slices.Insert(names, 0, job.Name)
		}
	}
	return names
}
