package store

import (
	"context"
	"time"
)

// Output ties a job to the folder that holds its log and artifacts.
type Output struct {
	RunID     string
	Folder    string    // the job's id, or that of the job whose pass it reuses
	RunEnded  time.Time // zero while the run is live
	TagResult bool      // the job made artifacts for a tag
}

// Outputs lists every job's folder, by the end of its run, the oldest first.
func (q Queries) Outputs(ctx context.Context) ([]Output, error) {
	type row struct {
		job   Job
		ended time.Time
	}
	rows, err := selectAll(ctx, q, func(r *row) []any {
		return []any{&r.job.ID, &r.job.RunID, &r.job.SourceID, micros{&r.ended}, document{&r.job.JobDetail}}
	}, `SELECT jobs.id, run_id, source_id, runs.ended_at,
		CASE WHEN ref LIKE 'refs/tags/%' AND trial = '' THEN jobs.detail ELSE '{}' END
		FROM jobs JOIN runs ON runs.id = run_id ORDER BY runs.ended_at, run_id`)
	outputs := make([]Output, len(rows))
	for i, r := range rows {
		outputs[i] = Output{RunID: r.job.RunID, Folder: r.job.OutputID(), RunEnded: r.ended, TagResult: len(r.job.Artifacts) > 0}
	}
	return outputs, err
}

// DeleteRuns deletes those of the runs that have ended, with their jobs and passes.
func (t Tx) DeleteRuns(ctx context.Context, ids []string) error {
	where := &conditions{}
	where.in("id", ids)
	where.add("ended_at <> 0")
	return t.exec(ctx, `DELETE FROM runs`+where.String(), where.args...)
}
