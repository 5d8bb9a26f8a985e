package fixer

import (
	"context"
	"os"
	"path/filepath"

	"actiond/internal/core/check"
	"actiond/internal/run/executor"
	"actiond/internal/run/runner"
	"actiond/internal/run/workspace"
	"actiond/internal/sys/git"
)

// A role has a checkout of its own, which is kept from fix to fix: writing a
// large tree takes many times longer than checking that it is unchanged.
type role string

const (
	baselineRole role = "baseline"
	agentRole    role = "agent"
	proofRole    role = "proof"
)

// bench is a workspace with the confinement of its commands. The zero one stands for the pool of ordinary checks.
type bench struct {
	role role
	dir  string
	executor.Bench
	confineAgent runner.Confine
	private      string
}

func (f *fix) shelf(r role) string { return filepath.Join(f.dir, "shelf", string(r)) }

// reclaim has a repository of its own, so that it can run beside the checks.
func (f *fix) reclaim(ctx context.Context, r role, snapshot git.Snapshot, retained check.Retained) (*workspace.Workspace, error) {
	repo, err := f.host.Library.Open(f.Repo, f.Env)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	return workspace.Reclaim(ctx, repo, f.shelf(r), f.lock, snapshot, retained)
}

// prepare gets a role's workspace ready while the checks or the agent run.
func (f *fix) prepare(ctx context.Context, r role) {
	if f.ready.Sandbox.Method != "bubblewrap" || f.prepared[r] != nil { // under no other is it out of the agent's reach altogether
		return
	}
	ready := make(chan *workspace.Workspace, 1)
	f.prepared[r] = ready
	snapshot, retained := f.Snapshot, f.plan.Retained // which mending moves on
	f.background.Go(func() {
		defer close(ready) // after a failure newBench tries again, and reports it
		if w, err := f.reclaim(ctx, r, snapshot, retained); err == nil {
			ready <- w
		}
	})
}

// newBench puts a workspace that holds only the unchanged tree in the free folder dir. Its commands use the caches in cacheDir.
func (f *fix) newBench(ctx context.Context, r role, dir, cacheDir, base string) (b bench, err error) {
	b = bench{role: r, dir: dir, private: filepath.Join(dir, "private")}
	if ready := f.prepared[r]; ready != nil {
		b.Workspace, f.prepared[r] = <-ready, nil
	}
	if b.Workspace == nil {
		if b.Workspace, err = f.reclaim(ctx, r, f.Snapshot, f.plan.Retained); err != nil {
			return b, err
		}
	}
	if err := b.Workspace.MoveTo(filepath.Join(dir, "w")); err != nil {
		return b, err
	}
	err = f.confine(ctx, &b, cacheDir, base)
	return b, err
}

// shelve keeps a bench's checkout for the next of its role, and frees its folder.
func (f *fix) shelve(b bench) error {
	_ = os.Rename(filepath.Join(b.dir, "w"), f.shelf(b.role)) // without it the next one is checked out afresh
	return f.discard(b.dir)
}
