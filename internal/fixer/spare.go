package fixer

import (
	"context"

	"actiond/internal/git"
	"actiond/internal/workspace"
)

// prepareSpare checks the unchanged tree out while the checks or the agent run, so that
// the next workspace needs only the patch. Nothing runs in it until it is taken.
func (f *fix) prepareSpare(ctx context.Context) {
	if f.ready.Sandbox.Method != "bubblewrap" { // under no other is it out of the agent's reach altogether
		return
	}
	spare := make(chan *workspace.Workspace, 1)
	f.spare = spare
	go func() {
		defer close(spare) // after a failure the workspace is made afresh, which reports it
		repo, err := git.NewLibrary(f.Home.Repos()).Open(f.Repo, f.Env)
		if err != nil {
			return
		}
		defer repo.Close()
		if w, err := workspace.Untrusted(repo, f.path("spare"), f.lock); err == nil && w.Sync(ctx, f.Snapshot, f.plan.Keep) == nil {
			spare <- w
		}
	}()
}

func (f *fix) awaitSpare() (w *workspace.Workspace) {
	if f.spare != nil {
		w, f.spare = <-f.spare, nil
	}
	return w
}

// takeWorkspace returns a workspace in dir in which nothing has run.
func (f *fix) takeWorkspace(ctx context.Context, dir string) (*workspace.Workspace, error) {
	if w := f.awaitSpare(); w != nil {
		return w, w.MoveTo(ctx, dir)
	}
	return workspace.Untrusted(f.repo, dir, f.lock)
}
