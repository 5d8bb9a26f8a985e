package watch

import (
	"context"
	"maps"
	"strings"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/forge/actions"
	"actiond/internal/forge/github"
	"actiond/internal/sys/environ"
)

// callerGrace is how long after a restart a watch waits for its caller to bring the credentials back.
const callerGrace = 3 * time.Second

// session is the part of a live watch that is in memory only. Service.mu guards it.
type session struct {
	client   *github.Client // nil after a restart, until some credentials have worked
	returned []string       // the environment of a caller who has come back since
	changed  chan struct{}  // closed and replaced when the watch changes
}

func newSession(client *github.Client) *session {
	return &session{client: client, changed: make(chan struct{})}
}

func (s *session) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *session) close() {
	if s.client != nil {
		s.client.Close()
	}
}

func siteOf(env []string) environ.Env { return environ.Parse(env).Select("GH_HOST", "GH_API_BASE") }

// attend notes a caller, and returns the signal of the watch's next change: nil if it has ended.
func (s *Service) attend(w record, env []string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	session := s.live[w.id]
	if session == nil {
		return nil
	}
	if session.client == nil && len(env) > 0 {
		session.returned = env
	}
	return session.changed
}

func (s *Service) sessionOf(id string) (copied session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if live := s.live[id]; live != nil {
		copied = *live
	}
	return copied
}

// Poll is the queue's handler of a watch's timer.
func (s *Service) Poll(ctx context.Context, timerID string) error {
	id, _, _ := strings.Cut(timerID, "/")
	w, err := s.load(ctx, id)
	if fault.KindOf(err) == fault.NotFound || err == nil && (w.State != actions.Watching || w.timerID() != timerID) {
		return nil
	} else if err != nil {
		return err
	}
	var next actions.Watch
	var found []actions.Detection
	client := s.sessionOf(id).client
	if client != nil {
		next, found = w.Step(ctx, client, time.Now())
	} else {
		next, found, client = s.stepAfterRestart(ctx, w)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, detection := range found {
		if detection.Diagnosis != nil {
			actions.Remember(ctx, detection.Diagnosis, s.engine.Explainer.Record)
		}
	}
	return s.change(ctx, id, func(stored *record) []actions.Detection {
		stored.Watch, stored.Polls = next, w.Polls+1
		if session := s.live[id]; client != nil {
			session.client, session.returned = client, nil
		}
		return found
	})
}

// stepAfterRestart polls with the first credentials that work: a returning
// caller's, then the daemon's own. It returns the client that has them.
func (s *Service) stepAfterRestart(ctx context.Context, w record) (next actions.Watch, found []actions.Detection, _ *github.Client) {
	if github.Pause(ctx, time.Until(s.startedAt.Add(callerGrace))) != nil {
		return w.Watch, nil, nil
	}
	candidates := [][]string{nil} // stands for the daemon's
	if returned := s.sessionOf(w.id).returned; returned != nil {
		candidates = [][]string{returned, nil}
	}
	for _, env := range candidates {
		caller, _ := s.caller(env) // a broken config.json is reported by every command, and ends no watch
		caller.Env = w.atItsSite(caller.Env)
		client, err := caller.Client(w.Repo)
		if err != nil {
			next = w.Watch
			next.State, next.Status = actions.WatchFailed, err.Error()
			continue
		}
		next, found = w.Step(ctx, client, time.Now())
		if next.State != actions.WatchFailed && next.Failures == 0 {
			return next, found, client
		}
		if client.Close(); next.State != actions.WatchFailed {
			return next, nil, nil // an outage says nothing about the credentials
		}
	}
	next.Status = "actiond restarted and stores no token, so start the watch again. With the credentials at hand: " + next.Status
	return next, nil, nil
}

// atItsSite points env at the watch's GitHub. Credentials meant for another
// are dropped, which leaves the login that gh stores for this very host.
func (w record) atItsSite(env []string) []string {
	if maps.Equal(siteOf(env), w.Site) {
		return env
	}
	return environ.Parse(env).Select("PATH", "HOME", "GH_CONFIG_DIR", "XDG_*", "DBUS_*", "*_PROXY", "*_proxy").With(w.Site).List()
}
