package queue

import (
	"context"
	"database/sql"
	"encoding/json"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// requeue does not count the lost attempt against the task.
const requeue = `UPDATE river_job SET state = 'available', max_attempts = max_attempts + 1 WHERE state = 'running'`

const reapInterval = 3 * time.Second

// startReaper requeues the tasks that the database calls running while nobody
// does them, as happens when it goes away in the middle of a fetch or a
// completion. River's own rescue cannot tell those from long tasks.
func (q *Queue) startReaper(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var reaper sync.WaitGroup
	reaper.Go(func() {
		var suspects map[claim]bool
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(reapInterval):
			}
			idle, _ := q.idleClaims(context.WithoutCancel(ctx)) // the next round tries again
			for claim := range idle {
				if suspects[claim] { // seen once, it may just be starting or ending
					_, _ = q.db.ExecContext(context.WithoutCancel(ctx), requeue+` AND id = $1 AND attempt = $2`, claim.id, claim.attempt)
				}
			}
			suspects = idle
		}
	})
	return func() {
		cancel()
		reaper.Wait()
	}
}

// noteWorking tells the reaper which tasks are being done.
func (q *Queue) noteWorking(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	q.working.Store(job.ID, nil)
	defer q.working.Delete(job.ID)
	return work(ctx)
}

type claim struct{ id, attempt int64 }

func (q *Queue) idleClaims(ctx context.Context) (map[claim]bool, error) {
	rows, err := q.db.QueryContext(ctx, `SELECT id, attempt FROM river_job WHERE state = 'running'`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	idle := map[claim]bool{}
	for rows.Next() {
		var running claim
		if err := rows.Scan(&running.id, &running.attempt); err != nil {
			return nil, err
		}
		if _, working := q.working.Load(running.id); !working {
			idle[running] = true
		}
	}
	return idle, rows.Err()
}

// CopyTo adds the unfinished tasks to another queue, within its transaction.
func (q *Queue) CopyTo(ctx context.Context, other *Queue, tx *sql.Tx) error {
	const page = 1000
	params := river.NewJobListParams().First(page).Kinds(task{}.Kind()).
		States(rivertype.JobStateAvailable, rivertype.JobStateScheduled, rivertype.JobStateRetryable, rivertype.JobStateRunning)
	for {
		list, err := q.client.JobList(ctx, params)
		if err != nil || len(list.Jobs) == 0 {
			return err
		}
		for _, job := range list.Jobs {
			var args task
			if err := json.Unmarshal(job.EncodedArgs, &args); err != nil {
				return err
			}
			if err := other.Add(ctx, tx, Kind(job.Queue), args.ID, job.ScheduledAt); err != nil {
				return err
			}
		}
		params = params.After(list.LastCursor)
	}
}
