package retention

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"

	"actiond/internal/logs/joblog"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

// elbowRoom is what the database may need to start, and to delete rows.
const elbowRoom = 8 << 20

// MakeRoom is the start of deleting everything from a full disk, where the database cannot be
// written. It deletes idle workspaces, then the largest jobs' output, until there is room for the rest.
func MakeRoom(dir home.Dir) {
	if hasRoom(dir) {
		return
	}
	_, _ = Workspaces(dir.Repos(), Limit{Before: time.Now()}) // the clean-up itself reports what stays
	jobs, _ := os.ReadDir(dir.Job(""))
	// Logs go first, because without the database we cannot tell which artifacts a waiting run has made.
	for _, part := range []func(job string) string{joblog.Path, filepath.Clean} {
		sizes := map[string]int64{}
		for _, job := range jobs {
			if path := part(dir.Job(job.Name())); uuid.Validate(job.Name()) == nil {
				sizes[path] = disk.Usage(path)
			}
		}
		largestFirst := func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) }
		for _, path := range slices.SortedFunc(maps.Keys(sizes), largestFirst) {
			if hasRoom(dir) {
				return
			}
			_ = disk.RemoveAll(path)
		}
	}
}

func hasRoom(dir home.Dir) bool {
	var space unix.Statfs_t
	return unix.Statfs(string(dir), &space) != nil || space.Bavail*uint64(space.Bsize) >= elbowRoom
}
