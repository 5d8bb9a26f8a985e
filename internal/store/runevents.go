package store

import (
	"context"
	"time"

	"actiond/internal/forge/github"
)

// AddRunEvent stores the news that a run has ended, unless webhook or poll has brought it before.
func (t Tx) AddRunEvent(ctx context.Context, repo string, run github.Run, now time.Time) (added bool, err error) {
	return t.changes(ctx, `INSERT INTO run_events (repo, run_id, attempt, received_at, tries, handled, run)
		VALUES ($1, $2, $3, $4, 0, '', $5) ON CONFLICT DO NOTHING`,
		repo, run.ID, run.Attempt, at(now), document{run})
}

// PendingRunEvents returns those not yet handled. One that could not be handled comes after the others.
func (q Queries) PendingRunEvents(ctx context.Context, repo string, most int) ([]github.Run, error) {
	return selectAll(ctx, q, documentColumn[github.Run],
		`SELECT run FROM run_events WHERE repo = $1 AND handled = '' ORDER BY tries, received_at`+limit(most), repo)
}

// TriedRunEvent notes how an event was handled. With an empty word it stays pending.
func (t Tx) TriedRunEvent(ctx context.Context, repo string, run github.Run, handled string) error {
	return t.exec(ctx, `UPDATE run_events SET tries = tries + 1, handled = $4
		WHERE repo = $1 AND run_id = $2 AND attempt = $3`, repo, run.ID, run.Attempt, handled)
}

// ForgetRunEvents deletes the handled events from before a time, but for the latest.
func (t Tx) ForgetRunEvents(ctx context.Context, before time.Time) error {
	return t.exec(ctx, `DELETE FROM run_events WHERE handled <> '' AND received_at < $1
		AND received_at < (SELECT MAX(received_at) FROM run_events)`, at(before))
}

// LatestRunEvent returns when the last event came, or the zero time.
func (q Queries) LatestRunEvent(ctx context.Context) (latest time.Time, err error) {
	err = q.selectInto(ctx, []any{micros{&latest}}, `SELECT MAX(received_at) FROM run_events`)
	return latest, err
}

// PollCursor reads where the polling of a repository stands into cursor, if it has begun.
func (q Queries) PollCursor(ctx context.Context, repo string, cursor any) error {
	return q.selectInto(ctx, []any{document{cursor}}, `SELECT position FROM poll_cursors WHERE repo = $1`, repo)
}

// SavePollCursor stores where the polling of a repository stands.
func (t Tx) SavePollCursor(ctx context.Context, repo string, cursor any) error {
	return t.exec(ctx, `INSERT INTO poll_cursors (repo, position) VALUES ($1, $2)
		ON CONFLICT (repo) DO UPDATE SET position = excluded.position`, repo, document{cursor})
}
