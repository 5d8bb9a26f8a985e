package store

import (
	"context"
	"strconv"
	"time"

	"actiond/internal/core/verdict"
)

// LatestRuns returns the last run of each repository's most recent refs, the newest first.
func (q Queries) LatestRuns(ctx context.Context, refsPerRepo, most int) ([]Run, error) {
	return selectAll(ctx, q, (*Run).fields, `SELECT `+runColumns+` FROM runs WHERE id IN (
		SELECT (SELECT id FROM runs WHERE repo_id = heads.repo_id AND ref = heads.ref AND created_at = heads.latest AND trial = '' LIMIT 1) FROM (
			SELECT repo_id, ref, latest FROM (
				SELECT repo_id, ref, MAX(created_at) AS latest, ROW_NUMBER() OVER (PARTITION BY repo_id ORDER BY MAX(created_at) DESC) AS place
				FROM runs WHERE trial = '' GROUP BY repo_id, ref
			) AS ranked WHERE place <= $1 ORDER BY place, latest DESC`+limit(most)+`
		) AS heads
	) ORDER BY created_at DESC`, refsPerRepo)
}

// JobsLeftOut returns the jobs of recent runs on the same tree and ref, for the
// checks that the run itself lacks. The newest come first.
func (q Queries) JobsLeftOut(ctx context.Context, run Run, depth int) ([]Job, error) {
	// Concatenating keeps the planner to the index of trees.
	return selectAll(ctx, q, (*Job).fields, `SELECT `+jobColumns+` FROM jobs WHERE run_id IN (
		SELECT id FROM runs WHERE tree = $1 AND repo_id || '' = $2 AND ref || '' = $3 AND trial = '' ORDER BY created_at DESC`+limit(depth)+`
	) AND name NOT IN (SELECT name FROM jobs WHERE run_id = $4) ORDER BY created_at DESC`, run.Tree, run.RepoID, run.Ref, run.ID)
}

// RepoNames lists the repositories that have runs other than trials.
func (q Queries) RepoNames(ctx context.Context) ([]string, error) {
	return selectAll(ctx, q, column[string], `SELECT name FROM (SELECT DISTINCT repo_name AS name FROM runs) AS names
		WHERE EXISTS (SELECT 1 FROM runs WHERE repo_name = name AND trial = '') ORDER BY name`)
}

// Timing is how one job ended, and what it cost.
type Timing struct {
	Name        string
	Outcome     verdict.Outcome
	At          time.Time
	Ran, Cached bool
	Micros      int64 // that it ran or, if cached, that the pass which it reused did
}

// Timings returns those of the latest jobs, the newest first. An empty repo or name matches all.
func (q Queries) Timings(ctx context.Context, repo, name string, most int) ([]Timing, error) {
	where := &conditions{}
	where.equal("jobs.repo", repo)
	where.equal("jobs.name", name)
	where.add("NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = jobs.run_id AND trial <> '')")
	return selectAll(ctx, q, func(t *Timing) []any {
		return []any{&t.Name, &t.Outcome, micros{&t.At}, &t.Ran, &t.Cached, &t.Micros}
	}, `SELECT jobs.name, jobs.outcome, jobs.created_at, jobs.started_at <> 0, jobs.source_id <> '',
			COALESCE(source.ended_at - source.started_at, CASE WHEN jobs.started_at = 0 THEN 0 ELSE jobs.ended_at - jobs.started_at END)
		FROM jobs LEFT JOIN jobs AS source ON jobs.source_id <> '' AND source.id = jobs.source_id`+where.String()+` ORDER BY jobs.created_at DESC`+limit(most), where.args...)
}

// SightingsByDay counts each signature's sightings in each of the days that follow since.
func (q Queries) SightingsByDay(ctx context.Context, signatureIDs []string, since time.Time, days int) (map[string][]int, error) {
	counts := map[string][]int{}
	if len(signatureIDs) == 0 {
		return counts, nil
	}
	for _, id := range signatureIDs {
		counts[id] = make([]int, days)
	}
	const day = 24 * time.Hour
	where := &conditions{}
	where.add("seen_at >= ? AND seen_at < ?", at(since), at(since.Add(time.Duration(days)*day)))
	where.in("signature_id", signatureIDs)
	type bucket struct {
		id         string
		day, count int
	}
	buckets, err := selectAll(ctx, q, func(b *bucket) []any { return []any{&b.id, &b.day, &b.count} },
		`SELECT signature_id, (seen_at - $1) / `+strconv.FormatInt(day.Microseconds(), 10)+`, COUNT(*) FROM sightings`+where.String()+` GROUP BY 1, 2`, where.args...)
	for _, b := range buckets {
		counts[b.id][b.day] = b.count
	}
	return counts, err
}
