package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/sys/disk"
)

// tidy readies the workspace for its next run.
func (w *Workspace) tidy(ctx context.Context) error {
	if w.checkouts == nil || !w.Intact() {
		return nil
	}
	w.restoreKept()
	if err := w.clean(ctx); err != nil {
		return err
	}
	w.state.Clean = true
	return w.save()
}

// clean removes all that is untracked in and beside the tree, but for the kept paths and the tools' caches.
func (w *Workspace) clean(ctx context.Context) error {
	spared := w.state.Keep
	if !w.untrusted {
		spared = nil
		for _, name := range w.state.Kept {
			spared = append(spared, "/"+literal(name))
		}
	}
	for _, c := range w.checkouts {
		if _, err := c.git.Run(ctx, c.cleanArgs("-q", slices.Concat(spared, w.state.Caches))...); err != nil {
			return err
		}
	}
	if w.untrusted {
		return nil // its commands can write nowhere else
	}
	return errors.Join(
		emptyExcept(filepath.Dir(w.Root), filepath.Base(w.Root), check.CacheFolder),
		emptyExcept(w.dir, "tree", "git", stateFile, sealsFile, notesFolder),
	)
}

func emptyExcept(dir string, ours ...string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !slices.Contains(ours, entry.Name()) {
			err = errors.Join(err, disk.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// literal returns the gitignore pattern that matches just this path.
func literal(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `).Replace(name)
}

// excluding turns gitignore patterns for the whole workspace into flags for the checkout at a path in it.
func excluding(at string, patterns []string) (flags []string) {
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "/") && at != "" {
			inside, ok := strings.CutPrefix(pattern, "/"+at+"/")
			if !ok {
				continue
			}
			pattern = "/" + inside
		}
		flags = append(flags, "--exclude="+pattern)
	}
	return flags
}

// cleanArgs removes every untracked path but those that the patterns name.
func (c *checkout) cleanArgs(mode string, spared []string) []string {
	return append([]string{"clean", "-ffdx", mode}, excluding(c.path, spared)...)
}

// doomed lists what cleaning would remove.
func (c *checkout) doomed(ctx context.Context, spared []string) (paths []string, err error) {
	out, err := c.git.Run(ctx, c.cleanArgs("-n", spared)...)
	for line := range strings.Lines(out) {
		if name, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove "); ok {
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			paths = append(paths, name)
		}
	}
	return paths, err
}
