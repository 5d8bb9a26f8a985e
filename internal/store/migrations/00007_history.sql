-- For each branch's latest run, and for one check's history in one repository.

-- +goose Up
CREATE INDEX runs_by_branch ON runs (repo_id, ref, created_at);
CREATE INDEX jobs_by_check ON jobs (repo, name, created_at);
