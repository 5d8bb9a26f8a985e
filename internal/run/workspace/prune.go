package workspace

import (
	"path/filepath"
	"strings"
	"time"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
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
	lock, err := git.LockObjects(repo)
	if err != nil {
		return 0
	}
	defer lock.Close()
	var old []string
	for _, path := range git.PrivateFiles(repo) {
		dated := path
		if filepath.Base(filepath.Dir(path)) == "pack" {
			dated = strings.TrimSuffix(path, filepath.Ext(path)) + ".pack" // git renews the pack, not its index
		}
		if time.Unix(0, disk.StampOf(dated).Modified).Before(before) {
			old = append(old, path)
		}
	}
	if len(old) == 0 || git.MarkTrimmed(repo) != nil {
		return 0
	}
	for _, path := range old {
		if disk.RemoveAll(path) == nil { // otherwise it stays until the next time
			pruned++
		}
	}
	return pruned
}
