package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/forge/lgh"
	"actiond/internal/logs/daemonlog"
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

// inbox takes events one at a time.
type inbox struct {
	mu       sync.Mutex
	expected map[string]time.Time // the runs that await their push, and until when
}

// ReceivePush is Receive for a repository's own hook.
func (e *Engine) ReceivePush(ctx context.Context, request api.PushRequest) ([]verdict.Run, error) {
	if !filepath.IsAbs(request.Dir) {
		return nil, fault.New(fault.Usage, "dir must be the absolute path of the repository, not %q", request.Dir)
	}
	name := git.Location{CommonDir: request.Dir}.Name()
	return e.Receive(ctx, Event{ID: uuid.NewString(), Repo: name, Dir: request.Dir, Changes: request.Changes, Env: request.Env})
}

// Receive gives each ref of an event a run, and stops the runs that the event
// has made pointless. An event that has runs already gets no more.
func (e *Engine) Receive(ctx context.Context, event Event) ([]verdict.Run, error) {
	e.inbox.mu.Lock()
	defer e.inbox.mu.Unlock()
	if runs, err := e.runsOf(ctx, event.ID); err != nil || len(runs) > 0 {
		return runs, err
	}
	e.log.Info("event received", daemonlog.Event.Attr(), "event_id", event.ID, "type", cmp.Or(event.Type, lgh.EventPush), "repo", event.Repo, "refs", len(event.Changes))
	runs, err := e.adoptExpected(ctx, event)
	if err == nil && len(runs) == 0 {
		runs, err = e.SubmitPushes(ctx, pushesOf(event))
	}
	if err == nil {
		err = e.supersede(ctx, event)
	}
	return runs, err
}

// runsOf returns the runs of an event, the newest first.
func (e *Engine) runsOf(ctx context.Context, eventID string) ([]verdict.Run, error) {
	runs, err := e.store.Runs(ctx, store.RunFilter{EventID: eventID})
	views := make([]verdict.Run, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		views[i], err = e.view(ctx, store.Target{RunID: runs[i].ID})
	}
	return views, err
}

func pushesOf(event Event) (pushes []Push) {
	base := Push{
		Dir: event.Dir, Project: event.Project, RepoName: event.Repo, EventID: event.ID, Event: event.Raw, Env: event.Env, Unknown: event.Unknown,
		On: check.OnPush, Trigger: lgh.EventPush,
	}
	of := func(change git.RefChange) Push {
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
	base.EchoOnly = true
	return []Push{base}
}

// supersede cancels the runs of earlier pushes to the event's branches.
func (e *Engine) supersede(ctx context.Context, event Event) error {
	unfinished, err := e.store.Runs(ctx, store.RunFilter{Unfinished: true})
	for _, run := range unfinished {
		pushed := slices.ContainsFunc(event.Changes, func(change git.RefChange) bool { return change.Ref == run.Ref && !change.IsTag() })
		// Events can arrive out of order, and repositories can share a name. So
		// the run's own repository is asked whether the branch has left its commit.
		if !pushed || run.RepoName != event.Repo || run.EventID == "" || run.EventID == event.ID || !e.movedOn(ctx, run, event) {
			continue
		}
		cause := fmt.Errorf("superseded by a newer push to %s", run.Ref)
		if live := e.liveRun(run.ID); live != nil {
			live.cancel("", cause) // without waiting for it to stop
		} else {
			_, _ = e.Cancel(ctx, run.ID, cause) // it waits for approval, or has just ended
		}
	}
	return err
}

func (e *Engine) movedOn(ctx context.Context, run store.Run, event Event) bool {
	repo, err := e.library.Open(run.Location, e.callerEnv(event.Env))
	if err != nil {
		return false
	}
	defer repo.Close()
	tip, err := repo.Resolve(ctx, run.Ref)
	return fault.KindOf(err) == fault.NotFound || err == nil && tip.Commit.ID != run.Commit.ID
}

// ExpectPush has the next push of the run's commit to the run's ref adopt the
// run. The cache could not do that: the daemon's environment is not the caller's.
func (e *Engine) ExpectPush(ctx context.Context, id string) (verdict.Run, error) {
	run, err := e.Run(ctx, id)
	if err != nil {
		return run, err
	}
	if run.Dirty || run.Ref == "" {
		return run, fault.New(fault.Conflict, "only a run of a commit on a branch can stand for a push")
	}
	e.inbox.mu.Lock()
	defer e.inbox.mu.Unlock()
	if e.inbox.expected == nil {
		e.inbox.expected = map[string]time.Time{}
	}
	e.inbox.expected[run.RunID] = time.Now().Add(pushPatience)
	return run, nil
}

func (e *Engine) adoptExpected(ctx context.Context, event Event) ([]verdict.Run, error) {
	for id, deadline := range e.inbox.expected {
		run, err := e.Run(ctx, id)
		cancelled := slices.ContainsFunc(run.Jobs, func(job verdict.Job) bool { return job.Outcome == verdict.Cancelled })
		if err != nil || cancelled || time.Now().After(deadline) {
			delete(e.inbox.expected, id)
			continue
		}
		if len(event.Changes) != 1 || event.Changes[0].Ref != run.Ref || event.Changes[0].New != run.Commit {
			continue
		}
		delete(e.inbox.expected, id)
		var adopted bool
		err = e.store.Write(ctx, func(tx store.Tx) (err error) {
			adopted, err = tx.AssignEvent(ctx, id, event.ID)
			return err
		})
		if err != nil {
			return nil, err
		}
		if adopted {
			e.Detach(id)
			e.changes.publish(id)
			return []verdict.Run{run}, nil
		}
	}
	return nil, nil
}
