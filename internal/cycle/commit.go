package cycle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"actiond/internal/git"
)

// commit records all changes, and returns the state that it and the hooks left.
func (r repository) commit(ctx context.Context, before state, message string) (state, error) {
	merging := r.has("MERGE_HEAD")
	if len(before.changes) == 0 && !merging {
		return before, nil
	}
	if err := r.inspect(ctx, before, message); err != nil {
		return before, err
	}
	scratch, err := os.MkdirTemp(r.GitDir, "actiond-")
	if err != nil {
		return before, err
	}
	defer os.RemoveAll(scratch)
	saved := filepath.Join(scratch, "index")
	if err := git.CopyIndex(r.indexFile(), saved); err != nil {
		return before, err
	}
	if err := r.withHooks(ctx, "", "add", "--all"); err != nil {
		return before, err
	}
	// Staging can undo a change, and cannot take one inside a submodule.
	if _, err = r.git.Run(ctx, "diff", "--cached", "--quiet", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"); git.ExitedWith(err, 1) || merging {
		err = r.withHooks(ctx, message, "commit", "--quiet", "--file=-")
	}
	ctx = context.WithoutCancel(ctx)
	after, stateErr := r.state(ctx)
	if stateErr != nil || after.head != before.head {
		return after, errors.Join(err, stateErr)
	}
	if restoreErr := r.restoreIndex(saved); restoreErr != nil {
		return after, errors.Join(err, fmt.Errorf("nothing was committed, but all changes stay staged: %w", restoreErr))
	}
	if err != nil {
		err = fmt.Errorf("%w\nNothing was committed or staged. Mend the cause and call again", err)
	}
	after, stateErr = r.state(ctx)
	return after, errors.Join(err, stateErr)
}

func (r repository) indexFile() string { return filepath.Join(r.GitDir, "index") }

// restoreIndex puts back what the user had staged, under git's own lock.
func (r repository) restoreIndex(saved string) error {
	lock, err := os.OpenFile(r.indexFile()+".lock", os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(lock.Name())
	defer lock.Close()
	if err = os.Rename(saved, r.indexFile()); errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(r.indexFile()) // there was none
	}
	return err
}
