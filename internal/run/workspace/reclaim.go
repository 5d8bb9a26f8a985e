package workspace

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"actiond/internal/core/check"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

// Reclaim returns an untrusted workspace in dir that holds the snapshot and
// nothing else, whatever has run there. Of what it finds it keeps only files that
// nothing has touched since the last Reclaim and that are, byte for byte, the snapshot's.
func Reclaim(ctx context.Context, repo *git.Repo, dir string, lock *os.File, snapshot git.Snapshot, retained check.Retained) (*Workspace, error) {
	w := open(repo, dir, lock)
	w.untrusted = true
	checkouts, err := w.describe(ctx, repo, snapshot, "")
	if err != nil {
		return nil, err
	}
	reclaimed := filepath.Join(dir, "seal")
	s := scrubber{checkouts[0], disk.StampOf(reclaimed).Changed, map[string]bool{}}
	for _, file := range s.tree.Files {
		for folder := path.Dir(file.Path); folder != "." && !s.folders[folder]; folder = path.Dir(folder) {
			s.folders[folder] = true
		}
	}
	w.state = state{Clean: true, Retained: retained, Formats: w.state.Formats, Setups: map[string]setupStamp{}}
	if !disk.LinkStampOf(w.Root).IsDir() || s.scrub() != nil {
		w.state.Formats = nil // so it is rebuilt
	}
	if err := w.Sync(ctx, snapshot, retained); err != nil {
		return nil, err
	}
	w.state.Clean = true
	return w, errors.Join(w.save(), os.WriteFile(reclaimed, []byte("\n"), 0o600))
}

// MoveTo moves a workspace from Reclaim, in which nothing has run, to the free path dir. Sync it before use.
func (w *Workspace) MoveTo(dir string) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o700), os.Rename(w.dir, dir)); err != nil {
		return err
	}
	*w = *open(w.repo, dir, w.Lock)
	w.untrusted = true
	return nil
}

// scrubber asks git nothing: git passes over a nested .git, and judges a file by its times, to the second.
type scrubber struct {
	*checkout
	sealed  int64 // the change time that no untouched file is past
	folders map[string]bool
}

func (s scrubber) scrub() error {
	const readers, batch = 8, 128 // after some hours the files come from the disk, which takes many reads at once
	names, err := s.list(".")
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(readers)
	for part := range slices.Chunk(names, batch) {
		group.Go(func() (err error) {
			for _, name := range slices.DeleteFunc(part, s.isPristine) {
				err = errors.Join(err, disk.RemoveAll(filepath.Join(s.root, name)))
			}
			return err
		})
	}
	return group.Wait()
}

// list returns what lies in the tree's own folders, whose modes it resets. It follows no link.
func (s scrubber) list(folder string) (names []string, err error) {
	if err := os.Chmod(filepath.Join(s.root, folder), 0o755); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Join(s.root, folder))
	for i := 0; i < len(entries) && err == nil; i++ {
		found := []string{path.Join(folder, entries[i].Name())}
		if entries[i].IsDir() && s.folders[found[0]] {
			found, err = s.list(found[0])
		}
		names = append(names, found...)
	}
	return names, err
}

// isPristine reads the content too, because a write through a memory map need not change a file's times.
func (s scrubber) isPristine(name string) bool {
	file, tracked := s.tree.Find(name)
	stamp := disk.LinkStampOf(filepath.Join(s.root, name))
	const ownerBits = 0o700
	return tracked && stamp.Changed <= s.sealed && stamp.Mode&ownerBits == uint32(file.Mode)&ownerBits && s.holdsBlob(name, file.ID)
}
