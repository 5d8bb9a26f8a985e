package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/verdict"
)

// filled returns a store of runs with five jobs each. The rare repository,
// check and statuses occur in the oldest hundred runs only, where a scan finds them last.
func filled(t testing.TB, jobs int, at func(run int) time.Time) *Store {
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "engine.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	err = db.Write(t.Context(), func(tx Tx) (err error) {
		for i := 0; i < jobs/5 && err == nil; i++ {
			run := Run{ID: uuid.NewString(), RepoName: "busy", Ref: "refs/heads/main", EventID: fmt.Sprint("event-", i), CreatedAt: at(i), EndedAt: at(i)}
			members := make([]Job, 5)
			for j := range members {
				members[j] = Job{ID: uuid.NewString(), RunID: run.ID, Name: fmt.Sprint("check-", j), State: Ended, CreatedAt: at(i)}
			}
			if i < 100 {
				run.RepoName, run.Ref, members[0].Name = "rare", "refs/heads/rare", "rare"
				members[1].Outcome, members[2].Outcome = verdict.Failed, verdict.Cancelled
			}
			err = tx.InsertRun(t.Context(), run, members, nil)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func everySecond(run int) time.Time { return time.Unix(int64(1_700_000_000+run), 0) }

type listQuery interface{ query() (string, []any) }

// lists names each filter by the index that must serve it.
func lists() map[string]listQuery {
	page := RunFilter{Limit: 100}
	return map[string]listQuery{
		"jobs_by_time":        JobFilter{RunFilter: page},
		"jobs_by_time before": JobFilter{RunFilter: RunFilter{Before: everySecond(150), Limit: 100}},
		"jobs_by_time done":   JobFilter{RunFilter: page, Status: verdict.StatusDone},
		"jobs_by_repo":        JobFilter{RunFilter: RunFilter{RepoName: "rare", Limit: 100}},
		"jobs_by_name":        JobFilter{RunFilter: page, Name: "rare"},
		"jobs_failed":         JobFilter{RunFilter: page, Status: verdict.StatusFailed},
		"jobs_by_status":      JobFilter{RunFilter: page, Status: verdict.StatusCancelled},
		"runs_by_event jobs":  JobFilter{RunFilter: RunFilter{EventID: "event-7", Limit: 100}},
		"jobs_that_ran":       JobFilter{RunFilter: RunFilter{RepoID: "id", Before: everySecond(150), Limit: 1}, Name: "rare", Outcome: verdict.Passed, Ran: true},
		"runs_by_time":        page,
		"runs_by_repo":        RunFilter{RepoName: "rare", Limit: 100},
		"runs_by_ref":         RunFilter{Ref: "refs/heads/rare", Limit: 100},
		"runs_by_event":       RunFilter{EventID: "event-7", Limit: 100},
		"runs_unfinished":     RunFilter{Unfinished: true},
	}
}

const fullSort = "USE TEMP B-TREE FOR ORDER BY"

// planOf holds at every size, because we have SQLite gather no statistics.
func planOf(t *testing.T, db *Store, filter listQuery) []string {
	query, args := filter.query()
	steps, err := selectAll(t.Context(), db.Queries, func(step *string) []any { return []any{new(int), new(int), new(int), step} }, "EXPLAIN QUERY PLAN "+query, args...)
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

func TestEveryListFilterUsesItsIndex(t *testing.T) {
	db := filled(t, 5, everySecond)
	for name, filter := range lists() {
		steps := planOf(t, db, filter)
		index, _, _ := strings.Cut(name, " ")
		sortsAll := slices.Contains(steps, fullSort) && index != "runs_by_event" // an event has few rows
		if !strings.Contains(steps[0], "INDEX "+index) || sortsAll {
			t.Errorf("%s: %q", name, steps)
		}
	}
}

func TestNoCombinationOfFiltersSortsAllJobs(t *testing.T) {
	db := filled(t, 5, everySecond)
	for _, status := range []verdict.Status{"", verdict.StatusDone, verdict.StatusFailed, verdict.StatusRunning} {
		for _, repo := range []string{"", "rare"} {
			for _, name := range []string{"", "rare"} {
				for _, before := range []time.Time{{}, everySecond(1)} {
					filter := JobFilter{RunFilter: RunFilter{RepoName: repo, Before: before, Limit: 1}, Name: name, Status: status}
					if steps := planOf(t, db, filter); slices.Contains(steps, fullSort) {
						t.Errorf("%+v: %q", filter, steps)
					}
				}
			}
		}
	}
}

func TestPagesMissNoJobAmongThoseOfOneInstant(t *testing.T) {
	db := filled(t, 50, func(run int) time.Time { return everySecond(run / 4) })
	seen, filter := map[string]bool{}, JobFilter{RunFilter: RunFilter{Limit: 7}}
	for range 8 {
		page, err := db.Jobs(t.Context(), filter)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range page {
			seen[entry.Job.ID], filter.Before, filter.BeforeID = true, entry.Job.CreatedAt, entry.Job.ID
		}
	}
	if len(seen) != 50 {
		t.Errorf("the pages hold %d of 50 jobs", len(seen))
	}
}

func BenchmarkLists(b *testing.B) {
	sizes := []int{1_000, 100_000}
	stores := []*Store{filled(b, sizes[0], everySecond), filled(b, sizes[1], everySecond)}
	atBothSizes := func(name string, read func(db *Store, oldest string) error) {
		for i, db := range stores {
			oldest, _ := db.Jobs(b.Context(), JobFilter{RunFilter: RunFilter{EventID: "event-0"}})
			b.Run(fmt.Sprint(name, "/", sizes[i]), func(b *testing.B) {
				for b.Loop() {
					if err := read(db, oldest[0].Job.ID); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
	atBothSizes("get", func(db *Store, id string) error {
		target, err := db.Resolve(b.Context(), id)
		if err == nil {
			_, err = db.Run(b.Context(), target.RunID)
		}
		if err == nil {
			_, err = db.Job(b.Context(), target.JobID)
		}
		return err
	})
	for name, filter := range lists() {
		atBothSizes(name, func(db *Store, _ string) (err error) {
			if jobs, ok := filter.(JobFilter); ok {
				_, err = db.Jobs(b.Context(), jobs)
			} else {
				_, err = db.Runs(b.Context(), filter.(RunFilter))
			}
			return err
		})
	}
}
