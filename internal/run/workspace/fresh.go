package workspace

import (
	"errors"
	"fmt"
	"path/filepath"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// Fresh returns an Untrusted workspace at a path that recurs, so that build
// caches which go by path stay warm. Discard it after use.
func Fresh(repo *git.Repo) (*Workspace, error) {
	folder, err := home.MakeInPlainSight(repo.Dir())
	if err != nil {
		return nil, err
	}
	for number := 1; ; number++ {
		dir := filepath.Join(folder, fmt.Sprintf("fresh-%d", number))
		lock, err := disk.TryLock(dir + ".lock")
		if errors.Is(err, disk.ErrLocked) {
			continue
		}
		if err != nil {
			return nil, err
		}
		w, err := Untrusted(repo, dir, lock)
		if err != nil {
			lock.Close()
		}
		return w, err
	}
}

// Discard removes a Fresh workspace.
func (w *Workspace) Discard() {
	_ = disk.RemoveAll(w.dir) // the next one at this path starts by removing what is left
	w.Lock.Close()
}

// Temp is a path for temporary files, which goes with the workspace.
func (w *Workspace) Temp() string { return filepath.Join(w.dir, "tmp") }

// Borrowed lists the object folders that git reads in the synced workspace.
func (w *Workspace) Borrowed() (folders []string) {
	for _, c := range w.checkouts {
		folders = append(folders, c.repo.Objects(), filepath.Join(c.repo.CommonDir, "objects"))
	}
	return folders
}
