package engine

import (
	"context"
	"errors"
	"fmt"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

// snapshotNotes tells where a snapshot is not what its user may take it for.
func snapshotNotes(snapshot git.Snapshot) (notes []string) {
	if snapshot.Conflicts > 0 {
		notes = append(notes, fmt.Sprintf("a merge has left %s unresolved; the files were checked as they stand",
			phrase.Count(snapshot.Conflicts, "path")))
	}
	if snapshot.Foreign != "" {
		notes = append(notes, "left out, as another repository or worktree that is no submodule: "+snapshot.Foreign)
	}
	if filters := snapshot.View.Unfiltered; filters != "" {
		notes = append(notes, fmt.Sprintf("git has no program for the filter %s, so the checks got its files undecoded; "+
			"if they need the content, unlock the repository or set the filter up", filters))
	}
	return notes
}

// requireSnapshot fails if files of the run's tree have been deleted since.
func requireSnapshot(ctx context.Context, repo *git.Repo, run store.Run) error {
	snapshot := run.Snapshot()
	if !snapshot.Dirty() && snapshot.Files() == snapshot.Tree {
		return nil // all of it is the user's to keep
	}
	err := repo.Verify(ctx, snapshot)
	if errors.Is(err, git.ErrMissing) {
		return fault.New(fault.Conflict, "the snapshot of run %s is gone: older snapshots of uncommitted work are kept "+
			"only up to %d MB, and until retention takes them; `actiond check` checks the working tree as it is now",
			phrase.ShortID(run.ID), git.Budget>>20)
	}
	return err
}

// trimAfter brings the snapshots back within their budget once the run has ended or paused.
func (e *Engine) trimAfter(runID string) {
	if !e.Host.Library.Swollen() {
		return
	}
	live := e.live.get(runID)
	e.trimming.Go(func() {
		if live != nil {
			await(e.ctx, live)
		}
		ctx := context.WithoutCancel(e.ctx) // without a daemon, the engine closes right after the reply
		if err := e.Host.Library.Trim(ctx, func() ([]git.Use, error) { return snapshotsInUse(ctx, e.store) }); err != nil {
			e.log.Warn("cannot trim the snapshots", "error", err)
		}
	})
}

func snapshotsInUse(ctx context.Context, db *store.Store) (uses []git.Use, err error) {
	runs, err := db.Runs(ctx, store.RunFilter{Unfinished: true, WithTrials: true})
	for _, run := range runs {
		uses = append(uses, git.Use{Location: run.Location, Snapshot: run.Snapshot()})
	}
	return uses, err
}
