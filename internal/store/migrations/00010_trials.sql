-- The runs of a fix are marked, and so is a job that was skipped behind a need that did not pass.

-- +goose Up
ALTER TABLE runs ADD COLUMN trial TEXT NOT NULL DEFAULT '';
DROP INDEX runs_by_branch;
CREATE INDEX runs_by_branch ON runs (repo_id, ref, created_at) WHERE trial = '';
UPDATE jobs SET detail = '{"blocked":true,' || substr(detail, 2)
WHERE outcome = 'skipped' AND detail LIKE '{"outcome":"skipped","reason":"it needs %, which did not pass"%';
