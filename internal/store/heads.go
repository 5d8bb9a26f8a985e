package store

import "context"

// Head is the tree on which a ref was last checked.
type Head struct {
	RepoID, Ref, Tree string
	Failing           bool // a check has failed there, and has not passed since
}

// unmended holds for a failure, in "jobs" and "runs", that no pass of the whole check on that tree and ref has followed.
// Concatenating keeps the planner to the indexes of trees and of a run's jobs.
const unmended = `jobs.outcome = 'failed' AND NOT EXISTS (
	SELECT 1 FROM runs AS later JOIN jobs AS pass ON pass.run_id = later.id
	WHERE later.tree = runs.tree AND later.created_at > runs.created_at
		AND later.repo_id || later.ref || later.trial = runs.repo_id || runs.ref
		AND pass.name || pass.outcome = jobs.name || 'passed' AND pass.detail NOT LIKE '%"narrowed":true%'
		AND (pass.source_id <> '' OR pass.detail LIKE '%"confirmed":true%'))`

// Heads returns those of all refs, the last checked first.
func (q Queries) Heads(ctx context.Context) ([]Head, error) {
	return selectAll(ctx, q, func(h *Head) []any { return []any{&h.RepoID, &h.Ref, &h.Tree, &h.Failing} },
		`SELECT heads.repo_id, heads.ref, heads.tree, EXISTS (
			SELECT 1 FROM runs JOIN jobs ON jobs.run_id = runs.id
			WHERE runs.tree = heads.tree AND runs.verification = 'fail'
				AND runs.repo_id || runs.ref || runs.trial = heads.repo_id || heads.ref AND `+unmended+`)
		FROM (SELECT repo_id, ref, MAX(created_at) AS at FROM runs WHERE is_head = 1 GROUP BY repo_id, ref) AS latest
		JOIN runs AS heads ON heads.is_head = 1
			AND heads.repo_id = latest.repo_id AND heads.ref = latest.ref AND heads.created_at = latest.at
		ORDER BY latest.at DESC`)
}

// Standing returns the job that speaks for each check on a head: a failure that stands, or else the last.
// The jobs of the last run come first, in their order.
func (q Queries) Standing(ctx context.Context, head Head) ([]Entry, error) {
	return selectAll(ctx, q, (*Entry).fields, `SELECT `+jobColumns+`, `+runColumns+`
		FROM jobs JOIN runs ON runs.id = jobs.run_id WHERE jobs.id IN (
			SELECT id FROM (
				SELECT jobs.id, ROW_NUMBER() OVER (
					PARTITION BY jobs.name ORDER BY CASE WHEN `+unmended+` THEN 0 ELSE 1 END, jobs.created_at DESC) AS place
				FROM runs JOIN jobs ON jobs.run_id = runs.id
				WHERE runs.tree = $1 AND runs.repo_id || runs.ref || runs.trial = $2
			) AS ranked WHERE place = 1
		) ORDER BY runs.created_at DESC, jobs.created_at`, head.Tree, head.RepoID+head.Ref)
}
