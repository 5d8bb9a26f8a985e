-- +goose Up
CREATE TABLE chains (
    id         BIGINT PRIMARY KEY,
    repo       TEXT NOT NULL,
    workflow   TEXT NOT NULL,
    branch     TEXT NOT NULL,
    state      TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    outline    TEXT NOT NULL, -- detail without the diagnosis and the patches
    detail     TEXT NOT NULL
);
CREATE INDEX chains_by_branch ON chains (repo, branch);
CREATE INDEX chains_by_time ON chains (updated_at);
CREATE UNIQUE INDEX chains_active ON chains (repo, workflow, branch) WHERE state NOT IN ('done', 'exhausted');

CREATE TABLE run_events (
    repo        TEXT NOT NULL,
    run_id      BIGINT NOT NULL,
    attempt     BIGINT NOT NULL,
    received_at BIGINT NOT NULL,
    tries       BIGINT NOT NULL,
    handled     TEXT NOT NULL, -- empty until it is
    run         TEXT NOT NULL,
    PRIMARY KEY (repo, run_id, attempt)
);
CREATE INDEX run_events_by_time ON run_events (received_at);
CREATE INDEX run_events_pending ON run_events (repo, tries, received_at) WHERE handled = '';

CREATE TABLE chain_overrides (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE poll_cursors (repo TEXT PRIMARY KEY, position TEXT NOT NULL);
