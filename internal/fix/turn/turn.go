// Package turn follows a coding agent from a prompt to its stop. It checks ahead while the agent edits,
// and sends the agent back if it has broken something.
package turn

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

// recent is how long a daemon stays after an agent's last word, with its memory of trees and tools.
const recent = 15 * time.Minute

// Event is a moment in an agent's turn.
type Event struct {
	Session string   `json:"session"` // the client's name and its id for the conversation
	Dir     string   `json:"dir"`     // any folder of the working tree
	Env     []string `json:"env,omitempty"`
	Wait    float64  `json:"wait,omitempty"` // at a stop, the seconds within which to answer
}

// Reply is what the agent and its user are told. At a stop, a text for the agent sends it back.
type Reply struct {
	ToAgent string `json:"to_agent,omitempty"`
	ToUser  string `json:"to_user,omitempty"`
}

// Service is safe for concurrent use.
type Service struct {
	engine *engine.Engine
	store  *store.Store
	log    *slog.Logger

	mu       sync.Mutex      // also for the records
	ahead    context.Context // nil where nothing may go on after a reply
	working  sync.WaitGroup
	pending  map[string]*Event // by record, while a check is being started; the edit that has come since
	lastSeen time.Time
}

// New returns a service that only judges stops, until RunAhead is called.
func New(e *engine.Engine, db *store.Store, log *slog.Logger) *Service {
	return &Service{engine: e, store: db, log: log, pending: map[string]*Event{}}
}

// RunAhead has edits start checks, until ctx ends.
func (s *Service) RunAhead(ctx context.Context) {
	s.mu.Lock()
	s.ahead = ctx
	s.mu.Unlock()
	<-ctx.Done()
	s.mu.Lock()
	s.ahead = nil
	s.mu.Unlock()
	s.working.Wait()
}

// IsRecent reports whether an agent is likely to ask again soon.
func (s *Service) IsRecent() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.lastSeen) < recent
}

// Begin notes the tree that the agent starts from. Work that no stop has judged yet keeps its earlier start.
func (s *Service) Begin(ctx context.Context, event Event) (Reply, error) {
	location, snapshot, err := s.engine.Host.Snapshot(ctx, event.Dir, s.engine.Host.Env(event.Env))
	if err != nil {
		return Reply{}, err
	}
	s.pruneRecords()
	path := s.recordPath(event, location)
	_, err = s.update(path, func(r *record) {
		if !r.IsAtWork {
			*r = record{Base: &snapshot}
		}
	})
	s.checkAhead(ctx, path, event)
	return Reply{}, err
}

func (event Event) request() engine.Request {
	return engine.Request{Dir: event.Dir, Env: event.Env, Trigger: engine.TriggerAgent}
}

// baseOf returns where a turn has started. Without word of that, it is the last commit.
func baseOf(r record, now git.Snapshot) git.Snapshot {
	if r.Base != nil {
		return *r.Base
	}
	return git.Snapshot{Commit: now.Commit, Tree: now.Commit.Tree, Ref: now.Ref}
}

// failure is one that the agent has caused.
type failure struct {
	job verdict.Job
	finding.Signature
}

// key is the same while an agent tries one thing after another.
func (f failure) key() string { return f.job.Name + " " + cmp.Or(f.Test, f.ID) }

func failuresOf(compared verdict.Run) (failures []failure) {
	for _, job := range compared.Jobs {
		for _, signature := range job.NewFailures() {
			failures = append(failures, failure{job, signature})
		}
	}
	return failures
}
