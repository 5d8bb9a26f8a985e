package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
)

func (s *server) listEventJobs(w http.ResponseWriter, r *http.Request, event string) error {
	jobs, err := s.History.EventJobs(r.Context(), event)
	if err != nil {
		return err
	}
	if !anonymous(r) {
		writeJSON(w, jobs)
		return nil
	}
	briefs := make([]api.JobBrief, len(jobs))
	for i, job := range jobs {
		briefs[i] = job.Brief()
	}
	writeJSON(w, briefs)
	return nil
}

func (s *server) cancelJob(ctx context.Context, id string) (api.JobReply, error) {
	job, err := s.History.Job(ctx, id)
	if err != nil {
		return api.JobReply{}, err
	}
	if _, err = s.cancelRun(ctx, id); fault.KindOf(err) == fault.Conflict {
		return api.JobReply{Status: "error", Message: err.Error()}, nil // with 200, as ActionD answers
	}
	return api.JobReply{Status: "success", Message: job.PluginName + " has stopped", JobID: job.ID}, err
}

func (s *server) retryJob(ctx context.Context, caller route.Caller) (api.JobReply, error) {
	job, err := s.History.Job(ctx, caller.ID)
	if err != nil {
		return api.JobReply{}, err
	}
	run, err := s.Engine.Retry(ctx, job.ID, caller.Env)
	if err != nil {
		return api.JobReply{}, err
	}
	s.Engine.Detach(run.RunID)
	// A tree that can no longer be read has one job, which says so.
	again := run.Jobs[max(0, slices.IndexFunc(run.Jobs, func(again verdict.Job) bool { return again.Name == job.PluginName }))]
	return api.JobReply{Status: "success", Message: job.PluginName + " runs again", JobID: again.ID, RetriedFrom: job.ID}, nil
}

func (s *server) approveJob(ctx context.Context, caller route.Caller) (api.Approved, error) {
	job, err := s.Engine.Approve(ctx, caller.ID, caller.Env)
	return api.Approved{Status: "success", Message: job.Name + " is approved", JobID: job.ID, RunID: job.RunID}, err
}

func (s *server) cleanUp(ctx context.Context, in route.Age) (api.Cleanup, error) {
	return s.Sweeper.Cleanup(ctx, *cmp.Or(in.Days, new(api.DefaultCleanupDays)), in.All)
}

// Attach marks a reply as a download. A check wrote it, so no browser may take it for a page of ours.
func Attach(w http.ResponseWriter, name string) {
	w.Header().Set("Content-Type", route.Binary)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)}))
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
}

func (s *server) getArtifact(w http.ResponseWriter, r *http.Request, in route.Artifact) error {
	file, err := s.History.OpenArtifact(r.Context(), in.ID, in.File)
	if err != nil {
		return err
	}
	defer file.Close()
	Attach(w, in.File)
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func (s *server) readLog(w http.ResponseWriter, r *http.Request, in route.LogPart) error {
	log, err := s.History.OpenLog(r.Context(), in.ID, in.Offset, in.Follow)
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := io.Copy(flushing{w}, log); err != nil {
		panic(http.ErrAbortHandler) // so that half a log does not look whole
	}
	return nil
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}
