-- Each filter of a list has an index that yields its rows in order.

-- +goose Up
ALTER TABLE jobs ADD COLUMN repo TEXT NOT NULL DEFAULT '';
CREATE INDEX jobs_by_repo ON jobs (repo, created_at);
CREATE INDEX jobs_by_name ON jobs (name, created_at);
CREATE INDEX jobs_by_status ON jobs (status, created_at) WHERE status <> 'done' AND status <> 'failed';
CREATE INDEX runs_by_ref ON runs (ref, created_at);
