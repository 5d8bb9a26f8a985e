package engine

import (
	"context"
	"sync"

	"actiond/internal/api"
	"actiond/internal/git"
)

// guess plans a working tree as it last was, while git finds out how it is now.
// The plan is as fresh as any other, and is used only for that very snapshot.
type guess struct {
	snapshot git.Snapshot
	draft    *draft // nil if planning failed
	planning sync.WaitGroup
	cancel   context.CancelFunc
	remember func(git.Snapshot)
}

func (e *Engine) guess(ctx context.Context, s submission, request api.CheckRequest) *guess {
	ctx, cancel := context.WithCancel(ctx)
	g := &guess{cancel: cancel, remember: func(git.Snapshot) {}}
	if request.Rev != "" {
		return g
	}
	root := s.repo.Root
	g.remember = func(snapshot git.Snapshot) { e.lastSnapshots.Add(root, snapshot) }
	var known bool
	if g.snapshot, known = e.lastSnapshots.Get(root); known {
		s.repo = s.repo.Copy()
		g.planning.Go(func() {
			defer s.repo.Close()
			g.draft, _ = e.draft(ctx, s.of(g.snapshot)) // planning again reports the error
		})
	}
	return g
}

// draftOf returns nil unless the guess was right.
func (g *guess) draftOf(snapshot git.Snapshot) *draft {
	if g.remember(snapshot); snapshot != g.snapshot {
		g.cancel()
		return nil
	}
	g.planning.Wait()
	return g.draft
}

func (g *guess) drop() {
	g.cancel()
	g.planning.Wait()
}
