package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"actiond/internal/disk"
	"actiond/internal/git"
)

// Workspace is one checkout, held by one run.
type Workspace struct {
	Root string
	// Lock keeps other runs out. A check's supervisor holds a copy, so that
	// after a crash the workspace stays taken until the check's processes are gone.
	Lock *os.File

	dir       string
	repo      *git.Repo
	state     state
	checkouts []*checkout // the tree, then its submodules
	untrusted bool        // see Untrusted
}

// state is what one run leaves for the next.
type state struct {
	Clean   bool                  `json:"clean"` // holds nothing but the tree and the kept paths
	Keep    []string              `json:"keep"`
	Formats map[string]string     `json:"formats"` // by checkout; see checkout.format
	Trees   map[string]string     `json:"trees"`   // by checkout; what its index holds
	Setups  map[string]setupStamp `json:"setups"`
}

func open(repo *git.Repo, dir string, lock *os.File) *Workspace {
	// The folder has the repository's name because some tools name the project after it.
	w := &Workspace{Root: filepath.Join(dir, "tree", repo.Name()), Lock: lock, dir: dir, repo: repo}
	if content, err := os.ReadFile(w.stateFile()); err != nil || json.Unmarshal(content, &w.state) != nil {
		w.state = state{}
	}
	return w
}

func (w *Workspace) stateFile() string { return filepath.Join(w.dir, "state.json") }

// save need not be atomic: an unreadable state only costs a rebuild.
func (w *Workspace) save() error {
	content, err := json.Marshal(w.state)
	if err != nil {
		return err
	}
	return os.WriteFile(w.stateFile(), content, 0o600)
}

// Sync makes the workspace hold the snapshot and, of all else, only the paths
// that match the gitignore patterns in keep. A damaged workspace is rebuilt.
func (w *Workspace) Sync(ctx context.Context, snapshot git.Snapshot, keep []string) error {
	checkouts, err := w.describe(ctx, w.repo, snapshot, "")
	if err != nil {
		return err
	}
	formats := map[string]string{}
	for _, c := range checkouts {
		formats[c.path] = c.format
	}
	if maps.Equal(formats, w.state.Formats) {
		if err := w.update(ctx, checkouts, keep); err == nil || ctx.Err() != nil {
			return err
		}
	}
	if err := errors.Join(disk.RemoveAll(w.dir), os.MkdirAll(w.Root, 0o755)); err != nil {
		return err
	}
	w.state = state{Clean: true, Keep: keep, Formats: formats, Setups: map[string]setupStamp{}}
	if err := w.update(ctx, checkouts, keep); err != nil {
		w.repo.Forget()
		return fmt.Errorf("cannot check out the tree: %w%s", err, checkouts[0].advice)
	}
	return nil
}

func (w *Workspace) update(ctx context.Context, checkouts []*checkout, keep []string) error {
	clean := w.state.Clean && slices.Equal(keep, w.state.Keep)
	former, trees := w.state.Trees, map[string]string{}
	if !w.state.Clean {
		former = nil
	}
	w.state.Clean, w.state.Keep, w.state.Trees, w.checkouts = false, keep, nil, nil
	if err := w.save(); err != nil {
		return err
	}
	for _, c := range checkouts {
		if err := c.update(ctx, former[c.path]); err != nil {
			return err
		}
		trees[c.path] = c.snapshot.Tree
	}
	w.checkouts, w.state.Trees = checkouts, trees
	if clean {
		return nil
	}
	return w.clean(ctx)
}

// Changed lists the tracked files that differ from the snapshot.
func (w *Workspace) Changed(ctx context.Context) ([]string, error) {
	var changed []string
	for _, c := range w.checkouts {
		paths, err := c.changed(ctx)
		if err != nil {
			return nil, err
		}
		changed = append(changed, paths...)
	}
	return changed, nil
}

func (w *Workspace) clean(ctx context.Context) error {
	for _, c := range w.checkouts {
		if _, err := c.git.Run(ctx, c.cleanArgs("-q", w.state.Keep)...); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) tidy(ctx context.Context) error {
	if w.checkouts == nil {
		return nil
	}
	if err := w.clean(ctx); err != nil {
		return err
	}
	w.state.Clean = true
	return w.save()
}
