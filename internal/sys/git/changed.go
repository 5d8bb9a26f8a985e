package git

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
)

// maxChangedPaths bounds the answer of ChangedSince.
const maxChangedPaths = 100

// ChangedSince lists, in order, the first paths at which the working tree is no longer the snapshot taken of it.
// It stores nothing, and where nothing has changed it costs one `git status` for each repository.
func (r *Repo) ChangedSince(ctx context.Context, snapshot Snapshot) ([]string, error) {
	o, err := r.observe(ctx, nil)
	if err != nil {
		return nil, err
	}
	if view, known := r.library.snapshots.Get(o.fingerprint(nil)); known && view == snapshot.View && len(o.submodules) == 0 {
		return nil, nil
	}
	before, err := r.Tree(ctx, snapshot.Files())
	if err != nil {
		return nil, err
	}
	paths, err := r.differences(ctx, o, before)
	if err != nil {
		return nil, err
	}
	for _, submodule := range o.submodules {
		inside, err := r.changedInside(ctx, before, submodule.Path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, inside...)
	}
	slices.Sort(paths)
	return paths[:min(len(paths), maxChangedPaths)], nil
}

// differences compares a view's tree with HEAD's, corrected by all that was observed. It does not enter submodules.
func (r *Repo) differences(ctx context.Context, o *observation, before *Tree) (paths []string, err error) {
	head := &Tree{}
	if o.head != "" {
		if head, err = r.Tree(ctx, o.commit.Tree); err != nil {
			return nil, err
		}
	}
	now := map[string]File{} // with the mode 0 where there is none
	written, deleted := head.Since(before)
	for _, file := range deleted {
		now[file.Path] = File{}
	}
	for _, file := range slices.Concat(written, o.staged) {
		now[file.Path] = file
	}
	for _, name := range o.deleted {
		now[name] = File{}
	}
	for name, file := range o.files {
		now[name] = file.as(name)
	}
	for _, file := range slices.Concat(o.outside, o.submodules, o.worktrees) {
		delete(now, file.Path)
	}
	maps.DeleteFunc(now, func(name string, file File) bool {
		old, existed := before.Find(name)
		return file == old || file.Mode == 0 && !existed
	})
	paths = slices.Sorted(maps.Keys(now))
	if o.pointers || !o.settings.fillsPointers() {
		return paths, nil
	}
	return r.withoutFilledPointers(ctx, paths, o, before)
}

// withoutFilledPointers drops the edited LFS files that are still the content of the tree's pointers.
func (r *Repo) withoutFilledPointers(ctx context.Context, paths []string, o *observation, before *Tree) ([]string, error) {
	suspects := slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return o.files[name].ID == "" || !before.Has(name)
	})
	filters, err := Filters(ctx, r.user, suspects)
	return slices.DeleteFunc(paths, func(name string) bool {
		if filters[name] != LFS {
			return false
		}
		old, _ := before.Find(name)
		id, _ := r.user.Line(ctx, "hash-object", "--", name) // one that cannot be read has changed
		return id == old.ID
	}), err
}

func (r *Repo) changedInside(ctx context.Context, before *Tree, dir string) ([]string, error) {
	link, _ := before.Find(dir)
	if link.Mode != ModeSubmodule {
		return []string{dir}, nil
	}
	_, snapshot, err := before.Submodule(ctx, link)
	if err != nil {
		return nil, err
	}
	nested, err := r.library.Find(ctx, filepath.Join(r.Root, dir), r.caller)
	if err != nil || nested.Root == r.Root {
		return nil, err
	}
	defer nested.Close()
	paths, err := nested.ChangedSince(ctx, snapshot)
	for i, name := range paths {
		paths[i] = path.Join(dir, name)
	}
	return paths, err
}
