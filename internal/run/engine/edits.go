package engine

import (
	"context"
	"fmt"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/core/phrase"
	"actiond/internal/sys/environ"
)

// edits is what has happened to the working trees of a run since they were read.
type edits struct{ files, notes []string }

func (a *attempt) findEdits(ctx context.Context, caller environ.Env) (found edits) {
	// On a large tree, looking would add a third to a run that has hardly left the time for an edit.
	const perFile, longest = 10 * time.Microsecond, 250 * time.Millisecond
	if time.Since(a.run.CreatedAt) < min(longest, time.Duration(a.live.work.Plan.Files)*perFile) {
		return found
	}
	trees := a.live.checkouts()
	for _, tree := range trees {
		name := "the working tree"
		if len(trees) > 1 {
			name += " in " + tree.checkout.Root
		}
		files, err := a.changedSince(ctx, tree, caller)
		if err != nil {
			found.notes = append(found.notes, fmt.Sprintf("%s may have changed during the run: %v", name, err))
		} else if len(files) > 0 {
			found.files = append(found.files, files...)
			const note = "%s changed during the run (%s), and this verdict is on the earlier one; check again"
			found.notes = append(found.notes, fmt.Sprintf(note, name, phrase.List(files)))
		}
	}
	return found
}

func (a *attempt) changedSince(ctx context.Context, tree asker, caller environ.Env) ([]string, error) {
	repo, err := a.engine.Host.Library.Open(tree.checkout, caller)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	return repo.ChangedSince(ctx, tree.snapshot)
}

// Sighting is a working tree as someone last saw it.
type Sighting struct {
	Dir   string   `json:"dir"`
	State string   `json:"state,omitempty"` // from an earlier answer
	Env   []string `json:"env,omitempty"`
}

// AwaitEdit returns the state of a working tree, once that is another and has stayed so for a moment.
// It asks git again and again, which unlike the system's notices has no limits and obeys all ignore rules.
func (e *Engine) AwaitEdit(ctx context.Context, seen Sighting) (state string, err error) {
	const shortestPause, pausesPerLook = 150 * time.Millisecond, 10
	for last := ""; ; last = state {
		began := time.Now()
		_, snapshot, err := e.Host.Snapshot(ctx, seen.Dir, e.Host.Env(seen.Env))
		if err != nil && (seen.State == "" || fault.KindOf(err) != fault.Internal) {
			return "", err
		}
		e.trimAfter("")
		state = memo.Key(snapshot.Commit.ID, snapshot.Files()) // also for an unreadable tree, which a check will explain
		if seen.State == "" || state != seen.State && state == last {
			return state, nil
		}
		pause := shortestPause
		if state == seen.State {
			pause = max(pause, pausesPerLook*time.Since(began))
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-e.ctx.Done():
			return "", ErrShutdown
		case <-time.After(pause):
		}
	}
}
