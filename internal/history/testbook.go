package history

import (
	"context"
	"slices"
	"sync"
	"time"

	"actiond/internal/core/testrun"
	"actiond/internal/logs/testlog"
	"actiond/internal/store"
)

const (
	// MostResults is how many of a repository's latest test results are summed up.
	MostResults = 1_000_000
	// readingTime is how long one question may read. The next goes on from there.
	readingTime = 40 * time.Millisecond
	keptBooks   = 4
)

// TestName tells a test from all others of its repository.
type TestName struct {
	Check string
	testrun.Name
}

// testBook has the results of a repository's latest jobs. It is filled from the jobs' folders when someone asks,
// so that a check pays nothing for it.
type testBook struct {
	mu      sync.Mutex
	names   []TestName
	numbers map[TestName]int32 // into names
	byJob   map[string][]testResult
}

type testResult struct {
	took   time.Duration
	test   int32
	failed bool
}

// testedJob is a job with the tests that it has really run.
type testedJob struct {
	store.Timing
	results []testResult
}

// Reading says how much of the history an answer covers.
type Reading struct {
	Covered int // results
	Since   time.Time
	Unread  int // jobs that the next questions will add
}

// withTests hands use a repository's latest jobs, the newest first.
func (r *Reader) withTests(ctx context.Context, repo string, use func(*testBook, []testedJob)) (Reading, error) {
	chosen, err := r.choose(ctx, repo)
	if err != nil {
		return Reading{}, err
	}
	timings, err := r.store.Timings(ctx, chosen, "", StatisticsJobs)
	if err != nil {
		return Reading{}, err
	}
	book := &testBook{}
	if known, found, _ := r.books.PeekOrAdd(chosen, book); found {
		book = known
	}
	book.mu.Lock()
	defer book.mu.Unlock()
	isUnjudged := func(job store.Timing) bool { return !job.Ran || job.Outcome == "" }
	jobs, reading := book.update(slices.DeleteFunc(timings, isUnjudged), r.home.Job)
	use(book, jobs)
	return reading, nil
}

// update reads the jobs that are new, and forgets those that are no longer among the latest.
func (b *testBook) update(latest []store.Timing, folderOf func(id string) string) (jobs []testedJob, reading Reading) {
	if b.numbers == nil || len(b.names) > 2*MostResults { // most names have then long been unused
		b.names, b.numbers, b.byJob = nil, map[TestName]int32{}, nil
	}
	kept, deadline := map[string][]testResult{}, time.Now().Add(readingTime)
	for _, job := range latest {
		if reading.Covered >= MostResults {
			break
		}
		results, isRead := b.byJob[job.JobID]
		if !isRead && time.Now().After(deadline) {
			reading.Unread++
			continue
		}
		if !isRead {
			results = b.read(job.Name, folderOf(job.JobID))
		}
		if kept[job.JobID] = results; len(results) > 0 {
			jobs, reading.Covered, reading.Since = append(jobs, testedJob{job, results}), reading.Covered+len(results), job.At
		}
	}
	b.byJob = kept
	return jobs, reading
}

// read returns one result for each name. Of several, a failure counts.
func (b *testBook) read(check, jobDir string) (results []testResult) {
	places := map[int32]int{}
	for c := range testlog.Read(jobDir) {
		if c.Reused || c.Outcome == testrun.Skipped {
			continue
		}
		result := testResult{took: c.Duration, test: b.number(TestName{check, c.Name}), failed: c.Outcome == testrun.Failed}
		if at, isRepeated := places[result.test]; !isRepeated {
			places[result.test], results = len(results), append(results, result)
		} else if result.failed {
			results[at] = result
		}
	}
	return slices.Clone(results) // without the room that it has grown
}

func (b *testBook) number(name TestName) int32 {
	number, known := b.numbers[name]
	if !known {
		number = int32(len(b.names))
		b.numbers[name], b.names = number, append(b.names, name)
	}
	return number
}
