// Package inbox turns the events of repositories, such as a push, into runs.
package inbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/forge/lgh"
	"actiond/internal/logs/daemonlog"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

const (
	// maxEventRefs keeps a mirror's first push from queueing a run for every ref it ever had.
	maxEventRefs = 100
	// pushPatience is how long a run waits for the push that was announced for it.
	pushPatience = 10 * time.Minute
)

// Event is a push that has arrived in a repository, or word of a new repository.
type Event struct {
	ID      string
	Type    string // the trigger, if it has no changes; empty means a push
	Repo    string // its name, without ".git"
	Dir     string
	Project string // the working copy whose settings apply, if not Dir's own
	Unknown error  // why the door found no Dir
	Changes []git.RefChange
	Raw     json.RawMessage // for plugins; empty has one made up
	Env     []string        // the caller's, if there is one
}

// Inbox takes events one at a time.
type Inbox struct {
	engine *engine.Engine
	store  *store.Store
	log    *slog.Logger

	mu       sync.Mutex
	expected map[string]time.Time // the runs that await their push, and until when
}

// New returns an inbox whose runs the engine carries out.
func New(e *engine.Engine, db *store.Store, log *slog.Logger) *Inbox {
	return &Inbox{engine: e, store: db, log: log, expected: map[string]time.Time{}}
}

// ReceivePush is Receive for the hook of the repository in dir.
func (in *Inbox) ReceivePush(ctx context.Context, dir string, changes []git.RefChange, env []string) ([]verdict.Run, error) {
	if !filepath.IsAbs(dir) {
		return nil, fault.New(fault.Usage, "dir must be the absolute path of the repository, not %q", dir)
	}
	name := git.Location{CommonDir: dir}.Name()
	return in.Receive(ctx, Event{ID: uuid.NewString(), Repo: name, Dir: dir, Changes: changes, Env: env})
}

// Receive gives each ref of an event a run, and stops the runs that the event
// has made pointless. An event that has runs already gets no more.
func (in *Inbox) Receive(ctx context.Context, event Event) ([]verdict.Run, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if runs, err := in.runsOf(ctx, event.ID); err != nil || len(runs) > 0 {
		return runs, err
	}
	in.log.Info("event received", daemonlog.Event.Attr(), "event_id", event.ID, "type", cmp.Or(event.Type, lgh.EventPush), "repo", event.Repo, "refs", len(event.Changes))
	runs, err := in.adoptExpected(ctx, event)
	if err == nil && len(runs) == 0 {
		runs, err = in.engine.SubmitPushes(ctx, pushesOf(event))
	}
	if err == nil {
		err = in.supersede(ctx, event)
	}
	return runs, err
}

// runsOf returns the runs of an event, the newest first.
func (in *Inbox) runsOf(ctx context.Context, eventID string) ([]verdict.Run, error) {
	runs, err := in.store.Runs(ctx, store.RunFilter{EventID: eventID})
	views := make([]verdict.Run, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		views[i], err = in.engine.Run(ctx, runs[i].ID)
	}
	return views, err
}

func pushesOf(event Event) (pushes []engine.Push) {
	base := engine.Push{
		Dir: event.Dir, Project: event.Project, RepoName: event.Repo, EventID: event.ID, Event: event.Raw, Env: event.Env, Unknown: event.Unknown,
		On: check.OnPush, Trigger: lgh.EventPush,
	}
	of := func(change git.RefChange) engine.Push {
		push := base
		if push.Ref = change.Ref; change.HasCode() {
			push.Commit = change.New
		}
		if change.IsTag() {
			push.On, push.Trigger = check.OnTag, lgh.EventTag
		}
		return push
	}
	withCode := slices.DeleteFunc(slices.Clone(event.Changes), func(change git.RefChange) bool { return !change.HasCode() })
	// Branches come first, so that old tags cannot crowd them out.
	withCode = slices.Concat(
		slices.DeleteFunc(slices.Clone(withCode), git.RefChange.IsTag),
		slices.DeleteFunc(withCode, func(change git.RefChange) bool { return !change.IsTag() }))
	for _, change := range withCode[:min(len(withCode), maxEventRefs)] {
		pushes = append(pushes, of(change))
	}
	switch left := len(withCode) - len(pushes); {
	case left > 0:
		base.Unknown = fmt.Errorf("only %d refs of a push are checked, and this one had %d more; `actiond check --rev REF` checks one", maxEventRefs, left)
		return append(pushes, base)
	case len(pushes) > 0:
		return pushes
	case len(event.Changes) > 0:
		base = of(event.Changes[0])
	case event.Type != "":
		base.Trigger = event.Type
	}
	base.NoCode = true
	return []engine.Push{base}
}

// supersede cancels the runs of earlier pushes to the event's branches.
func (in *Inbox) supersede(ctx context.Context, event Event) error {
	unfinished, err := in.store.Runs(ctx, store.RunFilter{Unfinished: true})
	for _, run := range unfinished {
		pushed := slices.ContainsFunc(event.Changes, func(change git.RefChange) bool { return change.Ref == run.Ref && !change.IsTag() })
		// Events can arrive out of order, and repositories can share a name. So
		// the run's own repository is asked whether the branch has left its commit.
		if !pushed || run.RepoName != event.Repo || run.EventID == "" || run.EventID == event.ID || !in.movedOn(ctx, run, event) {
			continue
		}
		cause := fmt.Errorf("superseded by a newer push to %s", run.Ref)
		_, _ = in.engine.Stop(ctx, run.ID, cause) // it may just have ended
	}
	return err
}

func (in *Inbox) movedOn(ctx context.Context, run store.Run, event Event) bool {
	repo, err := in.engine.Host.Library.Open(run.Location, in.engine.Host.Env(event.Env))
	if err != nil {
		return false
	}
	defer repo.Close()
	tip, err := repo.Resolve(ctx, run.Ref)
	return fault.KindOf(err) == fault.NotFound || err == nil && tip.Commit.ID != run.Commit.ID
}

// ExpectPush has the next push of the run's commit to the run's ref adopt the
// run. The cache could not do that: the daemon's environment is not the caller's.
func (in *Inbox) ExpectPush(ctx context.Context, id string) (verdict.Run, error) {
	run, err := in.engine.Run(ctx, id)
	if err != nil {
		return run, err
	}
	if run.Dirty || run.Ref == "" || run.Trial != "" {
		return run, fault.New(fault.Conflict, "only a run of a commit on a branch can stand for a push")
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.engine.Detach(run.RunID)
	in.expected[run.RunID] = time.Now().Add(pushPatience)
	return run, nil
}

func (in *Inbox) adoptExpected(ctx context.Context, event Event) ([]verdict.Run, error) {
	for id, deadline := range in.expected {
		run, err := in.engine.Run(ctx, id)
		cancelled := slices.ContainsFunc(run.Jobs, func(job verdict.Job) bool { return job.Outcome == verdict.Cancelled })
		if err != nil || cancelled || time.Now().After(deadline) {
			delete(in.expected, id)
			continue
		}
		if len(event.Changes) != 1 || event.Changes[0].Ref != run.Ref || event.Changes[0].New != run.Commit {
			continue
		}
		delete(in.expected, id)
		var adopted bool
		err = in.store.Write(ctx, func(tx store.Tx) (err error) {
			adopted, err = tx.AssignEvent(ctx, id, event.ID)
			return err
		})
		if err != nil {
			return nil, err
		}
		if adopted {
			in.engine.Feed.Publish(id)
			return []verdict.Run{run}, nil
		}
	}
	return nil, nil
}
