-- +goose Up
CREATE TABLE signatures (
    id            TEXT PRIMARY KEY,
    text          TEXT NOT NULL,
    category      TEXT NOT NULL,
    type          TEXT NOT NULL,
    file          TEXT NOT NULL,
    test          TEXT NOT NULL,
    flaky_run     TEXT NOT NULL,
    seen_count    BIGINT NOT NULL,
    first_seen_at BIGINT NOT NULL,
    last_seen_at  BIGINT NOT NULL,
    last_repo     TEXT NOT NULL,
    last_check    TEXT NOT NULL,
    last_place    TEXT NOT NULL
);
CREATE INDEX signatures_by_time ON signatures (last_seen_at);

CREATE TABLE sightings (
    signature_id TEXT NOT NULL,
    source       TEXT NOT NULL,
    repo         TEXT NOT NULL,
    check_name   TEXT NOT NULL,
    place        TEXT NOT NULL,
    seen_at      BIGINT NOT NULL,
    PRIMARY KEY (signature_id, source)
);
CREATE INDEX sightings_by_time ON sightings (signature_id, seen_at);
