package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/history"
)

// eventHold stays under the second that `lgh up` gives a request, and saves it a round of polling.
const eventHold = 900 * time.Millisecond

func (s *server) listJobs(ctx context.Context, filter history.Filter) ([]api.Action, error) {
	jobs, err := s.History.Jobs(ctx, filter)
	return api.ActionsOf(jobs), err
}

func (s *server) listEventJobs(w http.ResponseWriter, r *http.Request, id string) error {
	if err := s.History.AwaitEvent(r.Context(), id, eventHold); err != nil {
		return err
	}
	event, err := s.History.Event(r.Context(), id)
	if err != nil {
		return err
	}
	actions := api.ActionsOfEvent(event)
	if !anonymous(r) {
		writeJSON(w, actions)
		return nil
	}
	briefs := make([]api.ActionBrief, len(actions))
	for i, action := range actions {
		briefs[i] = action.Brief()
	}
	writeJSON(w, briefs)
	return nil
}

func (s *server) getJob(ctx context.Context, id string) (api.Action, error) {
	job, err := s.job(ctx, id)
	return api.ActionOf(job), err
}

func (s *server) analyzeJob(ctx context.Context, id string) (api.ActionAnalysis, error) {
	job, err := s.getJob(ctx, id)
	var diagnosis finding.Diagnosis
	if err == nil && job.Status == verdict.StatusFailed {
		diagnosis, err = s.Explainer.Diagnose(ctx, job.ID, 0, 0)
	}
	return api.AnalysisOf(job, diagnosis), err
}

func (s *server) cancelJob(ctx context.Context, id string) (api.ActionReply, error) {
	job, err := s.job(ctx, id)
	if err != nil {
		return api.ActionReply{}, err
	}
	if err = refuseEcho(job.ID); err == nil {
		_, err = s.cancelRun(ctx, job.ID)
	}
	if fault.KindOf(err) == fault.Conflict {
		return api.ActionReply{Status: "error", Message: err.Error()}, nil // with 200, as ActionD answers
	}
	return api.ActionReply{Status: api.Success, Message: job.Name + " has stopped", JobID: job.ID}, err
}

func (s *server) retryJob(ctx context.Context, caller route.Caller) (api.ActionReply, error) {
	job, err := s.job(ctx, caller.ID)
	if err := cmp.Or(err, refuseEcho(job.ID)); err != nil {
		return api.ActionReply{}, err
	}
	run, err := s.Engine.Retry(ctx, job.ID, caller.Env)
	if err != nil {
		return api.ActionReply{}, err
	}
	s.Engine.Detach(run.RunID)
	// A tree that can no longer be read has one job, which says so.
	again := run.Jobs[max(0, slices.IndexFunc(run.Jobs, func(again verdict.Job) bool { return again.Name == job.Name }))]
	message := job.Name + " runs again"
	return api.ActionReply{Status: api.Success, Message: message, JobID: again.ID, RetriedFrom: job.ID}, nil
}

func (s *server) approveJob(ctx context.Context, caller route.Caller) (api.ActionReply, error) {
	if err := refuseEcho(caller.ID); err != nil {
		return api.ActionReply{}, err
	}
	job, err := s.Engine.Approve(ctx, caller.ID, caller.Env)
	return api.ActionReply{Status: api.Success, Message: job.Name + " is approved", JobID: job.ID, RunID: job.RunID}, err
}

func (s *server) cleanUp(ctx context.Context, in route.Age) (api.Cleanup, error) {
	days := *cmp.Or(in.Days, new(api.DefaultCleanupDays))
	if in.All {
		days = 0
	}
	deleted, err := s.Sweeper.Cleanup(ctx, days, in.All)
	return api.Cleanup{
		Status: api.Success, Message: deleted.String(), RetentionDays: days,
		DeletedJobs: deleted.Jobs, DeletedDirs: deleted.Folders, DeletedWorkspaces: deleted.Workspaces,
	}, err
}

func (s *server) clearJobs(ctx context.Context) (api.Cleared, error) {
	deleted, err := s.Sweeper.Clear(ctx)
	return api.Cleared{
		Status: api.Success, Message: deleted.String(), JobsDeleted: deleted.Jobs, DirsDeleted: deleted.Folders,
	}, err
}
