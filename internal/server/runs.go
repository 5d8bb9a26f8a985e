package server

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"actiond/internal/api"
	"actiond/internal/engine"
	"actiond/internal/finding"
	"actiond/internal/verdict"
)

func (s *server) submit(w http.ResponseWriter, r *http.Request) error {
	request, err := decode[api.CheckRequest](r)
	if err != nil {
		return err
	}
	run, err := s.engine.Submit(r.Context(), request)
	if err == nil {
		s.answerStarted(w, r, run)
	}
	return err
}

func (s *server) retry(w http.ResponseWriter, r *http.Request) error {
	caller, err := decode[api.Caller](r)
	if err != nil {
		return err
	}
	run, err := s.engine.Retry(r.Context(), r.PathValue("id"), caller.Env)
	if err == nil {
		s.answerStarted(w, r, run)
	}
	return err
}

func (s *server) answerStarted(w http.ResponseWriter, r *http.Request, run api.Run) {
	if flag(r, "follow") {
		s.stream(w, r, run.RunID, run, nil)
		return
	}
	s.engine.Detach(run.RunID)
	writeJSON(w, run)
}

func (s *server) follow(w http.ResponseWriter, r *http.Request) error {
	caller, err := decode[api.Caller](r)
	if err != nil {
		return err
	}
	run, err := s.engine.Run(r.Context(), r.PathValue("id"))
	if err == nil {
		s.stream(w, r, r.PathValue("id"), run, caller.Env)
	}
	return err
}

// stream sends a frame at once, one for each change if asked, and one with the
// verdict. At shutdown it just ends, which tells the client to reconnect.
func (s *server) stream(w http.ResponseWriter, r *http.Request, id string, run api.Run, env []string) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	frames := json.NewEncoder(w) // it fails only when the client has gone, which ends the context too
	if !run.Running {
		_ = frames.Encode(api.Frame{Run: &run})
		return
	}
	run, err := s.engine.Follow(r.Context(), id, env, func(run api.Run) (more bool) {
		_ = frames.Encode(api.Frame{Run: &run})
		_ = http.NewResponseController(w).Flush()
		return flag(r, "progress")
	})
	switch {
	case err == nil:
		_ = frames.Encode(api.Frame{Run: &run})
	case !errors.Is(err, engine.ErrShutdown):
		_ = frames.Encode(api.Frame{Error: err.Error()})
	}
}

func (s *server) run(r *http.Request) (api.Run, error) {
	return s.engine.Run(r.Context(), r.PathValue("id"))
}

func (s *server) cancel(r *http.Request) (api.Run, error) {
	return s.engine.Cancel(r.Context(), r.PathValue("id"), errors.New("cancelled on request"))
}

func (s *server) abandon(r *http.Request) (api.Run, error) {
	return s.engine.Abandon(r.Context(), r.PathValue("id"))
}

func (s *server) diagnosis(r *http.Request) (finding.Diagnosis, error) {
	maxLines, linesErr := number(r, "max_lines")
	maxChars, charsErr := number(r, "max_chars")
	if err := errors.Join(linesErr, charsErr); err != nil {
		return finding.Diagnosis{}, err
	}
	return s.engine.Diagnose(r.Context(), r.PathValue("id"), maxLines, maxChars)
}

func (s *server) jobs(r *http.Request) ([]api.Job, error) {
	filter, err := listFilter(r)
	if err != nil {
		return nil, err
	}
	return s.engine.Jobs(r.Context(), filter)
}

func listFilter(r *http.Request) (api.ListFilter, error) {
	query := r.URL.Query()
	limit, err := number(r, "limit")
	return api.ListFilter{
		Repo: query.Get("repo"), Plugin: query.Get("plugin"), Status: verdict.Status(query.Get("status")), Before: query.Get("before"), Limit: limit,
	}, err
}

func (s *server) job(r *http.Request) (api.Job, error) {
	return s.engine.Job(r.Context(), r.PathValue("id"))
}

func (s *server) log(w http.ResponseWriter, r *http.Request) error {
	log, err := s.engine.OpenLog(r.Context(), r.PathValue("id"), flag(r, "follow"))
	if err != nil {
		return err
	}
	defer log.Close()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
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
