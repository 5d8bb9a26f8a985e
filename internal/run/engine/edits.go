package engine

import (
	"context"
	"fmt"
	"time"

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
