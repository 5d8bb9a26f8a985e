package history

import (
	"context"
	"slices"
	"sort"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
)

const (
	// TrendDays is how far a trend looks back.
	TrendDays = 30
	// StatisticsJobs is how many of the latest jobs Statistics reads, so that its cost does not grow with the history.
	StatisticsJobs = 3000
)

// Calendar has the starts of the last TrendDays days, today last.
type Calendar [TrendDays]time.Time

// CalendarAt returns the days up to now, in its time zone.
func CalendarAt(now time.Time) (days Calendar) {
	for i := range days {
		days[i] = time.Date(now.Year(), now.Month(), now.Day()+i+1-TrendDays, 0, 0, 0, 0, now.Location())
	}
	return days
}

// dayOf returns -1 for a time before the first day.
func (c *Calendar) dayOf(t time.Time) int {
	return sort.Search(len(c), func(i int) bool { return c[i].After(t) }) - 1
}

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
func (r *Reader) Statistics(ctx context.Context, repo, name string, days Calendar) (*Statistics, error) {
	statistics := &Statistics{ByCheck: map[string]*Series{}}
	chosen, err := r.choose(ctx, repo)
	if err != nil {
		return statistics, err
	}
	timings, err := r.store.Timings(ctx, chosen, name, StatisticsJobs)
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
		statistics.All.add(execution, timing.Cached, days.dayOf(timing.At))
		statistics.ByCheck[timing.Name].add(execution, timing.Cached, days.dayOf(timing.At))
	}
	return statistics, err
}

func (s *Series) add(execution Execution, cached bool, day int) {
	s.count(execution, cached)
	if day >= 0 {
		s.Days[day].count(execution, cached)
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

// Trends counts, by signature, a repository's sightings on each day. An empty repo matches all.
func (r *Reader) Trends(ctx context.Context, repo string, records []finding.Record, days Calendar) (map[string][]int, error) {
	ids, trends := make([]string, len(records)), map[string][]int{}
	for i, record := range records {
		ids[i], trends[record.ID] = record.ID, make([]int, TrendDays)
	}
	chosen, err := r.choose(ctx, repo)
	if err != nil {
		return trends, err
	}
	bursts, err := r.store.Bursts(ctx, chosen, ids, days[0])
	for _, burst := range bursts {
		trends[burst.SignatureID][max(0, days.dayOf(burst.At))] += burst.Count
	}
	return trends, err
}
