package server

import (
	"encoding/json"
	"errors"
	"net/http"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/run/engine"
)

func (s *server) submit(w http.ResponseWriter, r *http.Request) error {
	request, err := decode[engine.Request](r)
	if err != nil {
		return err
	}
	run, err := s.Engine.Submit(r.Context(), request)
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
	run, err := s.Engine.Retry(r.Context(), r.PathValue("id"), caller.Env)
	if err == nil {
		s.answerStarted(w, r, run)
	}
	return err
}

func (s *server) answerStarted(w http.ResponseWriter, r *http.Request, run verdict.Run) {
	if flag(r, "follow") {
		s.stream(w, r, run.RunID, run, nil)
		return
	}
	s.Engine.Detach(run.RunID)
	writeJSON(w, run)
}

func (s *server) follow(w http.ResponseWriter, r *http.Request) error {
	caller, err := decode[api.Caller](r)
	if err != nil {
		return err
	}
	run, err := s.Engine.Run(r.Context(), r.PathValue("id"))
	if err == nil {
		s.stream(w, r, r.PathValue("id"), run, caller.Env)
	}
	return err
}

// stream sends a frame at once, one for each change if asked, and one with the
// verdict. At shutdown it just ends, which tells the client to reconnect.
func (s *server) stream(w http.ResponseWriter, r *http.Request, id string, run verdict.Run, env []string) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	frames := json.NewEncoder(w) // it fails only when the client has gone, which ends the context too
	if !run.Running {
		_ = frames.Encode(api.Frame{Run: &run})
		return
	}
	run, err := s.Engine.Follow(r.Context(), id, env, func(run verdict.Run) (more bool) {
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

func (s *server) run(r *http.Request) (verdict.Run, error) {
	return s.Engine.Run(r.Context(), r.PathValue("id"))
}

func (s *server) cancel(r *http.Request) (verdict.Run, error) {
	return s.Engine.Cancel(r.Context(), r.PathValue("id"), errors.New("cancelled on request"))
}

func (s *server) abandon(r *http.Request) (verdict.Run, error) {
	return s.Engine.Abandon(r.Context(), r.PathValue("id"))
}

func (s *server) diagnosis(r *http.Request) (finding.Diagnosis, error) {
	maxLines, linesErr := number(r, "max_lines")
	maxChars, charsErr := number(r, "max_chars")
	if err := errors.Join(linesErr, charsErr); err != nil {
		return finding.Diagnosis{}, err
	}
	return s.Engine.Diagnose(r.Context(), r.PathValue("id"), maxLines, maxChars)
}

func (s *server) runs(r *http.Request) ([]verdict.Run, error) {
	filter, err := listFilter(r)
	if err != nil {
		return nil, err
	}
	return s.History.Runs(r.Context(), filter)
}

func (s *server) expectPush(r *http.Request) (verdict.Run, error) {
	return s.Engine.ExpectPush(r.Context(), r.PathValue("id"))
}

func (s *server) receive(r *http.Request) ([]verdict.Run, error) {
	request, err := decode[api.PushRequest](r)
	if err != nil {
		return nil, err
	}
	return s.Engine.ReceivePush(r.Context(), request)
}
