package retention

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"actiond/internal/store"
	"actiond/internal/testing/testkit"
)

func hour(n int) time.Time { return time.Unix(int64(n)*3600, 0) }

func TestRunsMeetsTheLimitsAndSparesWhatMustStay(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var outputs []store.Output
		protected := map[string]bool{}
		for i := range rapid.IntRange(0, 12).Draw(t, "runs") {
			run := store.Output{RunID: fmt.Sprint(i), RunEnded: hour(i + 1)}
			if rapid.IntRange(0, 5).Draw(t, "live") == 0 {
				run.RunEnded = time.Time{}
			}
			for range rapid.IntRange(1, 3).Draw(t, "jobs") {
				run.Folder, run.TagResult = fmt.Sprint(rapid.IntRange(0, 15).Draw(t, "folder")), rapid.IntRange(0, 9).Draw(t, "tag") == 0
				protected[run.RunID] = protected[run.RunID] || run.TagResult || run.RunEnded.IsZero()
				outputs = append(outputs, run)
			}
		}
		slices.SortStableFunc(outputs, func(a, b store.Output) int { return a.RunEnded.Compare(b.RunEnded) })
		limit := Limit{Before: hour(rapid.IntRange(0, 13).Draw(t, "before")), Bytes: rapid.Int64Range(1, 10).Draw(t, "bytes"), Spare: hour(100)}
		runs, jobs := Runs(outputs, limit, true, func(string) int64 { return 1 })

		// size counts the folders that only unprotected runs keep, with these deleted.
		size := func(deleted []string) int64 {
			folders := map[string]bool{}
			for _, output := range outputs {
				folders[output.Folder] = folders[output.Folder] || !slices.Contains(deleted, output.RunID)
			}
			for _, output := range outputs {
				if protected[output.RunID] || !folders[output.Folder] {
					delete(folders, output.Folder)
				}
			}
			return int64(len(folders))
		}
		for _, output := range outputs {
			deleted, old := slices.Contains(runs, output.RunID), output.RunEnded.Before(limit.Before)
			switch {
			case deleted && protected[output.RunID], !deleted && old && !protected[output.RunID]:
				t.Fatalf("run %s: deleted %t", output.RunID, deleted)
			case deleted && !old && size(runs[:slices.Index(runs, output.RunID)]) <= limit.Bytes:
				t.Fatalf("run %s was deleted within the budget", output.RunID)
			case deleted:
				jobs--
			}
		}
		if size(runs) > limit.Bytes || jobs != 0 {
			t.Fatalf("%d bytes stay, and the count of jobs is off by %d", size(runs), jobs)
		}
	})
}
