package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"actiond/internal/disk"
)

// PruneSnapshots deletes the private objects last written before the given
// time. Git renews an object's time whenever a snapshot stores it again.
// Repositories with a busy workspace, or for whose folder inUse holds, are left alone.
func PruneSnapshots(repos string, before time.Time, inUse func(dir string) bool) (pruned int) {
	for _, repo := range repoFolders(repos) {
		if !inUse(repo) {
			pruned += pruneObjects(repo, before)
		}
	}
	return pruned
}

func pruneObjects(repo string, before time.Time) (pruned int) {
	for _, stored := range storedIn(repo) {
		lock, err := disk.TryLock(stored.Dir + ".lock")
		if err != nil {
			return 0
		}
		defer lock.Close()
	}
	_ = filepath.WalkDir(filepath.Join(repo, "objects"), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil // it stays until the next time
		case entry.IsDir() && entry.Name() == "info":
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		dated := path
		if extension := filepath.Ext(path); extension != "" {
			dated = strings.TrimSuffix(path, extension) + ".pack" // git renews the pack, not its index
		}
		if time.Unix(0, disk.StampOf(dated).Modified).Before(before) && os.Remove(path) == nil {
			pruned++
		}
		return nil
	})
	return pruned
}
