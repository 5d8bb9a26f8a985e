-- Written in the SQL that SQLite and PostgreSQL share. Times are Unix microseconds.

-- +goose Up
CREATE TABLE runs (
    id           TEXT PRIMARY KEY,
    repo_id      TEXT NOT NULL,
    repo_name    TEXT NOT NULL,
    ref          TEXT NOT NULL,
    commit_id    TEXT NOT NULL,
    tree         TEXT NOT NULL,
    event_id     TEXT NOT NULL,
    owner        TEXT NOT NULL,
    verification TEXT NOT NULL,
    detail       TEXT NOT NULL,
    work         TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    ended_at     BIGINT NOT NULL
);
CREATE INDEX runs_by_time ON runs (created_at);
CREATE INDEX runs_by_repo ON runs (repo_name, created_at);
CREATE INDEX runs_by_tree ON runs (tree, created_at);
CREATE INDEX runs_by_event ON runs (event_id) WHERE event_id <> '';
CREATE INDEX runs_unfinished ON runs (created_at) WHERE ended_at = 0;

CREATE TABLE jobs (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    repo_id    TEXT NOT NULL,
    name       TEXT NOT NULL,
    status     TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    cache_key  TEXT NOT NULL,
    source_id  TEXT NOT NULL,
    detail     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL
);
CREATE INDEX jobs_by_run ON jobs (run_id, created_at);
CREATE INDEX jobs_by_time ON jobs (created_at);
CREATE INDEX jobs_that_ran ON jobs (repo_id, name, outcome, created_at) WHERE started_at <> 0;
CREATE INDEX jobs_by_key ON jobs (cache_key) WHERE started_at <> 0;
CREATE INDEX jobs_failed ON jobs (created_at) WHERE status = 'failed';

CREATE TABLE passes (
    cache_key TEXT PRIMARY KEY,
    job_id    TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    passed_at BIGINT NOT NULL
);
CREATE INDEX passes_by_job ON passes (job_id);
