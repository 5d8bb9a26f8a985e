package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/history"
	"actiond/internal/run/catalog"
)

// checks is the catalog with echo in it.
func (s *server) checks() *catalog.Catalog {
	return s.Catalog.Listing(api.EchoCheck(), "Records each event")
}

// job finds a stored job, or the echo of a run.
func (s *server) job(ctx context.Context, id string) (history.Entry, error) {
	if runID, isEcho := api.RunOfEcho(id); isEcho {
		run, err := s.History.Report(ctx, runID)
		if err == nil && run.HasID(runID) && api.HasEcho(run.Stored) {
			return api.EchoOf(run.Stored), nil
		}
	}
	return s.History.Job(ctx, id)
}

func refuseEcho(id string) error {
	if _, isEcho := api.RunOfEcho(id); isEcho {
		return fault.New(fault.Conflict, "echo only records its event, and has ended")
	}
	return nil
}

// listActions merges a page of jobs with the echoes of the same time.
func (s *server) listActions(ctx context.Context, filter history.Filter) ([]api.Action, error) {
	filter.Before, _ = api.RunOfEcho(filter.Before)
	jobs, err := s.History.Jobs(ctx, filter)
	echo := api.EchoCheck().Name
	if err != nil || cmp.Or(filter.Name, echo) != echo || cmp.Or(filter.Status, verdict.StatusDone) != verdict.StatusDone {
		return api.ActionsOf(jobs), err
	}
	var since time.Time
	if len(jobs) == filter.PageSize() {
		since = jobs[len(jobs)-1].CreatedAt
	}
	runs, err := s.History.EventRuns(ctx, filter, since)
	for _, run := range runs {
		jobs = append(jobs, api.EchoOf(run))
	}
	slices.SortFunc(jobs, func(a, b history.Entry) int {
		return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID))
	})
	return api.ActionsOf(jobs[:min(len(jobs), filter.PageSize())]), err
}
