package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/world"
)

// checkout is one repository's files in a workspace.
type checkout struct {
	repo     *git.Repo
	snapshot git.Snapshot
	tree     *git.Tree // the snapshot's view
	path     string    // inside the workspace; empty for the top
	root     string
	// gitDir is the repository that we use. Checks get a disposable one at
	// root/.git, so nothing they do with git can hide a change or outlive the run.
	gitDir string
	git    git.Runner
	config string // for every repository of the checkout
	// mutedFilters is configuration that switches off all filters but LFS: the view holds their output.
	mutedFilters string
	ignoresModes bool   // as the user's git does
	format       string // changes when an unchanged file would be written differently
	advice       string

	untrusted bool
}

// describe lists the checkouts that a snapshot needs: its own, then its submodules'.
func (w *Workspace) describe(ctx context.Context, repo *git.Repo, snapshot git.Snapshot, at string) ([]*checkout, error) {
	defer repo.Close()
	withView := repo.WithView
	if w.untrusted {
		withView = repo.WithPlainView
	}
	snapshot, err := withView(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	tree, err := repo.Tree(ctx, snapshot.Files())
	if err != nil {
		return nil, err
	}
	c := &checkout{repo: repo, snapshot: snapshot, tree: tree, path: at, root: filepath.Join(w.Root, at), gitDir: filepath.Join(w.dir, "git", memo.Key(at)[:12])}
	c.untrusted = w.untrusted
	umask := world.CallersLimits(ctx).Umask
	c.git = repo.Runner(c.root).Isolated().WithUmask(umask).
		With(environ.Env{"GIT_DIR": c.gitDir, "GIT_WORK_TREE": c.root})
	if err := c.configure(ctx); err != nil {
		return nil, err
	}
	checkouts, attributes := []*checkout{c}, []git.File(nil)
	for _, file := range tree.Files {
		if strings.HasSuffix(file.Path, ".gitattributes") {
			attributes = append(attributes, file)
		}
		if file.Mode != git.ModeSubmodule {
			continue
		}
		submodule, inside, err := tree.Submodule(ctx, file)
		if err != nil {
			return nil, err
		}
		nested, err := w.describe(ctx, submodule, inside, path.Join(at, file.Path))
		if err != nil {
			return nil, err
		}
		checkouts = append(checkouts, nested...)
	}
	c.format = memo.Key(umask, c.config, c.mutedFilters, c.verbatim(), attributes,
		disk.StampOf(filepath.Join(repo.CommonDir, "info", "attributes")))
	return checkouts, nil
}

// update writes the files that differ from the snapshot, whether an earlier
// snapshot, a check or a mishap made them differ. former is the tree that the
// checkout last held, if that is known.
func (c *checkout) update(ctx context.Context, former string) error {
	if err := errors.Join(os.MkdirAll(c.root, 0o755), c.writeOwnRepository()); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error {
		if former != "" && len(c.tree.Files) >= largeTree && c.switchFrom(ctx, former) == nil {
			return nil
		}
		_, err := c.git.Run(ctx, "read-tree", "--reset", "-u", c.tree.ID)
		return err
	})
	group.Go(func() error { return c.writeDisposableRepository(ctx) })
	if err := group.Wait(); err != nil {
		return err
	}
	return c.lendIndex(ctx)
}

func (c *checkout) changed(ctx context.Context) ([]string, error) {
	if !disk.StampOf(c.root).IsDir() {
		return []string{path.Join(c.path, ".")}, nil
	}
	records, err := c.git.List(ctx, "diff-files", "--raw", "-z", "--no-abbrev", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	var changed []string
	for record := range slices.Chunk(records, 2) {
		fields := strings.Fields(strings.TrimPrefix(record[0], ":")) // old mode, new mode, old id, ...
		if len(record) < 2 || len(fields) < 3 {
			return nil, fmt.Errorf("cannot read this line of `git diff-files`: %q", record)
		}
		if fields[0] != fields[1] || !c.holdsBlob(record[1], fields[2]) {
			changed = append(changed, record[1])
		}
	}
	return c.confirmChanged(ctx, changed)
}

// holdsBlob reports whether a file is byte for byte the blob, which a check
// may have written again unchanged.
func (c *checkout) holdsBlob(name, id string) bool {
	return c.repo.HoldsBlob(filepath.Join(c.root, name), id)
}

// confirmChanged drops the links that were made again, and the LFS files that still match their pointers.
func (c *checkout) confirmChanged(ctx context.Context, suspects []string) ([]string, error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	differing, err := c.git.List(ctx, "-c", "diff.autoRefreshIndex=true",
		"diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=all")
	changed := without(suspects, without(suspects, differing))
	for i, name := range changed {
		changed[i] = path.Join(c.path, name)
	}
	return changed, err
}

// others lists the outermost untracked paths.
func (c *checkout) others(ctx context.Context, flags ...string) ([]string, error) {
	return c.git.List(ctx, append([]string{"ls-files", "-z", "--others", "--directory"}, flags...)...)
}
