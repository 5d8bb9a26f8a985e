package executor

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/logline"
	"actiond/internal/core/shell"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/observe"
)

// judgeRewrites tells of the changes that the checks have made.
// It returns the files for which the run is no verdict on the tree.
func (x *execution) judgeRewrites(ctx context.Context, changed []string) []string {
	listener, listens := x.observer.(interface{ Rewrote(verdict.Rewrite) })
	if len(changed) == 0 || !listens || x.Confine != nil {
		return changed
	}
	rewrite := x.describeRewrite(ctx)
	if !x.Plan.Compares && !slices.ContainsFunc(changed, x.mayHaveBeenRead) {
		rewrite.Harmless, changed = changed, nil
	}
	listener.Rewrote(rewrite)
	return changed
}

// describeRewrite stores the patch, unless it holds a secret or what a filter has decrypted.
func (x *execution) describeRewrite(ctx context.Context) (rewrite verdict.Rewrite) {
	const shownLines, shownWidth = 30, 200
	patch, err := x.workspace.Patch(ctx)
	if err != nil || patch == "" || x.Snapshot.View.Decoded {
		return rewrite
	}
	masked := redact.Mask(patch, x.secrets)
	lines := strings.SplitN(masked, "\n", shownLines+1)
	for _, line := range lines[:len(lines)-1] {
		rewrite.Diff += logline.Shorten(line, shownWidth) + "\n"
	}
	file := filepath.Join(x.home.Job(x.Jobs[0].ID), "rewrites.patch")
	isStored := masked == patch && x.Repo.Root != "" &&
		os.MkdirAll(filepath.Dir(file), 0o700) == nil && os.WriteFile(file, []byte(patch), 0o600) == nil
	if isStored {
		rewrite.Apply = "git -C " + shell.Quote(x.Repo.Root) + " apply " + shell.Quote(file)
	}
	return rewrite
}

// mayHaveBeenRead reports whether a check may have seen a file as another, or it itself, has rewritten it.
func (x *execution) mayHaveBeenRead(name string) bool {
	var writer *ending
	var readers []*ending
	for _, end := range x.ends {
		if end.watch == nil || end.watch.observer == nil || end.watch.observer.Whole().Blind != "" {
			return true
		}
		touch, touched := end.watch.observer.Whole().Touches[filepath.Join(end.watch.site.Root, name)]
		switch {
		case touch.Access&observe.Reread != 0:
			return true
		case touch.Access&(observe.Written|observe.Made) != 0 && writer == nil:
			writer = end
		case touched:
			readers = append(readers, end)
		}
	}
	// A later stage would get the workspace as it is now.
	return writer == nil || x.Outputs.Save || slices.ContainsFunc(readers, func(reader *ending) bool {
		return reader.ended.After(writer.began)
	})
}
