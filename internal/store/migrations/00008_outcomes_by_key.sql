-- Every pass looks for failures with its key, and must not read all the passes before it to do so.

-- +goose Up
DROP INDEX jobs_by_key;
CREATE INDEX jobs_by_key ON jobs (cache_key, outcome, created_at) WHERE started_at <> 0;
