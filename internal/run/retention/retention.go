// Package retention decides which runs and workspaces have been kept long enough.
package retention

import (
	"errors"
	"time"

	"actiond/internal/run/workspace"
	"actiond/internal/store"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
)

// Period is how often the limits are applied.
const Period = 6 * time.Hour

// DaysAgo returns the time before which something is that old.
func DaysAgo(days int) time.Time {
	const maxDays = 100 * 365 // keeps an absurd age from overflowing into a recent one
	return time.Now().Add(-time.Duration(min(days, maxDays)) * 24 * time.Hour)
}

// Limit is an age and a disk budget.
type Limit struct {
	Before time.Time // what is older goes; the zero time keeps all
	Bytes  int64     // past it the oldest go early; 0 means no budget
	Spare  time.Time // the budget takes nothing newer
}

// OfRuns is the limit that the settings put on runs and their output.
func OfRuns(kept config.Retention) Limit { return newLimit(kept.Days, kept.OutputMB, time.Hour) }

// OfWorkspaces is the limit that the settings put on workspaces.
func OfWorkspaces(kept config.Retention) Limit {
	return newLimit(kept.WorkspaceDays, kept.WorkspaceMB, 24*time.Hour)
}

func newLimit(days int, megabytes int64, spare time.Duration) Limit {
	limit := Limit{Bytes: min(megabytes, 1<<40) << 20, Spare: time.Now().Add(-spare)}
	if days > 0 {
		limit.Before = DaysAgo(days)
	}
	return limit
}

func (l Limit) takes(last time.Time, total int64) bool {
	return last.Before(l.Before) || l.Bytes > 0 && total > l.Bytes && last.Before(l.Spare)
}

// Runs chooses the runs to delete, and counts their jobs. outputs come as the
// store lists them. A folder that several jobs share is freed by the last of them.
func Runs(outputs []store.Output, limit Limit, keepTags bool, sizeOf func(folder string) int64) (runs []string, jobs int) {
	users, sizes, total := map[string]int{}, map[string]int64{}, int64(0)
	kept := map[string]bool{}
	for _, output := range outputs {
		if users[output.Folder]++; users[output.Folder] == 1 && limit.Bytes > 0 {
			sizes[output.Folder] = sizeOf(output.Folder)
			total += sizes[output.Folder]
		}
		if output.RunEnded.IsZero() || keepTags && output.TagResult {
			kept[output.RunID] = true
		}
	}
	// What must stay does not count, or it would in time push out all else.
	for _, output := range outputs {
		if kept[output.RunID] {
			total -= sizes[output.Folder]
			sizes[output.Folder] = 0
		}
	}
	for _, output := range outputs {
		if len(runs) == 0 || runs[len(runs)-1] != output.RunID {
			if kept[output.RunID] {
				continue
			}
			if !limit.takes(output.RunEnded, total) {
				break
			}
			runs = append(runs, output.RunID)
		}
		jobs++
		if users[output.Folder]--; users[output.Folder] == 0 {
			total -= sizes[output.Folder]
		}
	}
	return runs, jobs
}

// Workspaces deletes the idle workspaces that are past the limit, and counts them.
func Workspaces(repos string, limit Limit) (deleted int, err error) {
	all := workspace.List(repos)
	sizes, total := make([]int64, len(all)), int64(0)
	if limit.Bytes > 0 && len(all) > 0 && all[0].Used.Before(limit.Spare) { // measuring is slow
		for i, stored := range all {
			sizes[i] = disk.Usage(stored.Dir)
			total += sizes[i]
		}
	}
	for i, stored := range all {
		if !limit.takes(stored.Used, total) {
			break
		}
		removed, removeErr := stored.Remove()
		if err = errors.Join(err, removeErr); removed {
			deleted, total = deleted+1, total-sizes[i]
		}
	}
	return deleted, err
}
