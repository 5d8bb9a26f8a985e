package workspace

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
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
	for _, repo := range repoFolders(repos) {
		all = append(all, storedIn(repo)...)
	}
	slices.SortFunc(all, func(a, b Stored) int { return a.Used.Compare(b.Used) })
	return all
}

// repoFolders returns the folders that git.Repo.Dir has named. Others may be a stranger's.
func repoFolders(repos string) []string {
	var folders []string
	for _, dir := range append(subfolders(repos), subfolders(home.InPlainSight(repos))...) {
		if git.IsRepoDir(dir) {
			folders = append(folders, filepath.Join(repos, filepath.Base(dir)))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func storedIn(repo string) (stored []Stored) {
	dirs := subfolders(repo)
	if twin := home.InPlainSight(repo); twin != repo {
		dirs = append(dirs, subfolders(twin)...)
	}
	for _, dir := range dirs {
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
	state := disk.StampOf(filepath.Join(dir, stateFile))
	return time.Unix(0, cmp.Or(state.Modified, disk.StampOf(dir).Modified))
}

// Remove deletes the workspace, unless a run holds it or has used it since it was listed.
func (s Stored) Remove() (removed bool, err error) {
	isIdle := func() bool { return !lastUse(s.Dir).After(s.Used) }
	return disk.RemoveIdle(s.Dir, filepath.Join(s.Dir, stateFile), isIdle)
}

// PruneSnapshots deletes the private objects last written before the given time.
// Repositories with a busy workspace, or for whose folder inUse holds, are left alone.
func PruneSnapshots(repos string, before time.Time, inUse func(dir string) bool) (pruned int) {
	for _, repo := range repoFolders(repos) {
		if !inUse(repo) {
			pruned += pruneObjects(repo, before)
		}
	}
	return pruned
}

func pruneObjects(repo string, before time.Time) int {
	for _, stored := range storedIn(repo) {
		lock, err := disk.TryLock(stored.Dir + ".lock")
		if err != nil {
			return 0
		}
		defer lock.Close()
	}
	return git.PruneObjects(repo, before)
}
