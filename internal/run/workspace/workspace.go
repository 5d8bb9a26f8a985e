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
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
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
	untrusted bool        // it is for code that nobody has reviewed
}

// state is what one run leaves for the next.
type state struct {
	check.Retained
	Clean    bool                  `json:"clean"`    // holds nothing but the tree, the kept paths and the caches
	Kept     []string              `json:"kept"`     // what set-ups have made of Keep; see seals
	Unsealed bool                  `json:"unsealed"` // set-ups have been at work since Kept was written
	Formats  map[string]string     `json:"formats"`  // by checkout; see checkout.format
	Trees    map[string]string     `json:"trees"`    // by checkout; what its index holds
	Setups   map[string]setupStamp `json:"setups"`
}

// layout must rise when the workspaces of an earlier version cannot be trusted.
const layout = 2

// Files in a workspace's folder.
const stateFile, sealsFile, notesFolder = "state.json", "kept.gob", "setups"

func open(repo *git.Repo, dir string, lock *os.File) *Workspace {
	// The folder has the repository's name because some tools name the project after it.
	w := &Workspace{Root: filepath.Join(dir, "tree", repo.Name()), Lock: lock, dir: dir, repo: repo}
	content, err := os.ReadFile(filepath.Join(dir, stateFile))
	if err != nil || json.Unmarshal(content, &w.state) != nil {
		w.state = state{}
	}
	return w
}

// save need not be atomic: an unreadable state only costs a rebuild.
func (w *Workspace) save() error {
	content, err := json.Marshal(w.state)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.dir, stateFile), content, 0o600)
}

// Sync makes the workspace hold the snapshot and, of all else, only what is retained. A damaged one is rebuilt.
func (w *Workspace) Sync(ctx context.Context, snapshot git.Snapshot, retained check.Retained) error {
	checkouts, err := w.describe(ctx, w.repo, snapshot, "")
	if err != nil {
		return err
	}
	formats := map[string]string{}
	for _, c := range checkouts {
		formats[c.path] = memo.Key(layout, c.format)
	}
	if maps.Equal(formats, w.state.Formats) && w.isInPlace() {
		if err := w.update(ctx, checkouts, retained); err == nil || ctx.Err() != nil {
			return err
		}
	}
	if err := errors.Join(disk.RemoveAll(w.dir), os.MkdirAll(w.Root, 0o755)); err != nil {
		return err
	}
	w.state = state{Clean: true, Retained: retained, Formats: formats, Setups: map[string]setupStamp{}}
	if err := w.update(ctx, checkouts, retained); err != nil {
		w.repo.Forget()
		return fmt.Errorf("cannot check out the tree: %w%s", err, checkouts[0].advice)
	}
	return nil
}

func (w *Workspace) update(ctx context.Context, checkouts []*checkout, retained check.Retained) error {
	clean, former, trees := w.state.Clean, w.state.Trees, map[string]string{}
	if !slices.Equal(retained.Keep, w.state.Keep) || slices.ContainsFunc(checkouts, w.tracksKept) {
		clean = false
		w.forgetKept()
	}
	if !w.state.Clean {
		former = nil
		w.restoreKept()
	}
	clean = clean && slices.Equal(retained.Caches, w.state.Caches)
	w.state.Clean, w.state.Retained, w.state.Trees, w.checkouts = false, retained, nil, nil
	if err := w.save(); err != nil {
		return err
	}
	for _, c := range checkouts {
		if err := c.update(ctx, former[c.path]); err != nil {
			return err
		}
		trees[c.path] = c.tree.ID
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

// Patch returns those changes as `git apply` takes them, without any inside submodules.
func (w *Workspace) Patch(ctx context.Context) (string, error) {
	return w.checkouts[0].git.Run(ctx, "diff-files", "--patch", "--binary", "--no-ext-diff", "--no-textconv",
		"--ignore-submodules=all")
}

// tracksKept reports whether a checkout has files in the place of a kept path.
func (w *Workspace) tracksKept(c *checkout) bool {
	return slices.ContainsFunc(w.state.Kept, func(name string) bool {
		name, _ = filepath.Rel(c.path, name) // both are relative
		for dir := name; dir != "." && !strings.HasPrefix(dir, ".."); dir = filepath.Dir(dir) {
			if file, tracked := c.tree.Find(dir); tracked && file.Mode != git.ModeSubmodule {
				return true
			}
		}
		return len(c.tree.Under(name)) > 0
	})
}

// isInPlace reports whether the tree's folder is there, and is no link that cleaning would follow.
func (w *Workspace) isInPlace() bool {
	return disk.LinkStampOf(w.Root).IsDir() && disk.LinkStampOf(filepath.Dir(w.Root)).IsDir()
}

// Intact reports whether the synced workspace is still there, and still ours alone.
func (w *Workspace) Intact() bool {
	lock, err := w.Lock.Stat()
	return err == nil && disk.StampFrom(lock).Inode == disk.StampOf(w.Lock.Name()).Inode &&
		w.isInPlace() && disk.StampOf(filepath.Join(w.dir, stateFile)).Exists() &&
		disk.StampOf(filepath.Join(w.checkouts[0].gitDir, "index")).Exists()
}
