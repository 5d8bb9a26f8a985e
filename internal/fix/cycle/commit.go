package cycle

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// The scripts get git as $1 and the user's index as $2.
const (
	// adoptScript makes the draft the user's index, under git's own lock.
	adoptScript = `trap '' INT; (set -C; true >"$2.lock") || exit
		mv -f "$GIT_INDEX_FILE" "$2"; moved=$?; rm -f "$2.lock"; exit $moved`
	// commitScript is one process, so that the index follows the commit even if we are killed meanwhile.
	commitScript = `"$1" commit --quiet --file=- || exit; ` + adoptScript
)

// commit records all changes, and returns the state that it and the hooks left.
// They are staged in a draft: until the commit exists, nothing writes to the user's index.
func (r repository) commit(ctx context.Context, before state, message string) (state, error) {
	if len(before.changes) == 0 && !r.has("MERGE_HEAD") {
		return before, nil
	}
	if err := r.inspect(ctx, before, message); err != nil {
		return before, err
	}
	draft, discard, err := r.draft()
	if err != nil {
		return before, err
	}
	defer discard()
	replaced, err := draft.stagedOnly(ctx, before)
	if err == nil {
		err = draft.commitAll(ctx, message)
	}

	ctx = context.WithoutCancel(ctx)
	if err != nil {
		err = draft.salvage(ctx, before, err)
	}
	after, stateErr := r.state(ctx)
	after.replacedIndex = replaced
	return after, errors.Join(err, stateErr)
}

// salvage adopts the draft if the script failed only after its commit, as when a post-commit hook is interrupted.
func (r repository) salvage(ctx context.Context, before state, cause error) error {
	head, _ := r.git.Line(ctx, "rev-parse", "--verify", "--quiet", "HEAD") // empty before the first commit
	if head == before.head || r.differsFromHead(ctx) {
		return fmt.Errorf("%w\nNothing was committed or staged. Mend the cause and call again", cause)
	}
	if err := r.script(ctx, adoptScript, ""); err != nil {
		return fmt.Errorf("made the commit, but the index is behind it; run `git reset`: %w", err)
	}
	return nil
}

func (r repository) script(ctx context.Context, script, input string) error {
	return r.asUser(ctx, "commit", input, script, r.program(), r.indexFile())
}

func (r repository) indexFile() string { return filepath.Join(r.GitDir, "index") }

// draft returns the repository with a copy of its index in place of the user's.
func (r repository) draft() (draft repository, discard func(), err error) {
	file := filepath.Join(r.GitDir, "actiond-index-"+rand.Text())
	discard = func() { os.Remove(file) }
	if err := git.CopyIndex(r.indexFile(), file); err != nil {
		discard()
		return r, nil, err
	}
	// Like git's own, the name is relative if it can be. A hook that works in another repository then leaves it alone.
	index := environ.Env{"GIT_INDEX_FILE": file}
	if r.GitDir == filepath.Join(r.Root, ".git") {
		index["GIT_INDEX_FILE"] = filepath.Join(".git", filepath.Base(file))
	}
	r.git, r.env = r.git.With(index), r.env.With(index)
	return r, discard, nil
}

// stagedOnly returns the index as a tree, if it holds a version of a file that the working tree does not.
func (r repository) stagedOnly(ctx context.Context, s state) (tree string, err error) {
	if !slices.ContainsFunc(s.changes, func(c git.Change) bool { return c.Staged && c.Edited }) {
		return "", nil
	}
	return r.git.Line(ctx, "write-tree", "--missing-ok")
}

func (r repository) commitAll(ctx context.Context, message string) error {
	if err := r.withHooks(ctx, "add", "--all"); err != nil {
		return err
	}
	// Staging can undo a change, and cannot take one inside a submodule.
	if !r.differsFromHead(ctx) && !r.has("MERGE_HEAD") {
		return nil
	}
	return r.script(ctx, commitScript, message)
}

// differsFromHead also holds when git cannot tell.
func (r repository) differsFromHead(ctx context.Context) bool {
	_, err := r.git.Run(ctx, "diff", "--cached", "--quiet", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
	return err != nil
}
