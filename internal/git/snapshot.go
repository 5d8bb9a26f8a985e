package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"actiond/internal/disk"
	"actiond/internal/environ"
	"actiond/internal/fault"
)

// maxUncommitted bounds the edited and untracked bytes that a snapshot stores.
const maxUncommitted = 2 << 30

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
func (r *Repo) Snapshot(ctx context.Context) (Snapshot, error) {
	if r.Root == "" {
		return Snapshot{}, fault.New(fault.Usage, "%s has no working tree; name a commit with --rev", r.GitDir)
	}
	// A tree taken while the user saves or stages may be one that never existed.
	const attempts = 3
	for attempt := 1; ; attempt++ {
		snapshot, steady, err := r.trySnapshot(ctx)
		if err != nil || steady || attempt == attempts {
			return snapshot, err
		}
	}
}

func (r *Repo) trySnapshot(ctx context.Context) (snapshot Snapshot, steady bool, err error) {
	index := disk.StampOf(r.indexFile())
	state, err := r.status(ctx, index)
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
	before, err := r.fingerprint(state, links)
	if err != nil {
		return Snapshot{}, false, err
	}
	if snapshot.Tree, steady = r.library.snapshots.Get(before); steady {
		return snapshot, true, nil
	}
	var reading errgroup.Group
	reading.Go(func() error { return r.startReader(ctx) }) // a new tree is read next
	snapshot.Tree, err = r.writeTree(ctx, state, links)
	if err := cmp.Or(err, reading.Wait()); err != nil {
		return Snapshot{}, false, err
	}
	after, err := r.fingerprint(state, links)
	if steady = err == nil && before == after && index == disk.StampOf(r.indexFile()); steady {
		r.library.snapshots.Add(before, snapshot.Tree)
	}
	return snapshot, steady, err
}

// fingerprint identifies a state of the working tree without asking git.
func (r *Repo) fingerprint(state status, links string) (string, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %v %s %q %q %q", r.Root, disk.StampOf(filepath.Join(r.CommonDir, "config")), state.head, state.records, state.deleted, links)
	var total int64
	for _, name := range state.edited {
		path := filepath.Join(r.Root, name)
		stamp := disk.LinkStampOf(path)
		if total += stamp.Size; total > maxUncommitted {
			return "", fault.New(fault.Usage, "uncommitted files pass the limit of %d GB at %s; add what is not source to .gitignore", maxUncommitted>>30, name)
		}
		digest, err := r.library.digest(path, stamp)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		fmt.Fprintf(hash, "%q %o %q", name, stamp.Mode, digest)
	}
	return string(hash.Sum(nil)), nil
}

func (l *Library) digest(path string, stamp disk.Stamp) (string, error) {
	if stamp.IsLink() {
		return os.Readlink(path)
	}
	if digest, ok := l.contents.Get(stamp); ok || !stamp.IsRegular() {
		return digest, nil
	}
	settled := stamp.Settled()
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	digest := string(hash.Sum(nil))
	if settled {
		l.contents.Add(stamp, digest)
	}
	return digest, nil
}

// writeTree applies the working tree's changes to a copy of the user's index.
func (r *Repo) writeTree(ctx context.Context, state status, links string) (string, error) {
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
		{"--add --remove --replace -z --stdin", joinRecords(state.edited)},
		{"--add --replace -z --index-info", links},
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
