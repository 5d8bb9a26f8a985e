package engine

import (
	"context"
	"encoding/json"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/run/host"
	"actiond/internal/sys/git"
)

// Push is one ref that has arrived in a repository. Without a caller, its
// checks get the daemon's environment.
type Push struct {
	Dir      string // the repository, bare or not
	Project  string // the folder whose settings apply; empty means the repository's
	RepoName string // what to call it; empty means after its folder
	Commit   string // an annotated tag stands for its commit
	Ref      string
	On       string // check.OnPush or check.OnTag
	EventID  string
	Event    json.RawMessage // handed to plugins as it is; empty has one made up
	Trigger  string
	Env      []string // the caller's, if there is one
	NoCode   bool     // the ref was deleted, or holds no code
	Unknown  error    // why the door found no Dir
}

// SubmitPushes starts a run for each push, and makes them all visible at once.
func (e *Engine) SubmitPushes(ctx context.Context, pushes []Push) ([]verdict.Run, error) {
	drafts := make([]*draft, len(pushes))
	for i, push := range pushes {
		drafts[i] = e.newDraft(push.Trigger, push.Env).ofPush(ctx, e.Host, push)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // the drafts would blame the repository
	}
	runs, err := e.admit(ctx, drafts)
	for _, run := range runs {
		e.Detach(run.RunID)
	}
	return runs, err
}

func (d draft) ofPush(ctx context.Context, h *host.Host, push Push) *draft {
	d.event, d.filter = push.Event, check.Filter{Event: push.On, Ref: push.Ref}
	d.run.EventID, d.run.RepoName, d.run.Project = push.EventID, push.RepoName, push.Project
	d.snapshot = git.Snapshot{Commit: git.Commit{ID: push.Commit}, Ref: push.Ref}
	if push.NoCode {
		d.describe(d.snapshot)
		return &d
	}
	if push.Unknown != nil {
		return d.refused(push.Unknown)
	}
	var err error
	if d.repo, err = h.Library.Find(ctx, push.Dir, d.env); err != nil {
		return d.refused(err)
	}
	defer d.repo.Close()
	snapshot, err := resolve(ctx, d.repo, push.Commit, push.Ref)
	if err != nil {
		return d.refused(err)
	}
	d.snapshot = snapshot
	planned, err := d.planned(ctx, h)
	if err != nil {
		return d.refused(err)
	}
	return planned
}
