package history

import (
	"context"
	"iter"

	"actiond/internal/core/testrun"
	"actiond/internal/logs/testlog"
)

// Test is a case with the check that ran it.
type Test struct {
	Check string `json:"check"`
	testrun.Case
}

// Tests yields the tests of a job, or of each job of a run, that have ended so far.
func (r *Reader) Tests(ctx context.Context, id string) (iter.Seq[Test], error) {
	_, _, jobs, err := r.store.Find(ctx, id)
	return func(yield func(Test) bool) {
		for _, job := range jobs {
			for c := range testlog.Read(r.home.Job(job.OutputID())) {
				if !yield(Test{job.Name, c}) {
					return
				}
			}
		}
	}, err
}
