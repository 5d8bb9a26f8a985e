-- A run is marked if it saw its ref's head, and a sighting knows which of two repositories of one name it is from.

-- +goose Up
ALTER TABLE runs ADD COLUMN is_head BIGINT NOT NULL DEFAULT 0;
UPDATE runs SET is_head = 1 WHERE trial = '' AND ref <> '' AND detail NOT LIKE '%"retryOf":%';
CREATE INDEX runs_of_heads ON runs (repo_id, ref, created_at, tree) WHERE is_head = 1;
CREATE INDEX runs_failed ON runs (tree) WHERE verification = 'fail';
ALTER TABLE sightings ADD COLUMN repo_id TEXT NOT NULL DEFAULT '';
UPDATE sightings SET repo_id = COALESCE((SELECT repo_id FROM runs WHERE runs.id = sightings.source), '');
CREATE INDEX sightings_by_repo ON sightings (repo, signature_id, seen_at, repo_id);
