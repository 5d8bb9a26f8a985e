// Package builtin finds the checks that a tree calls for without configuration,
// and understands their output.
package builtin

import (
	"context"
	"path"
	"strings"

	"actiond/internal/check"
	"actiond/internal/git"
)

// Detect returns the built-in checks that apply to the tree.
func Detect(ctx context.Context, tree *git.Tree) (check.Suite, error) {
	var suite check.Suite
	return suite, detectGo(ctx, tree, &suite)
}

// Keep lists the dependency folders and the caches that track their sources,
// which may survive between runs. Maven's target is not one: it keeps the
// classes of deleted files.
func Keep(tree *git.Tree) []string {
	keep := []string{"node_modules/", ".venv/"}
	for _, file := range tree.Files {
		if strings.HasSuffix(file.Path, "Cargo.toml") {
			keep = append(keep, path.Join("/", path.Dir(file.Path), "target")+"/")
		}
	}
	return keep
}
