package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
)

// setupStamp records a set-up whose outputs are still in the workspace.
type setupStamp struct {
	Key           string   `json:"key"` // empty when it must run again
	Outputs       []string `json:"outputs"`
	SelfContained bool     `json:"selfContained"`
}

// IsSetUp reports whether the named set-up has run here with this key.
func (w *Workspace) IsSetUp(name, key string) bool {
	stamp := w.state.Setups[name]
	return stamp.Key == key && !slices.ContainsFunc(stamp.Outputs, func(path string) bool {
		return !disk.LinkStampOf(filepath.Join(w.Root, path)).Exists()
	})
}

// OutputsOf returns the kept paths that the named set-ups have made.
func (w *Workspace) OutputsOf(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, w.state.Setups[name].Outputs...)
	}
	return paths
}

// NotePath returns a file that lasts as long as the workspace, for a note on the named set-up.
func (w *Workspace) NotePath(name string) string {
	return filepath.Join(w.dir, notesFolder, memo.Key(name)[:12])
}

// SetUp runs a set-up, and remembers it only if all it made will survive
// cleaning or it is self-contained. Otherwise the next run needs it again.
func (w *Workspace) SetUp(ctx context.Context, setup check.Setup, key string, run func() error) error {
	name := setup.Name
	stamp := setupStamp{Outputs: w.state.Setups[name].Outputs, SelfContained: setup.SelfContained}
	// Declared outputs are recorded first, so that even half an install is dropped one day.
	stamp.Outputs = append(without(stamp.Outputs, setup.Outputs), setup.Outputs...)
	w.state.Setups[name] = stamp
	err := w.beginChange()
	if err == nil && len(setup.Outputs) > 0 {
		err = w.remove(ctx, stamp.Outputs)
	}
	if err != nil {
		return err
	}
	keptBefore, doomedBefore, err := w.untracked(ctx)
	if err != nil {
		return err
	}
	if err := w.withoutOutwardLinks(run); err != nil {
		return err
	}
	kept, doomed, err := w.untracked(ctx)
	if err != nil {
		return err
	}
	// What an earlier run of it made is still its own.
	stamp.Outputs = without(kept, without(keptBefore, stamp.Outputs))
	if setup.SelfContained || len(without(doomed, doomedBefore)) == 0 {
		stamp.Key = key
	}
	w.state.Setups[name] = stamp
	return w.save()
}

// DropSetups removes the outputs of all set-ups but the named ones, so that a
// tree cannot pass on dependencies that it no longer installs.
func (w *Workspace) DropSetups(ctx context.Context, except []string) error {
	for name, stamp := range w.state.Setups {
		if slices.Contains(except, name) {
			continue
		}
		if err := errors.Join(w.beginChange(), w.remove(ctx, stamp.Outputs)); err != nil {
			return err
		}
		delete(w.state.Setups, name)
	}
	return nil
}

// remove deletes what is untracked under the paths.
func (w *Workspace) remove(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := w.checkouts[0].git.Run(ctx, append([]string{"--literal-pathspecs", "clean", "-ffdxq", "--"}, paths...)...)
	return err
}

// untracked lists the outermost untracked paths that cleaning spares, and
// those that it removes.
func (w *Workspace) untracked(ctx context.Context) (kept, doomed []string, err error) {
	tree := w.checkouts[0]
	others, err := tree.others(ctx)
	if err != nil || len(others) == 0 {
		return nil, nil, err
	}
	if doomed, err = tree.doomed(ctx, w.state.Keep); err != nil {
		return nil, nil, err
	}
	return without(others, doomed), doomed, nil
}

func without(paths, drop []string) []string {
	dropped := make(map[string]bool, len(drop))
	for _, path := range drop {
		dropped[path] = true
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return dropped[path] })
}
