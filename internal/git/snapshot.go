package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"actiond/internal/disk"
	"actiond/internal/environ"
	"actiond/internal/fault"
)

// Snapshot is a tree to test and the commit that it stands on.
type Snapshot struct {
	Commit    Commit `json:"commit"` // zero before the first commit
	Tree      string `json:"tree"`
	Ref       string `json:"ref,omitempty"`
	Conflicts int    `json:"-"` // paths that a merge left unresolved
}

// Dirty reports whether the tree differs from the commit's.
func (s Snapshot) Dirty() bool { return s.Tree != s.Commit.Tree }

// Snapshot stores the working tree as a tree object: tracked and untracked
// files, but not ignored ones. A state seen before costs one `git status`.
func (r *Repo) Snapshot(ctx context.Context) (Snapshot, error) { return r.SnapshotWhile(ctx, nil) }

// SnapshotWhile is Snapshot that calls meanwhile where it would wait for `git status`.
func (r *Repo) SnapshotWhile(ctx context.Context, meanwhile func()) (Snapshot, error) {
	if r.Root == "" {
		return Snapshot{}, fault.New(fault.Usage, "%s has no working tree; name a commit with --rev", r.GitDir)
	}
	// A tree taken while the user saves or stages may be one that never existed.
	const attempts = 3
	for attempt := 1; ; attempt++ {
		snapshot, steady, err := r.trySnapshot(ctx, meanwhile)
		if err != nil || steady || attempt == attempts {
			return snapshot, err
		}
	}
}

func (r *Repo) trySnapshot(ctx context.Context, meanwhile func()) (snapshot Snapshot, steady bool, err error) {
	index := disk.StampOf(r.indexFile())
	state, err := r.status(ctx, index, meanwhile)
	if err != nil {
		return Snapshot{}, false, err
	}
	snapshot = Snapshot{Ref: state.ref, Conflicts: state.conflicts}
	if state.head != "" {
		if snapshot.Commit, err = r.Commit(ctx, state.head); err != nil {
			return Snapshot{}, false, err
		}
		if len(state.records)+len(state.edited)+len(state.deleted) == 0 {
			snapshot.Tree = snapshot.Commit.Tree
			return snapshot, true, nil
		}
	}
	links, err := r.snapshotNested(ctx, state.nested)
	if err != nil {
		return Snapshot{}, false, err
	}
	files, err := r.versions(state.edited)
	if err != nil {
		return Snapshot{}, false, err
	}
	fingerprint := r.fingerprint(state, links, files)
	if snapshot.Tree, steady = r.library.snapshots.Get(fingerprint); steady {
		return snapshot, true, nil
	}
	now := reading{rules: r.rules(state, index, files), files: files}
	unread, known := r.reuse(ctx, state.edited, now)
	var opening errgroup.Group
	opening.Go(func() error { return r.startReader(ctx) }) // a new tree is read next
	snapshot.Tree, err = r.writeTree(ctx, state, unread, known+links)
	if err := cmp.Or(err, opening.Wait()); err != nil {
		return Snapshot{}, false, err
	}
	after, err := r.versions(state.edited)
	if steady = err == nil && maps.Equal(files, after) && index == disk.StampOf(r.indexFile()); steady {
		now.tree = snapshot.Tree
		r.library.snapshots.Add(fingerprint, snapshot.Tree)
		r.library.readings.Add(r.Root, now)
	}
	return snapshot, steady, err
}

// fingerprint identifies a state of the working tree without asking git.
func (r *Repo) fingerprint(state status, links string, files map[string]version) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %v %s %q %q %q", r.Root, disk.StampOf(filepath.Join(r.CommonDir, "config")), state.head, state.records, state.deleted, links)
	for _, name := range state.edited {
		fmt.Fprintf(hash, "%q %o %q", name, files[name].mode, files[name].digest)
	}
	return string(hash.Sum(nil))
}

// writeTree applies the working tree's changes to a copy of the user's index:
// the files to read, and index entries for those whose objects are known.
func (r *Repo) writeTree(ctx context.Context, state status, unread []string, entries string) (string, error) {
	scratch, err := os.MkdirTemp(r.Dir(), "snapshot-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index")
	if err := CopyIndex(r.indexFile(), index); err != nil {
		return "", err
	}
	var hidden []string
	for _, file := range state.hidden {
		hidden = append(hidden, file.path)
	}
	runner := r.private.With(environ.Env{"GIT_INDEX_FILE": index})
	for _, step := range []struct{ flags, input string }{
		{"--no-assume-unchanged -z --stdin", joinRecords(hidden)},
		{"--no-skip-worktree -z --stdin", joinRecords(hidden)},
		{"--force-remove -z --stdin", joinRecords(state.deleted)},
		{"--add --remove --replace -z --stdin", joinRecords(unread)},
		{"--add --replace -z --index-info", entries},
	} {
		if step.input == "" {
			continue
		}
		if _, err := runner.Feed(ctx, step.input, Private(strings.Fields("update-index "+step.flags)...)...); err != nil {
			return "", err
		}
	}
	return runner.Line(ctx, Private("write-tree", "--missing-ok")...)
}

// CopyIndex keeps the modification time, by which git knows that it must read
// a file edited in the second of the last `git add`.
func CopyIndex(from, to string) error {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // nothing was ever added
	}
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

func joinRecords(records []string) string {
	if len(records) == 0 {
		return ""
	}
	return strings.Join(records, "\x00") + "\x00"
}
