package history

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// How many tests a ranking has, and how many results a test's history.
const (
	rankedTests = 20
	TestResults = 60
)

// TestRecord sums up the times that a test has really run.
type TestRecord struct {
	TestName
	Runs, Failures int
	Flakes         int // how many sets of inputs it has both failed and passed on
	Mean           time.Duration
}

// TestRankings has a repository's most notable tests.
type TestRankings struct {
	Reading
	Tests                      int
	Slowest, Flakiest, Failing []TestRecord
}

// TestRankings covers the latest jobs of a repository. While some are Unread, ask again.
func (r *Reader) TestRankings(ctx context.Context, repo string) (rankings TestRankings, err error) {
	rankings.Reading, err = r.withTests(ctx, repo, func(book *testBook, jobs []testedJob) {
		for test, sum := range sumUp(jobs, len(book.names)) {
			if sum.runs == 0 {
				continue
			}
			record := sum.record(book.names[test])
			rankings.Tests++
			rankings.Slowest = ranked(rankings.Slowest, record, func(t TestRecord) int64 { return int64(t.Mean) })
			rankings.Flakiest = ranked(rankings.Flakiest, record, func(t TestRecord) int64 { return int64(t.Flakes) })
			rankings.Failing = ranked(rankings.Failing, record, func(t TestRecord) int64 { return int64(t.Failures) })
		}
	})
	return rankings, err
}

// ranked adds a record to a ranking if its measure earns it a place.
func ranked(ranking []TestRecord, record TestRecord, measure func(TestRecord) int64) []TestRecord {
	value := measure(record)
	if value == 0 || len(ranking) == rankedTests && value <= measure(ranking[rankedTests-1]) {
		return ranking
	}
	at, _ := slices.BinarySearchFunc(ranking, value, func(other TestRecord, value int64) int {
		return cmp.Or(cmp.Compare(value, measure(other)), -1) // after its equals
	})
	ranking = slices.Insert(ranking, at, record)
	return ranking[:min(len(ranking), rankedTests)]
}

type testSum struct {
	runs, failures, flakes int32
	took                   time.Duration
}

func (s testSum) record(name TestName) TestRecord {
	return TestRecord{
		TestName: name, Runs: int(s.runs), Failures: int(s.failures), Flakes: int(s.flakes),
		Mean: s.took / time.Duration(max(1, s.runs)),
	}
}

// sumUp returns the sums by a test's number.
func sumUp(jobs []testedJob, tests int) []testSum {
	sums, failedWith := make([]testSum, tests), map[string]map[int32]bool{}
	for _, job := range jobs {
		for _, result := range job.results {
			sum := &sums[result.test]
			sum.runs, sum.took = sum.runs+1, sum.took+result.took
			if !result.failed {
				continue
			}
			if sum.failures++; failedWith[job.Key] == nil {
				failedWith[job.Key] = map[int32]bool{}
			}
			failedWith[job.Key][result.test] = true
		}
	}
	for _, job := range jobs {
		failed := failedWith[job.Key]
		for i := 0; i < len(job.results) && len(failed) > 0; i++ {
			if result := job.results[i]; !result.failed && sums[result.test].failures > 0 && failed[result.test] {
				sums[result.test].flakes++
				delete(failed, result.test)
			}
		}
	}
	return sums
}

// TestHistory is one test's record, with its latest results.
type TestHistory struct {
	Reading
	TestRecord
	Results []TestResult // the newest first
}

// TestResult is one time that a test ran.
type TestResult struct {
	Execution
	JobID string
}

// TestHistory is TestRankings for one test.
func (r *Reader) TestHistory(ctx context.Context, repo string, name TestName) (history TestHistory, err error) {
	history.TestName = name
	history.Reading, err = r.withTests(ctx, repo, func(book *testBook, jobs []testedJob) {
		test, isKnown := book.numbers[name]
		if !isKnown {
			return
		}
		history.TestRecord = sumUp(jobs, len(book.names))[test].record(name)
		for _, job := range jobs {
			at := slices.IndexFunc(job.results, func(result testResult) bool { return result.test == test })
			if at >= 0 && len(history.Results) < TestResults {
				execution := Execution{Passed: !job.results[at].failed, At: job.At, Duration: job.results[at].took}
				history.Results = append(history.Results, TestResult{execution, job.JobID})
			}
		}
	})
	return history, err
}
