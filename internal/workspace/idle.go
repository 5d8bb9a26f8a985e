package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"actiond/internal/disk"
)

// FixPrefix and a number name the folder of a fix, in which its agent's caches stay. It is locked and pruned like a workspace.
const FixPrefix = "fix-"

// Stored is a workspace as it lies on disk.
type Stored struct {
	Dir  string
	Used time.Time
}

// List returns the workspaces under the folder of all repositories, the longest idle first.
func List(repos string) (all []Stored) {
	for _, repo := range subfolders(repos) {
		all = append(all, storedIn(repo)...)
	}
	slices.SortFunc(all, func(a, b Stored) int { return a.Used.Compare(b.Used) })
	return all
}

func storedIn(repo string) (stored []Stored) {
	for _, dir := range subfolders(repo) {
		if _, err := strconv.Atoi(strings.TrimPrefix(filepath.Base(dir), FixPrefix)); err == nil {
			stored = append(stored, Stored{Dir: dir, Used: lastUse(dir)})
		}
	}
	return stored
}

func subfolders(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func lastUse(dir string) time.Time {
	state := disk.StampOf((&Workspace{dir: dir}).stateFile())
	return time.Unix(0, cmp.Or(state.Modified, disk.StampOf(dir).Modified))
}

// Remove deletes the workspace, unless a run holds it or has used it since it was listed.
func (s Stored) Remove() (removed bool, err error) {
	return disk.RemoveIdle(s.Dir, (&Workspace{dir: s.Dir}).stateFile(), func() bool { return !lastUse(s.Dir).After(s.Used) })
}

// PruneSnapshots deletes the private objects last written before the given
// time. Git renews an object's time whenever a snapshot stores it again.
// Repositories with a busy workspace, or for whose folder inUse holds, are left alone.
func PruneSnapshots(repos string, before time.Time, inUse func(dir string) bool) (pruned int) {
	for _, repo := range subfolders(repos) {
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
