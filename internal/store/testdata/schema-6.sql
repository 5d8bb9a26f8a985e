BEGIN TRANSACTION;
CREATE TABLE chain_overrides (name TEXT PRIMARY KEY, value TEXT NOT NULL);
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
CREATE TABLE detections (
    watch_id TEXT NOT NULL,
    number   BIGINT NOT NULL,
    detail   TEXT NOT NULL,
    PRIMARY KEY (watch_id, number)
);
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-02 06:56:27');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-02 06:56:27');
INSERT INTO "goose_db_version" VALUES(3,2,1,'2027-01-02 06:56:27');
INSERT INTO "goose_db_version" VALUES(4,3,1,'2027-01-02 06:56:27');
INSERT INTO "goose_db_version" VALUES(5,4,1,'2027-01-02 06:56:27');
INSERT INTO "goose_db_version" VALUES(6,5,1,'2027-01-02 06:56:27');
INSERT INTO "goose_db_version" VALUES(7,6,1,'2027-01-02 06:56:27');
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
, repo TEXT NOT NULL DEFAULT '');
INSERT INTO "jobs" VALUES('ea4d09ad-6a9a-4eb6-8d9a-9e57f97690c7','1919feaf-cf95-44d8-9624-d16bb51ec4a3','b213f7a4bc','good','done','passed','c3634c767ce1a763793567144a71c43743cc9d11c8719a877818c15882402d42','','{"outcome":"passed","exitCode":0,"kind":"custom"}',1798872987753371,1798872987830284,1798872987866801,'app');
INSERT INTO "jobs" VALUES('d32da289-4738-44f3-82c8-c60ad9cdade6','1919feaf-cf95-44d8-9624-d16bb51ec4a3','b213f7a4bc','bad','failed','failed','97569975d8c1700590f634375170ad20e5c497ca8007681d14f9938884ba3209','','{"outcome":"failed","reason":"exit code 1","exitCode":1,"kind":"custom","diagnosis":{"id":"d32da289-4738-44f3-82c8-c60ad9cdade6","name":"bad","failedSteps":[],"transient":false,"suspectFiles":[],"logExcerpt":"error: the sums differ","excerptLines":[[1,1]],"signatures":[{"id":"c2a35bea1b34","text":"error: the sums differ","category":"unknown","type":"unknown_error","evidence":"error: the sums differ","logLine":1,"lines":[[1,1]],"hints":["No known tool reported this. Read the excerpt, or compare with a passing run: `actiond diagnose LOG --baseline PASSING_LOG`."],"rerun":"echo error: the sums differ; false","confidence":0.59,"seenCount":1,"firstSeenAt":"2027-01-02T06:56:27.867025Z"}]},"subject":{"workspace":"/home/user/state/workspaces/app-b213f7a4bc/1/tree/app","command":"echo error: the sums differ; false"}}',1798872987753372,1798872987835270,1798872987867025,'app');
CREATE TABLE passes (
    cache_key TEXT PRIMARY KEY,
    job_id    TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    passed_at BIGINT NOT NULL
);
INSERT INTO "passes" VALUES('c3634c767ce1a763793567144a71c43743cc9d11c8719a877818c15882402d42','ea4d09ad-6a9a-4eb6-8d9a-9e57f97690c7',1798872987866801);
CREATE TABLE poll_cursors (repo TEXT PRIMARY KEY, position TEXT NOT NULL);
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
, event TEXT NOT NULL DEFAULT '');
INSERT INTO "runs" VALUES('1919feaf-cf95-44d8-9624-d16bb51ec4a3','b213f7a4bc','app','refs/heads/main','837f80549d9d60fcb00070b25eee131078e6c0a8','5b4fc46d74ade25843cf0dc4bb24473623565122','','e5932ac5-fd3f-45d8-ac00-8cc85d1fe1c6','fail','{"location":{"root":"/home/user/app","gitDir":"/home/user/app/.git","commonDir":"/home/user/app/.git","objectFormat":"sha1"},"commit":{"id":"837f80549d9d60fcb00070b25eee131078e6c0a8","tree":"5b4fc46d74ade25843cf0dc4bb24473623565122","author":"Test","subject":"Add checks"},"trigger":"manual","profile":"fast","on":"push","project":"/home/user/app"}','null',1798872987753371,1798872987890806,'');
CREATE TABLE sightings (
    signature_id TEXT NOT NULL,
    source       TEXT NOT NULL,
    repo         TEXT NOT NULL,
    check_name   TEXT NOT NULL,
    place        TEXT NOT NULL,
    seen_at      BIGINT NOT NULL,
    PRIMARY KEY (signature_id, source)
);
INSERT INTO "sightings" VALUES('c2a35bea1b34','1919feaf-cf95-44d8-9624-d16bb51ec4a3','app','bad','d32da289-4738-44f3-82c8-c60ad9cdade6',1798872987867025);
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
INSERT INTO "signatures" VALUES('c2a35bea1b34','error: the sums differ','unknown','unknown_error','','','',1,1798872987867025,1798872987867025,'app','bad','d32da289-4738-44f3-82c8-c60ad9cdade6');
CREATE TABLE watches (
    id         TEXT PRIMARY KEY,
    detail     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL
);
CREATE INDEX runs_by_time ON runs (created_at);
CREATE INDEX runs_by_repo ON runs (repo_name, created_at);
CREATE INDEX runs_by_tree ON runs (tree, created_at);
CREATE INDEX runs_by_event ON runs (event_id) WHERE event_id <> '';
CREATE INDEX runs_unfinished ON runs (created_at) WHERE ended_at = 0;
CREATE INDEX jobs_by_run ON jobs (run_id, created_at);
CREATE INDEX jobs_by_time ON jobs (created_at);
CREATE INDEX jobs_that_ran ON jobs (repo_id, name, outcome, created_at) WHERE started_at <> 0;
CREATE INDEX jobs_by_key ON jobs (cache_key) WHERE started_at <> 0;
CREATE INDEX jobs_failed ON jobs (created_at) WHERE status = 'failed';
CREATE INDEX passes_by_job ON passes (job_id);
CREATE INDEX signatures_by_time ON signatures (last_seen_at);
CREATE INDEX sightings_by_time ON sightings (signature_id, seen_at);
CREATE INDEX jobs_by_repo ON jobs (repo, created_at);
CREATE INDEX jobs_by_name ON jobs (name, created_at);
CREATE INDEX jobs_by_status ON jobs (status, created_at) WHERE status <> 'done' AND status <> 'failed';
CREATE INDEX runs_by_ref ON runs (ref, created_at);
CREATE INDEX chains_by_branch ON chains (repo, branch);
CREATE INDEX chains_by_time ON chains (updated_at);
CREATE UNIQUE INDEX chains_active ON chains (repo, workflow, branch) WHERE state NOT IN ('done', 'exhausted');
CREATE INDEX run_events_by_time ON run_events (received_at);
CREATE INDEX run_events_pending ON run_events (repo, tries, received_at) WHERE handled = '';
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',7);
COMMIT;
