package server

import (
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
	"actiond/internal/history"
)

func (s *server) jobs(r *http.Request) ([]api.Job, error) {
	filter, err := listFilter(r)
	if err != nil {
		return nil, err
	}
	return s.History.Jobs(r.Context(), filter)
}

func (s *server) jobCount(r *http.Request) (int, error) { return s.History.JobCount(r.Context()) }

func listFilter(r *http.Request) (history.Filter, error) {
	query := r.URL.Query()
	limit, err := number(r, "limit")
	return history.Filter{
		Repo: query.Get("repo"), Ref: query.Get("ref"), Event: query.Get("event"), Tree: query.Get("tree"), Name: query.Get("plugin"),
		Status: verdict.Status(query.Get("status")), Before: query.Get("before"), Limit: limit,
	}, err
}

func (s *server) job(r *http.Request) (api.Job, error) {
	return s.History.Job(r.Context(), r.PathValue("id"))
}

func (s *server) eventJobs(w http.ResponseWriter, r *http.Request) error {
	jobs, err := s.History.EventJobs(r.Context(), r.PathValue("event_id"))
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

func (s *server) analyze(r *http.Request) (api.JobAnalysis, error) {
	return s.History.Analyze(r.Context(), r.PathValue("id"))
}

func (s *server) cancelJob(r *http.Request) (api.JobReply, error) {
	job, err := s.job(r)
	if err != nil {
		return api.JobReply{}, err
	}
	if _, err = s.cancel(r); fault.KindOf(err) == fault.Conflict {
		return api.JobReply{Status: "error", Message: err.Error()}, nil // with 200, as ActionD answers
	}
	return api.JobReply{Status: "success", Message: job.PluginName + " has stopped", JobID: job.ID}, err
}

func (s *server) retryJob(r *http.Request) (api.JobReply, error) {
	job, err := s.job(r)
	if err != nil {
		return api.JobReply{}, err
	}
	caller, err := decode[api.Caller](r)
	if err != nil {
		return api.JobReply{}, err
	}
	run, err := s.Engine.Retry(r.Context(), job.ID, caller.Env)
	if err != nil {
		return api.JobReply{}, err
	}
	s.Engine.Detach(run.RunID)
	// A tree that can no longer be read has one job, which says so.
	again := run.Jobs[max(0, slices.IndexFunc(run.Jobs, func(again verdict.Job) bool { return again.Name == job.PluginName }))]
	return api.JobReply{Status: "success", Message: job.PluginName + " runs again", JobID: again.ID, RetriedFrom: job.ID}, nil
}

func (s *server) cleanup(r *http.Request) (api.Cleanup, error) {
	days, err := number(r, "days")
	if err != nil {
		return api.Cleanup{}, err
	}
	if r.URL.Query().Get("days") == "" {
		days = api.DefaultCleanupDays
	}
	return s.Sweeper.Cleanup(r.Context(), days, flag(r, "all"))
}

func (s *server) clear(r *http.Request) (api.Cleared, error) { return s.Sweeper.Clear(r.Context()) }

// Attach marks a reply as a download. A check wrote it, so no browser may take it for a page of ours.
func Attach(w http.ResponseWriter, name string) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)}))
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
}

func (s *server) artifact(w http.ResponseWriter, r *http.Request) error {
	file, err := s.History.OpenArtifact(r.Context(), r.PathValue("id"), r.PathValue("file"))
	if err != nil {
		return err
	}
	defer file.Close()
	Attach(w, r.PathValue("file"))
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func (s *server) log(w http.ResponseWriter, r *http.Request) error {
	offset, err := number(r, "offset")
	if err != nil {
		return err
	}
	log, err := s.History.OpenLog(r.Context(), r.PathValue("id"), int64(offset), flag(r, "follow"))
	if err != nil {
		return err
	}
	defer log.Close()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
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
