package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/sys/disk"
)

// Snapshot is a tree to test and the commit that it stands on.
type Snapshot struct {
	Commit    Commit `json:"commit"` // zero before the first commit
	Tree      string `json:"tree"`   // as a commit would store it
	View      View   `json:"view,omitzero"`
	Ref       string `json:"ref,omitempty"`
	Conflicts int    `json:"-"` // paths that a merge left unresolved
	Foreign   string `json:"-"` // names the repositories inside that are no submodules, and so were left out
}

// Dirty reports whether the tree differs from the commit's.
func (s Snapshot) Dirty() bool { return s.Tree != s.Commit.Tree }

// Files is the tree of the bytes that checks see, if the snapshot has its view.
func (s Snapshot) Files() string {
	if s.View.Of == s.Tree {
		return s.View.Files
	}
	return s.Tree
}

// Snapshot stores the working tree as a tree object: tracked and untracked
// files, but not ignored ones. A state seen before costs one `git status`.
func (r *Repo) Snapshot(ctx context.Context) (Snapshot, error) { return r.SnapshotWhile(ctx, nil) }

// SnapshotWhile is Snapshot that calls meanwhile where it would wait for `git status`.
func (r *Repo) SnapshotWhile(ctx context.Context, meanwhile func()) (Snapshot, error) {
	if r.Root == "" {
		return Snapshot{}, fault.New(fault.Usage, "%s has no working tree; name a commit with --rev", r.GitDir)
	}
	// A tree taken while the user saves or stages may be one that never existed.
	const attempts = 4
	logs := map[string]bool{}
	for attempt := 1; ; attempt++ {
		snapshot, err := r.trySnapshot(ctx, meanwhile, logs)
		if err == nil {
			r.library.latest.Add(r.Root, Use{r.Location, snapshot})
		}
		if _, moved := errors.AsType[unsettledError](err); !moved || attempt == attempts {
			return snapshot, err
		}
	}
}

// unsettledError names the files that changed while they were read.
type unsettledError []string

func (e unsettledError) Error() string {
	return fmt.Sprintf("%s kept changing while the working tree was read; "+
		"stop what writes there, or add it to .gitignore, and check again", phrase.List(e))
}

// trySnapshot adds to logs the untracked files that it finds growing.
func (r *Repo) trySnapshot(ctx context.Context, meanwhile func(), logs map[string]bool) (Snapshot, error) {
	o, err := r.observe(ctx, meanwhile)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{Commit: o.commit, Ref: o.ref, Conflicts: o.conflicts, Foreign: phrase.List(o.foreign)}
	nested, err := r.snapshotNested(ctx, o.submodules)
	if err != nil {
		return Snapshot{}, err
	}
	fingerprint := o.fingerprint(nested)
	view, known := r.library.snapshots.Get(fingerprint)
	if !known {
		if view, err = r.store(ctx, o, nested, logs); err != nil {
			return Snapshot{}, err
		}
		r.library.snapshots.Add(fingerprint, view)
	}
	snapshot.Tree, snapshot.View = view.Of, view
	return snapshot, nil
}

// store writes the tree of an observation, and its view.
func (r *Repo) store(ctx context.Context, o *observation, nested []nestedLink, logs map[string]bool) (View, error) {
	var moved []File
	for _, link := range nested {
		if link.stored.ID != link.indexed {
			moved = append(moved, link.stored)
		}
	}
	tree := o.commit.Tree
	if tree == "" || len(o.records)+len(o.edited)+len(o.deleted)+len(moved) > 0 {
		var err error
		if tree, err = r.storeEdits(ctx, o, moved, logs); err != nil {
			return View{}, err
		}
	}
	return r.viewOfWorkingTree(ctx, o, tree, nested)
}

func (r *Repo) storeEdits(ctx context.Context, o *observation, links []File, logs map[string]bool) (string, error) {
	now := reading{rules: o.rules(), files: o.files}
	unread, known := r.reuse(ctx, o.edited, now)
	r.tally(o.files, unread)
	var opening errgroup.Group
	opening.Go(func() error { return r.startReader(ctx) }) // a new tree is read next
	unread, beginnings, err := r.storeLogs(ctx, o, unread, logs)
	if err == nil {
		now.tree, err = r.writeTree(ctx, o, unread, slices.Concat(known, beginnings, links))
	}
	err = cmp.Or(err, opening.Wait())
	// Git may also fail because a file changes under it.
	if err := cmp.Or(r.confirmSteady(o, unread, logs), err); err != nil {
		return "", err
	}
	r.library.readings.Add(r.Root, now)
	return now.tree, nil
}

// confirmSteady fails unless the index and the named files are as they were observed.
func (r *Repo) confirmSteady(o *observation, names []string, logs map[string]bool) error {
	var moving unsettledError
	for _, name := range names {
		before := o.files[name]
		after, err := r.version(name, version{})
		if err != nil {
			return err
		}
		if after != before {
			moving = append(moving, name)
			logs[name] = o.untracked[name] && after.Stamp.Inode == before.Stamp.Inode && after.Stamp.Size > before.Stamp.Size
		}
	}
	if o.survey.Index != disk.StampOf(r.indexFile()) {
		moving = append(moving, "git's index")
	}
	if len(moving) > 0 {
		return moving
	}
	return nil
}

// storeLogs stores growing files as far as they were observed, and returns the other names. A beginning
// that reads the same twice is a state that the file was in, however much has been added since.
func (r *Repo) storeLogs(
	ctx context.Context, o *observation, names []string, logs map[string]bool,
) (others []string, stored []File, err error) {
	for _, name := range names {
		file := o.files[name]
		if !logs[name] || !file.Stamp.IsRegular() || file.Stamp.Size == 0 {
			others = append(others, name)
			continue
		}
		id, err := r.storeBeginning(ctx, r.Objects(), name, file, "--path="+name)
		if err != nil {
			return nil, nil, err
		}
		stored = append(stored, File{Path: name, Mode: file.mode(), ID: id})
	}
	return others, stored, nil
}

// writeTree applies the working tree's changes to a copy of the user's index:
// the files to read, and entries for those whose objects are known.
func (r *Repo) writeTree(ctx context.Context, o *observation, unread []string, known []File) (string, error) {
	scratch, err := r.newScratch()
	if err != nil {
		return "", err
	}
	defer scratch.remove()
	if err := CopyIndex(r.indexFile(), scratch.file); err != nil {
		return "", err
	}
	if err := cmp.Or(
		scratch.UpdateIndex(ctx, o.hidden, "--no-assume-unchanged"),
		scratch.UpdateIndex(ctx, o.hidden, "--no-skip-worktree"),
		scratch.UpdateIndex(ctx, o.deleted, "--force-remove"),
		scratch.UpdateIndex(ctx, unread, "--add", "--remove", "--replace"),
		scratch.SetEntries(ctx, known),
	); err != nil {
		return "", err
	}
	return scratch.Line(ctx, "write-tree", "--missing-ok")
}
