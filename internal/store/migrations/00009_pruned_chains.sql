-- +goose Up
ALTER TABLE chains ADD COLUMN pruned BIGINT NOT NULL DEFAULT 0; -- 1: only its trace is left
