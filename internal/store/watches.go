package store

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"actiond/internal/core/fault"
)

// Watch is a watch on GitHub Actions. Only its owner reads the detail.
type Watch struct {
	ID                 string
	Detail             json.RawMessage
	CreatedAt, EndedAt time.Time
}

const selectWatches = `SELECT id, detail, created_at, ended_at FROM watches `

func (w *Watch) fields() []any {
	return []any{&w.ID, document{&w.Detail}, micros{&w.CreatedAt}, micros{&w.EndedAt}}
}

// PutWatch stores a watch, new or not.
func (t Tx) PutWatch(ctx context.Context, w Watch) error {
	return t.exec(ctx, `INSERT INTO watches (id, detail, created_at, ended_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET detail = excluded.detail, ended_at = excluded.ended_at`, w.ID, document{w.Detail}, at(w.CreatedAt), at(w.EndedAt))
}

// Watch finds a watch by its id, or by the start of it.
func (q Queries) Watch(ctx context.Context, prefix string) (Watch, error) {
	var found []Watch
	var err error
	if first := strings.ToLower(prefix); len(first) >= minPrefix && strings.Trim(first, "0123456789abcdef-") == "" {
		found, err = selectAll(ctx, q, (*Watch).fields, selectWatches+`WHERE id LIKE $1 LIMIT 2`, first+"%")
	}
	switch {
	case err != nil:
		return Watch{}, err
	case len(found) == 0:
		return Watch{}, fault.New(fault.NotFound, "there is no watch %.80q; `actiond watch list` shows them", prefix)
	case len(found) > 1:
		return Watch{}, fault.New(fault.Usage, "several ids start with %q; give more of it", prefix)
	}
	return found[0], nil
}

// Watches lists all watches, the newest first.
func (q Queries) Watches(ctx context.Context) ([]Watch, error) {
	return selectAll(ctx, q, (*Watch).fields, selectWatches+`ORDER BY created_at DESC`)
}

// AddDetection stores what a watch has found.
func (t Tx) AddDetection(ctx context.Context, watchID string, number int, detail any) error {
	return t.exec(ctx, `INSERT INTO detections (watch_id, number, detail) VALUES ($1, $2, $3)`,
		watchID, number, document{detail})
}

// Detections returns those of a watch's detections whose number is above after and at most last.
func Detections[T any](ctx context.Context, q Queries, watchID string, after, last int) ([]T, error) {
	return selectAll(ctx, q, documentColumn[T],
		`SELECT detail FROM detections WHERE watch_id = $1 AND number > $2 AND number <= $3 ORDER BY number`, watchID, after, last)
}

// PruneWatches deletes all but the given number of ended watches.
func (t Tx) PruneWatches(ctx context.Context, keep int) error {
	err := t.exec(ctx, `DELETE FROM watches WHERE ended_at > 0
		AND id NOT IN (SELECT id FROM watches ORDER BY ended_at DESC`+limit(keep)+`)`)
	if err == nil {
		err = t.exec(ctx, `DELETE FROM detections WHERE watch_id NOT IN (SELECT id FROM watches)`)
	}
	return err
}
