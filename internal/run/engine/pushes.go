package engine

import (
	"context"
	"encoding/json"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/store"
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
	EchoOnly bool     // the ref was deleted, or holds no code
	Unknown  error    // why the door found no Dir
}

// SubmitPushes starts a run for each push, and makes them all visible at once.
// Each has a job: echo, or an error that says why nothing could be checked.
func (e *Engine) SubmitPushes(ctx context.Context, pushes []Push) ([]verdict.Run, error) {
	drafts := make([]*draft, len(pushes))
	for i, push := range pushes {
		drafts[i] = e.draftPush(ctx, push)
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

func (e *Engine) draftPush(ctx context.Context, push Push) *draft {
	s := submission{env: e.callerEnv(push.Env), unattended: len(push.Env) == 0, event: push.Event, filter: check.Filter{Event: push.On, Ref: push.Ref, Echo: true}}
	s.run.CreatedAt, s.run.Trigger, s.run.EventID, s.run.RepoName = time.Now(), push.Trigger, push.EventID, push.RepoName
	s.run.Project = push.Project
	s.snapshot = git.Snapshot{Commit: git.Commit{ID: push.Commit}, Ref: push.Ref}
	if push.EchoOnly {
		run := e.newRun(s)
		job := newJob(run, 0, check.EchoName, check.Record)
		job.End(echo(run), run.CreatedAt)
		s.run = run
		return &draft{submission: s, jobs: []store.Job{job}}
	}
	if push.Unknown != nil {
		return e.refusal(s, push.Unknown)
	}
	var err error
	if s.repo, err = e.library.Find(ctx, push.Dir, s.env); err != nil {
		return e.refusal(s, err)
	}
	defer s.repo.Close()
	snapshot, err := takeSnapshot(ctx, s.repo, Request{Rev: push.Commit, Ref: push.Ref}, nil)
	if err != nil {
		return e.refusal(s, err)
	}
	s.snapshot = snapshot
	d, err := e.draft(ctx, s)
	if err != nil {
		return e.refusal(s, err)
	}
	return d
}
