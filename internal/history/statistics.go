package history

import (
	"context"
	"slices"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
)

const (
	day = 24 * time.Hour
	// TrendDays is how far a trend looks back. Its days are the 24 hours before now, and so on.
	TrendDays = 30
	// StatisticsJobs is how many of the latest jobs Statistics reads, so that its cost does not grow with the history.
	StatisticsJobs = 3000
)

// Tally counts jobs. Passed and Failed are those that really ran and judged the code.
type Tally struct {
	Passed, Failed, Cached int
	Saved                  time.Duration // what the cached jobs would have taken
}

// Execution is one time that a check ran.
type Execution struct {
	Passed   bool
	At       time.Time
	Duration time.Duration
}

// Series is what became of some jobs.
type Series struct {
	Tally
	Days       [TrendDays]Tally // the oldest first
	Executions []Execution      // the oldest first
}

// Median is the middle duration of the executions, or 0 without any.
func (s *Series) Median() time.Duration {
	if len(s.Executions) == 0 {
		return 0
	}
	durations := make([]time.Duration, len(s.Executions))
	for i, execution := range s.Executions {
		durations[i] = execution.Duration
	}
	slices.Sort(durations)
	return (durations[(len(durations)-1)/2] + durations[len(durations)/2]) / 2
}

// Statistics sums up the latest jobs, together and by check.
type Statistics struct {
	All     Series
	ByCheck map[string]*Series
	Since   time.Time // of the oldest job read
}

// Statistics covers the latest jobs. An empty repo or name matches all.
func (r *Reader) Statistics(ctx context.Context, repo, name string) (*Statistics, error) {
	timings, err := r.store.Timings(ctx, repo, name, StatisticsJobs)
	statistics, now := &Statistics{ByCheck: map[string]*Series{}}, time.Now()
	for _, timing := range slices.Backward(timings) {
		if statistics.Since.IsZero() {
			statistics.Since = timing.At
		}
		judged := timing.Outcome == verdict.Passed || timing.Outcome == verdict.Failed
		if !judged || !timing.Ran && !timing.Cached {
			continue
		}
		if statistics.ByCheck[timing.Name] == nil {
			statistics.ByCheck[timing.Name] = &Series{}
		}
		took := time.Duration(timing.Micros) * time.Microsecond
		execution := Execution{Passed: timing.Outcome == verdict.Passed, At: timing.At, Duration: took}
		statistics.All.add(execution, timing.Cached, now)
		statistics.ByCheck[timing.Name].add(execution, timing.Cached, now)
	}
	return statistics, err
}

func (s *Series) add(execution Execution, cached bool, now time.Time) {
	s.count(execution, cached)
	if age := int(max(0, now.Sub(execution.At)) / day); age < TrendDays {
		s.Days[TrendDays-1-age].count(execution, cached)
	}
	if !cached {
		s.Executions = append(s.Executions, execution)
	}
}

func (t *Tally) count(execution Execution, cached bool) {
	switch {
	case cached:
		t.Cached++
		t.Saved += execution.Duration
	case execution.Passed:
		t.Passed++
	default:
		t.Failed++
	}
}

// Trends counts, by signature, the sightings on each of the last TrendDays days, the oldest first.
func (r *Reader) Trends(ctx context.Context, records []finding.Record) (map[string][]int, error) {
	ids := make([]string, len(records))
	for i, record := range records {
		ids[i] = record.ID
	}
	return r.store.SightingsByDay(ctx, ids, time.Now().Add(-TrendDays*day), TrendDays)
}
