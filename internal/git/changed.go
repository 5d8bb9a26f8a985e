package git

import (
	"context"
	"slices"
)

// maxChangedPaths bounds the answer of ChangedSince.
const maxChangedPaths = 100

// ChangedSince lists, in order, the first paths at which the working tree is no longer the snapshot taken of it.
func (r *Repo) ChangedSince(ctx context.Context, snapshot Snapshot) ([]string, error) {
	now, err := r.Snapshot(ctx)
	if err != nil || now.Tree == snapshot.Tree {
		return nil, err
	}
	before, err := r.Tree(ctx, snapshot.Tree)
	if err != nil {
		return nil, err
	}
	after, err := r.Tree(ctx, now.Tree)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, file := range slices.Concat(after.Since(before)) {
		paths = append(paths, file.Path)
	}
	slices.Sort(paths)
	return paths[:min(len(paths), maxChangedPaths)], nil
}
