-- +goose Up
CREATE TABLE watches (
    id         TEXT PRIMARY KEY,
    detail     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL
);

CREATE TABLE detections (
    watch_id TEXT NOT NULL,
    number   BIGINT NOT NULL,
    detail   TEXT NOT NULL,
    PRIMARY KEY (watch_id, number)
);
