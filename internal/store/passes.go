package store

import (
	"context"
	"time"
)

// Passes returns, by key, the jobs that passed with one of the keys since the given time.
func (q Queries) Passes(ctx context.Context, keys []string, since time.Time) (map[string]Job, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	where := &conditions{}
	where.in("passes.cache_key", keys)
	where.add("passed_at > ?", at(since))
	jobs, err := selectAll(ctx, q, (*Job).fields, `SELECT `+jobColumns+` FROM passes JOIN jobs ON jobs.id = job_id`+where.String(), where.args...)
	passes := make(map[string]Job, len(jobs))
	for _, job := range jobs {
		passes[job.Key] = job
	}
	return passes, err
}

// LatestPasses returns the latest jobs that passed with a base key since the given time.
func (q Queries) LatestPasses(ctx context.Context, base string, since time.Time, most int) ([]Job, error) {
	return selectAll(ctx, q, (*Job).fields, `SELECT `+jobColumns+` FROM passes JOIN jobs ON jobs.id = job_id
		WHERE base_key = $1 AND passed_at > $2 ORDER BY passed_at DESC`+limit(most), base, at(since))
}

// KeepPass lets later runs reuse the job's pass, unless the same check has
// failed since the job ended. With a base key, LatestPasses finds it too.
func (t Tx) KeepPass(ctx context.Context, job Job, base string) error {
	return t.exec(ctx, `INSERT INTO passes (cache_key, job_id, passed_at, base_key)
		SELECT cache_key, id, ended_at, $2 FROM jobs AS passed WHERE id = $1 AND NOT EXISTS (
			SELECT 1 FROM jobs WHERE cache_key = passed.cache_key AND started_at <> 0
				AND outcome IN ('failed', 'error') AND ended_at >= passed.ended_at)
		ON CONFLICT (cache_key) DO UPDATE
		SET job_id = excluded.job_id, passed_at = excluded.passed_at, base_key = excluded.base_key`, job.ID, base)
}

// NarrowPasses has the passes with that base key count only for their own keys.
func (t Tx) NarrowPasses(ctx context.Context, base string) error {
	return t.exec(ctx, `UPDATE passes SET base_key = '' WHERE base_key = $1 AND base_key <> ''`, base)
}

// DropPasses forgets the passes with these keys.
func (t Tx) DropPasses(ctx context.Context, keys ...string) error {
	where := &conditions{}
	where.in("cache_key", keys)
	return t.exec(ctx, `DELETE FROM passes`+where.String(), where.args...)
}
