-- A pass that was observed whole may hold for other trees. It is found by its key without the files.

-- +goose Up
ALTER TABLE passes ADD COLUMN base_key TEXT NOT NULL DEFAULT '';
CREATE INDEX passes_by_base ON passes (base_key, passed_at);
