package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"actiond/internal/core/finding"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/run/engine"
)

func (s *server) startRun(w http.ResponseWriter, r *http.Request, in route.Submission) error {
	run, err := s.Engine.Submit(r.Context(), in.Request)
	if err != nil {
		return err
	}
	return s.answerStarted(w, r, run, in.Env, in.Streaming)
}

func (s *server) retryRun(w http.ResponseWriter, r *http.Request, in route.Following) error {
	run, err := s.Engine.Retry(r.Context(), in.ID, in.Env)
	if err != nil {
		return err
	}
	return s.answerStarted(w, r, run, in.Env, in.Streaming)
}

func (s *server) followRun(w http.ResponseWriter, r *http.Request, in route.Following) error {
	run, err := s.Engine.Run(r.Context(), in.ID)
	if err != nil {
		return err
	}
	return s.stream(w, r, run, in)
}

func (s *server) answerStarted(
	w http.ResponseWriter, r *http.Request, run verdict.Run, env []string, how route.Streaming,
) error {
	if !how.Follow {
		s.Engine.Detach(run.RunID)
		writeJSON(w, run)
		return nil
	}
	err := s.stream(w, r, run, route.Following{Caller: route.Caller{ID: run.RunID, Env: env}, Streaming: how})
	if err != nil {
		_, _ = s.Engine.Abandon(r.Context(), run.RunID) // the refusal is the better error
	}
	return err
}

// stream sends a frame at once, one for each change if asked, and one with the
// verdict. At shutdown it just ends, which tells the client to reconnect.
func (s *server) stream(w http.ResponseWriter, r *http.Request, run verdict.Run, in route.Following) (err error) {
	var base engine.Baseline
	if in.Base != "" {
		if base, err = s.Engine.BaseOf(r.Context(), in.ID, in.Base, in.Env); err != nil {
			return err
		}
	}
	w.Header().Set("Content-Type", route.Lines)
	if run.Running {
		run, err = s.Engine.Follow(r.Context(), in.ID, in.Env, func(run verdict.Run) (more bool) {
			writeJSON(flushing{w}, api.Frame{Run: &run})
			return in.Progress || run.Introduction != nil // which tells of its set-ups
		})
	}
	if err == nil && in.Base != "" {
		run, err = s.Engine.Compare(r.Context(), in.ID, base)
	}
	switch {
	case err == nil:
		writeJSON(w, api.Frame{Run: &run})
	case !errors.Is(err, engine.ErrShutdown):
		writeJSON(w, api.Frame{Error: err.Error()})
	}
	return nil
}

func (s *server) cancelRun(ctx context.Context, id string) (verdict.Run, error) {
	return s.Engine.Cancel(ctx, id, errors.New("cancelled on request"))
}

func (s *server) diagnoseRun(ctx context.Context, in route.Excerpts) (finding.Diagnosis, error) {
	return s.Explainer.Diagnose(ctx, in.ID, in.MaxLines, in.MaxChars)
}

func (s *server) receivePush(ctx context.Context, push api.PushRequest) ([]verdict.Run, error) {
	return s.Inbox.ReceivePush(ctx, push.Dir, push.Changes, push.Env)
}

func (s *server) listTests(w http.ResponseWriter, r *http.Request, in route.Tests) error {
	tests, err := s.History.Tests(r.Context(), in.ID)
	if err != nil {
		return err
	}
	lines := json.NewEncoder(w)
	for test := range tests {
		if (!in.Failed || test.Outcome == testrun.Failed) && lines.Encode(test) != nil {
			break // the client has gone
		}
	}
	return nil
}
