package store

import (
	"context"
	"time"

	"actiond/internal/core/verdict"
)

// RunOfEachRepo returns one run, other than a trial, of each repository that has any.
func (q Queries) RunOfEachRepo(ctx context.Context) ([]Run, error) {
	return selectAll(ctx, q, (*Run).fields, `SELECT `+runColumns+` FROM runs WHERE id IN (
		SELECT (SELECT id FROM runs WHERE repo_id = repos.repo_id AND trial = '' ORDER BY ref DESC, created_at DESC LIMIT 1)
		FROM (SELECT DISTINCT repo_id FROM runs WHERE trial = '' AND repo_id <> '') AS repos)`)
}

// Repo chooses the repositories of a name or, with an ID too, one of them. Without a name it matches all.
type Repo struct{ Name, ID string }

// Timing is how one job ended, and what it cost.
type Timing struct {
	JobID, Key  string
	Name        string
	Outcome     verdict.Outcome
	At          time.Time
	Ran, Cached bool
	Micros      int64 // that it ran or, if cached, that the pass which it reused did
}

// Timings returns those of the latest jobs, the newest first. An empty name matches all.
func (q Queries) Timings(ctx context.Context, repo Repo, name string, most int) ([]Timing, error) {
	where := &conditions{}
	where.equal("jobs.repo", repo.Name)
	where.equal("jobs.repo_id || ''", repo.ID)
	where.equal("jobs.name", name)
	where.add("NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = jobs.run_id AND trial <> '')")
	return selectAll(ctx, q, func(t *Timing) []any {
		return []any{&t.JobID, &t.Key, &t.Name, &t.Outcome, micros{&t.At}, &t.Ran, &t.Cached, &t.Micros}
	}, `SELECT jobs.id, jobs.cache_key, jobs.name, jobs.outcome, jobs.created_at, jobs.started_at <> 0, jobs.source_id <> '',
			COALESCE(source.ended_at - source.started_at, CASE WHEN jobs.started_at = 0 THEN 0 ELSE jobs.ended_at - jobs.started_at END)
		FROM jobs LEFT JOIN jobs AS source ON jobs.source_id <> '' AND source.id = jobs.source_id`+where.String()+` ORDER BY jobs.created_at DESC`+limit(most), where.args...)
}
