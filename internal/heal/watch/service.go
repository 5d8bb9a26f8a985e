// Package watch keeps the daemon's watches on GitHub Actions. A watch is a row
// and a timer in the queue, so it outlives the daemon. Its token does not.
package watch

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/fault"
	"actiond/internal/forge/actions"
	"actiond/internal/forge/github"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/store/queue"
)

// Task is the kind of queue task that [Service.Poll] handles.
const Task queue.Kind = "watch"

const (
	maxLive   = 100
	keptEnded = 200
	// page is the most detections in one answer; each has a diagnosis.
	page = 10
)

// Service starts, polls and ends watches. It is safe for concurrent use.
type Service struct {
	ctx       context.Context // ends at shutdown
	store     *store.Store
	engine    *engine.Engine
	tasks     *queue.Queue
	startedAt time.Time

	mu   sync.Mutex // also orders the writes to a watch
	live map[string]*session
}

// New returns a service that answers until ctx ends. Call Resume next.
func New(ctx context.Context, db *store.Store, e *engine.Engine) *Service {
	return &Service{ctx: ctx, store: db, engine: e, startedAt: time.Now(), live: map[string]*session{}}
}

// Resume adopts the watches that the last daemon left. Start the queue afterwards.
func (s *Service) Resume(ctx context.Context, tasks *queue.Queue) error {
	s.tasks = tasks
	rows, err := s.store.Watches(ctx)
	for _, row := range rows {
		if row.EndedAt.IsZero() {
			s.live[row.ID] = newSession(nil)
		}
	}
	return err
}

// Live counts the watches that have not ended.
func (s *Service) Live() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.live)
}

// Start takes the baseline before it returns, so that what fails afterwards is
// seen, and wrong credentials or names are this call's error.
func (s *Service) Start(ctx context.Context, request Request) (View, error) {
	if request.Repo == "" && !filepath.IsAbs(request.Dir) {
		return View{}, fault.New(fault.Usage, "give repo as OWNER/NAME, or dir as the absolute path of a clone")
	}
	if s.Live() >= maxLive {
		return View{}, fault.New(fault.Conflict, "%d watches are live, which is the limit; cancel one of `actiond watch list`", maxLive)
	}
	caller, err := s.caller(request.Env)
	if err != nil {
		return View{}, err
	}
	repo, _, err := github.Locate(ctx, request.Repo, request.Dir, caller.Env)
	if err != nil {
		return View{}, err
	}
	options := actions.WatchOptions{
		Branch: request.Branch, Workflow: request.Workflow, Continuous: request.Once != nil && !*request.Once,
		IntervalSeconds: request.IntervalSeconds, TimeoutMinutes: request.TimeoutMinutes,
	}
	w := record{id: uuid.NewString(), createdAt: time.Now(), Site: siteOf(caller.Env), Polls: 1}
	if w.Watch, err = actions.NewWatch(repo, options.WithDefaults(caller.Settings), w.createdAt); err != nil {
		return View{}, err
	}
	client, err := caller.Client(repo)
	if err != nil {
		return View{}, err
	}
	if w.Watch, _ = w.Step(ctx, client, w.createdAt); w.State == actions.WatchFailed {
		err = fault.New(fault.Usage, "%s", w.Status)
	}
	if err = cmp.Or(context.Cause(ctx), err); err == nil {
		err = s.add(ctx, w, client)
	}
	if err != nil {
		client.Close()
		return View{}, err
	}
	return w.view(nil), nil
}

func (s *Service) caller(env []string) (actions.Caller, error) {
	settings, err := s.engine.Host.Settings()
	return actions.Caller{Env: s.engine.Host.Env(env).List(), Settings: settings}, err
}

func (s *Service) add(ctx context.Context, w record, client *github.Client) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.store.Write(ctx, func(tx store.Tx) error { return s.save(ctx, tx, w, nil) })
	if err == nil {
		s.live[w.id] = newSession(client)
	}
	return err
}

// List returns the live watches and the latest ended ones, the newest first.
func (s *Service) List(ctx context.Context) ([]View, error) {
	rows, err := s.store.Watches(ctx)
	watches := make([]View, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		var w record
		w, err = recordOf(rows[i])
		watches[i] = w.view(nil)
	}
	return watches, err
}

// Read returns a watch with its latest detections.
func (s *Service) Read(ctx context.Context, id string) (View, error) {
	return s.ReadUpTo(ctx, id, 0, page)
}

// ReadUpTo returns a watch with at most limit detections, which end at the number last. 0 means the latest.
func (s *Service) ReadUpTo(ctx context.Context, id string, last, limit int) (View, error) {
	w, err := s.load(ctx, id)
	if err != nil {
		return View{}, err
	}
	if last <= 0 || last > w.Detected {
		last = w.Detected
	}
	return s.viewAfter(ctx, w, last-limit, limit)
}

// Wait returns the first detections after wait.After, as soon as there is one,
// the watch has ended or the time is up.
func (s *Service) Wait(ctx context.Context, id string, wait Wait) (View, error) {
	if wait.After < 0 || wait.TimeoutSeconds < 0 {
		return View{}, fault.New(fault.Usage, "after and timeoutSeconds cannot be negative")
	}
	w, err := s.load(ctx, id)
	if err != nil {
		return View{}, err
	}
	var timeUp <-chan time.Time
	if wait.TimeoutSeconds > 0 {
		timeUp = time.After(time.Duration(min(wait.TimeoutSeconds, w.Options.TimeoutMinutes*60)) * time.Second)
	}
	for waiting := true; ; {
		changed := s.attend(w, wait.Env)
		if w, err = s.load(ctx, w.id); err != nil {
			return View{}, err
		}
		if !waiting || w.State != actions.Watching || w.Detected > wait.After {
			return s.viewAfter(ctx, w, wait.After, page)
		}
		select {
		case <-changed:
		case <-timeUp:
			waiting = false
		case <-s.ctx.Done():
			return View{}, engine.ErrShutdown
		case <-ctx.Done():
			return View{}, context.Cause(ctx)
		}
	}
}

// Cancel ends a watch. One that has ended stays as it is.
func (s *Service) Cancel(ctx context.Context, id string) (View, error) {
	if err := s.kill(ctx, id, "cancelled"); err != nil {
		return View{}, err
	}
	return s.Read(ctx, id)
}

// CancelAll ends every watch, for the given reason.
func (s *Service) CancelAll(ctx context.Context, reason string) error {
	rows, err := s.store.Watches(ctx)
	for _, row := range rows {
		if row.EndedAt.IsZero() {
			err = errors.Join(err, s.kill(ctx, row.ID, reason))
		}
	}
	return err
}

func (s *Service) kill(ctx context.Context, id, reason string) error {
	return s.change(ctx, id, func(w *record) []actions.Detection {
		w.State, w.Status = actions.WatchKilled, reason
		return nil
	})
}
