BEGIN TRANSACTION;
CREATE TABLE chain_overrides (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "chain_overrides" VALUES('gh_oc_auto','false');
CREATE TABLE chains (
    id         BIGINT PRIMARY KEY,
    repo       TEXT NOT NULL,
    workflow   TEXT NOT NULL,
    branch     TEXT NOT NULL,
    state      TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    outline    TEXT NOT NULL, -- detail without the diagnosis and the patches
    detail     TEXT NOT NULL
, pruned BIGINT NOT NULL DEFAULT 0);
INSERT INTO "chains" VALUES(1,'acme/widgets','.github/workflows/ci.yml','topic','done',1798896514419825,'{"id":1,"repo":"acme/widgets","workflow":".github/workflows/ci.yml","branch":"topic","step":"done","turn":6,"due":"2027-01-02T13:28:34.41982596Z","paused":false,"run":{"id":17179869189,"attempt":1,"workflowId":17179869186,"name":"CI","event":"push","sha":"c78ef57856cba20494e6f1de963b227c4fd86b57","url":"http://127.0.0.1:46873/acme/widgets/actions/runs/17179869189"},"triggers":{"push":true,"dispatch":true},"attempts":[{"number":1,"kind":"fix","outcome":"confirmed","run_id":17179869189,"base_sha":"c78ef57856cba20494e6f1de963b227c4fd86b57","patch_file":"/home/user/state/patches/widgets-dae3da9-c33bc18d16a28b4a.patch","patch_id":"c33bc18d16a28b4a","guard":"passed","proved":true,"needs_review":false,"proof":"without the patch: 1 of 1 check failed: ci.yml / unit; with it: 1 check passed","commit":"2fcd383cc96f56d9fe16cafba01b7ca2f5493cb3","published":true,"ci_run_url":"http://127.0.0.1:46873/acme/widgets/actions/runs/17179869191","started_at":"2027-01-02T13:28:34.072376958Z","seconds":0.266,"agent_runs":1}],"head":"2fcd383cc96f56d9fe16cafba01b7ca2f5493cb3","seenAt":"2027-01-02T13:28:34.415166582Z","waitsSince":"2027-01-02T13:28:34.400329814Z","dispatched":false,"stumbles":0,"summary":"the branch is green in run 17179869191","createdAt":"2027-01-02T13:28:33.997077575Z","updatedAt":"2027-01-02T13:28:34.41982596Z"}','{"id":1,"repo":"acme/widgets","workflow":".github/workflows/ci.yml","branch":"topic","step":"done","turn":6,"due":"2027-01-02T13:28:34.41982596Z","paused":false,"run":{"id":17179869189,"attempt":1,"workflowId":17179869186,"name":"CI","event":"push","sha":"c78ef57856cba20494e6f1de963b227c4fd86b57","url":"http://127.0.0.1:46873/acme/widgets/actions/runs/17179869189"},"diagnosis":{"markdown":"## CI diagnosis: `acme/widgets`\n\nRun 17179869189: `failure` \u003chttp://127.0.0.1:46873/acme/widgets/actions/runs/17179869189\u003e\n\n### `unit`\n\nFailed step: `Run sh tests/run.sh`\n\n**1.** `TestAdd: wrong result`\n\n- test · new · first time seen · log line 10 · id `9e6b7336af58`\n- At: `run_test.go:3`\n- Test: `TestAdd`\n- Rerun: `go test ./... -run ''^TestAdd$''`\n- Hint: `` Add `-v -count=1` to the rerun command to see the test''s own log. ``\n\n```text\n--- FAIL: TestAdd (0.00s)\n    run_test.go:3: wrong result\n```\n\nSuspect files: `run_test.go`\n\nLog excerpt:\n\n```text\nComplete job name: unit\n##[group]Run actions/checkout@v4\nthe workspace already holds the tree\n##[endgroup]\n##[group]Run sh tests/run.sh\nsh tests/run.sh\nshell: bash -e {0}\n##[endgroup]\n--- FAIL: TestAdd (0.00s)\n    run_test.go:3: wrong result\n##[error]Process completed with exit code 1.\nPost job cleanup.\nCleaning up orphan processes\n```\n","repo":"acme/widgets","runId":17179869189,"runAttempt":1,"conclusion":"failure","runUrl":"http://127.0.0.1:46873/acme/widgets/actions/runs/17179869189","suspectFiles":["run_test.go"],"repositoryWrites":false,"jobs":[{"id":"17179869190","name":"unit","failedSteps":["Run sh tests/run.sh"],"transient":false,"suspectFiles":["run_test.go"],"logExcerpt":"Complete job name: unit\n##[group]Run actions/checkout@v4\nthe workspace already holds the tree\n##[endgroup]\n##[group]Run sh tests/run.sh\nsh tests/run.sh\nshell: bash -e {0}\n##[endgroup]\n--- FAIL: TestAdd (0.00s)\n    run_test.go:3: wrong result\n##[error]Process completed with exit code 1.\nPost job cleanup.\nCleaning up orphan processes","excerptLines":[[1,13]],"signatures":[{"id":"9e6b7336af58","text":"TestAdd: wrong result","category":"test","type":"go_test_failed","evidence":"--- FAIL: TestAdd (0.00s)\n    run_test.go:3: wrong result","logLine":10,"lines":[[9,10]],"file":"run_test.go","line":3,"test":"TestAdd","hints":["Add `-v -count=1` to the rerun command to see the test''s own log."],"rerun":"go test ./... -run ''^TestAdd$''","confidence":0.95,"seenCount":1,"firstSeenAt":"2027-01-02T13:28:34.011364Z","label":"new","labelRun":"http://127.0.0.1:46873/acme/widgets/actions/runs/17179869187"}]}]},"triggers":{"push":true,"dispatch":true},"attempts":[{"number":1,"kind":"fix","outcome":"confirmed","reasons":["ci.yml / unit failed before the patch; with it, 1 check passed"],"run_id":17179869189,"base_sha":"c78ef57856cba20494e6f1de963b227c4fd86b57","patch":"diff --git a/src/add.sh b/src/add.sh\nindex 3ab9f9625e4cfe23151b8a18939127c2dcf2ba2a..c6348e851e0eb459b2f5cc7db5eacbea0de7302d 100644\n--- a/src/add.sh\n+++ b/src/add.sh\n@@ -1 +1 @@\n-add() { echo $(($1 - $2)); }\n+add() { echo $(($1 + $2)); }\n","patch_file":"/home/user/state/patches/widgets-dae3da9-c33bc18d16a28b4a.patch","patch_id":"c33bc18d16a28b4a","guard":"passed","proved":true,"needs_review":false,"proof":"without the patch: 1 of 1 check failed: ci.yml / unit; with it: 1 check passed","commit":"2fcd383cc96f56d9fe16cafba01b7ca2f5493cb3","published":true,"ci_run_url":"http://127.0.0.1:46873/acme/widgets/actions/runs/17179869191","started_at":"2027-01-02T13:28:34.072376958Z","seconds":0.266,"agent_runs":1}],"head":"2fcd383cc96f56d9fe16cafba01b7ca2f5493cb3","seenAt":"2027-01-02T13:28:34.415166582Z","waitsSince":"2027-01-02T13:28:34.400329814Z","dispatched":false,"stumbles":0,"summary":"the branch is green in run 17179869191","createdAt":"2027-01-02T13:28:33.997077575Z","updatedAt":"2027-01-02T13:28:34.41982596Z"}',0);
CREATE TABLE detections (
    watch_id TEXT NOT NULL,
    number   BIGINT NOT NULL,
    detail   TEXT NOT NULL,
    PRIMARY KEY (watch_id, number)
);
INSERT INTO "detections" VALUES('1995628b-6f9c-437f-8ed5-042c0b9ec318',1,'{"number":1,"runId":17179869189,"attempt":1,"runUrl":"http://127.0.0.1:46873/acme/widgets/actions/runs/17179869189","workflow":"CI","branch":"topic","sha":"c78ef57856cba20494e6f1de963b227c4fd86b57","diagnosis":{"markdown":"## CI diagnosis: `acme/widgets`\n\nRun 17179869189: `failure` \u003chttp://127.0.0.1:46873/acme/widgets/actions/runs/17179869189\u003e\n\n### `unit`\n\nFailed step: `Run sh tests/run.sh`\n\n**1.** `TestAdd: wrong result`\n\n- test · first time seen · log line 10 · id `9e6b7336af58`\n- At: `run_test.go:3`\n- Test: `TestAdd`\n- Rerun: `go test ./... -run ''^TestAdd$''`\n- Hint: `` Add `-v -count=1` to the rerun command to see the test''s own log. ``\n\n```text\n--- FAIL: TestAdd (0.00s)\n    run_test.go:3: wrong result\n```\n\nSuspect files: `run_test.go`\n\nLog excerpt:\n\n```text\nComplete job name: unit\n##[group]Run actions/checkout@v4\nthe workspace already holds the tree\n##[endgroup]\n##[group]Run sh tests/run.sh\nsh tests/run.sh\nshell: bash -e {0}\n##[endgroup]\n--- FAIL: TestAdd (0.00s)\n    run_test.go:3: wrong result\n##[error]Process completed with exit code 1.\nPost job cleanup.\nCleaning up orphan processes\n```\n","repo":"acme/widgets","runId":17179869189,"runAttempt":1,"conclusion":"failure","runUrl":"http://127.0.0.1:46873/acme/widgets/actions/runs/17179869189","suspectFiles":["run_test.go"],"repositoryWrites":false,"jobs":[{"id":"17179869190","name":"unit","failedSteps":["Run sh tests/run.sh"],"transient":false,"suspectFiles":["run_test.go"],"logExcerpt":"Complete job name: unit\n##[group]Run actions/checkout@v4\nthe workspace already holds the tree\n##[endgroup]\n##[group]Run sh tests/run.sh\nsh tests/run.sh\nshell: bash -e {0}\n##[endgroup]\n--- FAIL: TestAdd (0.00s)\n    run_test.go:3: wrong result\n##[error]Process completed with exit code 1.\nPost job cleanup.\nCleaning up orphan processes","excerptLines":[[1,13]],"signatures":[{"id":"9e6b7336af58","text":"TestAdd: wrong result","category":"test","type":"go_test_failed","evidence":"--- FAIL: TestAdd (0.00s)\n    run_test.go:3: wrong result","logLine":10,"lines":[[9,10]],"file":"run_test.go","line":3,"test":"TestAdd","hints":["Add `-v -count=1` to the rerun command to see the test''s own log."],"rerun":"go test ./... -run ''^TestAdd$''","confidence":0.95,"seenCount":1,"firstSeenAt":"2027-01-02T13:28:34.011364Z"}]}]},"next":"call ci_diagnose with repo=\"acme/widgets\" runId=17179869189","repositoryWrites":false}');
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-02 13:28:33');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-02 13:28:33');
INSERT INTO "goose_db_version" VALUES(3,2,1,'2027-01-02 13:28:33');
INSERT INTO "goose_db_version" VALUES(4,3,1,'2027-01-02 13:28:33');
INSERT INTO "goose_db_version" VALUES(5,4,1,'2027-01-02 13:28:33');
INSERT INTO "goose_db_version" VALUES(6,5,1,'2027-01-02 13:28:33');
INSERT INTO "goose_db_version" VALUES(7,6,1,'2027-01-02 13:28:33');
INSERT INTO "goose_db_version" VALUES(8,7,1,'2027-01-02 13:28:33');
INSERT INTO "goose_db_version" VALUES(9,8,1,'2027-01-02 13:28:33');
INSERT INTO "goose_db_version" VALUES(10,9,1,'2027-01-02 13:28:33');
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
INSERT INTO "jobs" VALUES('6f664aab-c07c-4e2b-ab74-ee005d3cb940','2b56d1ed-880b-4177-94fc-0f9683268e27','eebef71017','good','done','passed','35aa89f4ab17c82462fcb46bcebe38ee7d5a035a1d2f6caafadac3d08d03b4d7','','{"outcome":"passed","exitCode":0,"kind":"custom"}',1798896513678596,1798896513728705,1798896513744513,'app');
INSERT INTO "jobs" VALUES('48047e5f-745a-4636-8ff7-59e94e5ae074','2b56d1ed-880b-4177-94fc-0f9683268e27','eebef71017','bad','failed','failed','4489db494bbdc0a2babc656cd372d1d9984fd42d1f21a867cb7a151cf55e2172','','{"outcome":"failed","reason":"exit code 1","exitCode":1,"kind":"custom","diagnosis":{"id":"48047e5f-745a-4636-8ff7-59e94e5ae074","name":"bad","failedSteps":[],"transient":false,"suspectFiles":[],"logExcerpt":"error: the sums differ","excerptLines":[[1,1]],"signatures":[{"id":"c2a35bea1b34","text":"error: the sums differ","category":"unknown","type":"unknown_error","evidence":"error: the sums differ","logLine":1,"lines":[[1,1]],"hints":["No known tool reported this. Read the excerpt, or compare with a passing run: `actiond diagnose LOG --baseline PASSING_LOG`."],"rerun":"echo error: the sums differ; false","confidence":0.59,"seenCount":1,"firstSeenAt":"2027-01-02T13:28:33.742921Z"}]},"subject":{"workspace":"/home/user/state/workspaces/app-eebef71017/1/tree/app","command":"echo error: the sums differ; false"}}',1798896513678597,1798896513728991,1798896513742921,'app');
INSERT INTO "jobs" VALUES('5d219969-e066-4d35-b25a-96b3534c1104','2b56d1ed-880b-4177-94fc-0f9683268e27','eebef71017','echo','done','passed','7d70a3666c7da25676720f4ef2c8d986969689d2aedfb5ebc61db12569cbbc8e','','{"outcome":"passed","summary":"manual: refs/heads/main at 7abd1a6f in app","kind":"record"}',1798896513678598,0,1798896513678598,'app');
INSERT INTO "jobs" VALUES('7aa309a9-d9b2-49c1-a6e1-a318dd7db5e6','4a1e600c-9205-4b7e-972d-151b43c7739f','eebef71017','good','done','passed','35aa89f4ab17c82462fcb46bcebe38ee7d5a035a1d2f6caafadac3d08d03b4d7','6f664aab-c07c-4e2b-ab74-ee005d3cb940','{"outcome":"passed","exitCode":0,"kind":"custom","sourceRun":"2b56d1ed-880b-4177-94fc-0f9683268e27","saved":15808000}',1798896513764784,0,1798896513764784,'app');
INSERT INTO "jobs" VALUES('fbd57ecc-281b-4aa6-b9d7-bab56e7777df','0889bd03-2ae4-4a58-ac2e-fdef79bff799','9b1f8e3a2a','deploy','done','passed','653c92426fa38e52d9bb09cc39c333599f41d24087f40f4782a0f16fb232bf38','','{"outcome":"passed","exitCode":0,"kind":"custom","expiresAt":"2027-01-03T13:28:33.799497999Z","approval":{"by":"the token''s holder","at":"2027-01-02T13:28:33.817700266Z"}}',1798896513792090,1798896513823960,1798896513825196,'site');
INSERT INTO "jobs" VALUES('73ae45d7-6b00-4c48-9305-8ac250ca0a19','0889bd03-2ae4-4a58-ac2e-fdef79bff799','9b1f8e3a2a','echo','done','passed','352e1c72e8d90e6a23e59392616aa0850a813cf5921f0328cf21cacc468c6898','','{"outcome":"passed","summary":"manual: refs/heads/main at 33c9b819 in site","kind":"record"}',1798896513792091,0,1798896513792091,'site');
INSERT INTO "jobs" VALUES('1371e013-826d-4d1d-840d-e456d2e862be','2db0b1b7-588d-47bc-bc44-7f838b65e40f','9b1f8e3a2a','deploy','needs_approval','','e729b8e00a232d5e8073d7f6ebd4ffef2371228d9013a8a42ce934bbc0de1ca0','','{"kind":"custom","progress":"`actiond approve 1371e013` before 2027-01-03 13:28 UTC","expiresAt":"2027-01-03T13:28:33.858107945Z"}',1798896513851587,0,0,'site');
INSERT INTO "jobs" VALUES('b5d69fef-9ddd-4089-981e-51db21e7a356','2db0b1b7-588d-47bc-bc44-7f838b65e40f','9b1f8e3a2a','echo','done','passed','a2d060672908ea7a8d695eebc4534ac41d31a268d2f4cd26c0df5e2bb715e034','','{"outcome":"passed","summary":"manual: refs/heads/main at 6f70875b in site","kind":"record"}',1798896513851588,0,1798896513851588,'site');
CREATE TABLE passes (
    cache_key TEXT PRIMARY KEY,
    job_id    TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    passed_at BIGINT NOT NULL
);
INSERT INTO "passes" VALUES('35aa89f4ab17c82462fcb46bcebe38ee7d5a035a1d2f6caafadac3d08d03b4d7','6f664aab-c07c-4e2b-ab74-ee005d3cb940',1798896513744513);
CREATE TABLE poll_cursors (repo TEXT PRIMARY KEY, position TEXT NOT NULL);
INSERT INTO "poll_cursors" VALUES('acme/widgets','{"since":"2027-01-02T13:28:33Z","newest":17179869191,"lists":{"":{"etag":"W/\"ae5e23d06b9fe61351cc49bb208a7bf5b75dd4d5532f491a510f1e869b311aa7\""},"failure":{"etag":"W/\"b1c036374290b2b1b457b2339ac5a4295c325dbe927550950664aaf93d7a1db8\""},"in_progress":{"etag":"W/\"fc5753fa7f5380199fb73c07a084e2125b722a06993132cdf348bc7e41367728\""}},"unfinished":{},"seen":{"17179869189":1},"forgotten":0}');
CREATE TABLE river_job (
    id integer PRIMARY KEY AUTOINCREMENT,
    args blob NOT NULL DEFAULT (jsonb('{}')),
    attempt integer NOT NULL DEFAULT 0,
    attempted_at timestamp,
    attempted_by blob, -- json
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    errors blob, -- json
    finalized_at timestamp,
    kind text NOT NULL,
    max_attempts integer NOT NULL DEFAULT 25,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    priority integer NOT NULL DEFAULT 1,
    queue text NOT NULL DEFAULT 'default',
    state text NOT NULL DEFAULT 'available',
    scheduled_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    tags blob NOT NULL DEFAULT (jsonb('[]')),
    unique_key blob,
    unique_states integer,
    CONSTRAINT finalized_or_finalized_at_null CHECK (
        (finalized_at IS NULL AND state NOT IN ('cancelled', 'completed', 'discarded')) OR
        (finalized_at IS NOT NULL AND state IN ('cancelled', 'completed', 'discarded'))
    ),
    CONSTRAINT priority_in_range CHECK (priority >= 1 AND priority <= 4),
    CONSTRAINT queue_length CHECK (length(queue) > 0 AND length(queue) < 128),
    CONSTRAINT kind_length CHECK (length(kind) > 0 AND length(kind) < 128),
    CONSTRAINT state_valid CHECK (state IN ('available', 'cancelled', 'completed', 'discarded', 'pending', 'retryable', 'running', 'scheduled'))
);
INSERT INTO "river_job" VALUES(1,X'CC29276964C72432623536643165642D383830622D343137372D393466632D306639363833323638653237',1,'2027-01-02 13:28:33.723',X'CB1FC71D766D5F323032375F30315F30325431335F32385F33335F353032363230','2027-01-02 13:28:33.722',NULL,'2027-01-02 13:28:33.751','task',14,X'CC26C71272697665723A756E697175655F6E6F6E6365C71036373837633665323836623538326333',1,'run','completed','2027-01-02 13:28:33.722',X'0B',NULL,NULL);
INSERT INTO "river_job" VALUES(2,X'CC29276964C72430383839626430332D326165342D346135382D616332652D666465663739626666373939',1,'2027-01-02 13:28:33.800',X'CB1FC71D766D5F323032375F30315F30325431335F32385F33335F353032363230','2027-01-02 13:28:33.800',NULL,'2027-01-02 13:28:33.802','task',14,X'CC26C71272697665723A756E697175655F6E6F6E6365C71035303462636162333763643431393164',1,'run','completed','2027-01-02 13:28:33.800',X'0B',NULL,NULL);
INSERT INTO "river_job" VALUES(3,X'CC29276964C72430383839626430332D326165342D346135382D616332652D666465663739626666373939',1,'2027-01-02 13:28:33.818',X'CB1FC71D766D5F323032375F30315F30325431335F32385F33335F353032363230','2027-01-02 13:28:33.817',NULL,'2027-01-02 13:28:33.828','task',14,X'CC26C71272697665723A756E697175655F6E6F6E6365C71063636138623135303232383832343762',1,'run','completed','2027-01-02 13:28:33.817',X'0B',NULL,NULL);
INSERT INTO "river_job" VALUES(4,X'CC29276964C72432646230623162372D353838642D343762632D626334342D376638333862363565343066',1,'2027-01-02 13:28:33.858',X'CB1FC71D766D5F323032375F30315F30325431335F32385F33335F353032363230','2027-01-02 13:28:33.858',NULL,'2027-01-02 13:28:33.860','task',14,X'CC26C71272697665723A756E697175655F6E6F6E6365C71065333534393066633861666239653033',1,'run','completed','2027-01-02 13:28:33.858',X'0B',NULL,NULL);
INSERT INTO "river_job" VALUES(5,X'CC2B276964C72631393935363238622D366639632D343337662D386564352D3034326330623965633331382F31',1,'2027-01-02 13:28:39.776',X'CB1FC71D766D5F323032375F30315F30325431335F32385F33335F353032363230','2027-01-02 13:28:33.875',NULL,'2027-01-02 13:28:39.784','task',14,X'CC26C71272697665723A756E697175655F6E6F6E6365C71065633461343035636238393437326337',1,'watch','completed','2027-01-02 13:28:38.873',X'0B',NULL,NULL);
INSERT INTO "river_job" VALUES(6,X'5C2769641731',1,'2027-01-02 13:28:33.998',X'CB1FC71D766D5F323032375F30315F30325431335F32385F33335F353032363230','2027-01-02 13:28:33.997',NULL,'2027-01-02 13:28:34.405','task',14,X'CC26C71272697665723A756E697175655F6E6F6E6365C71033363436353862326232336232326434',1,'chain','completed','2027-01-02 13:28:33.997',X'0B',NULL,NULL);
INSERT INTO "river_job" VALUES(7,X'5C2769641731',1,'2027-01-02 13:28:34.062',X'CB1FC71D766D5F323032375F30315F30325431335F32385F33335F353032363230','2027-01-02 13:28:34.061',NULL,'2027-01-02 13:28:34.405','task',14,X'CC26C71272697665723A756E697175655F6E6F6E6365C71063643364326361333962393664623966',1,'chain','completed','2027-01-02 13:28:34.061',X'0B',NULL,NULL);
INSERT INTO "river_job" VALUES(8,X'5C2769641731',1,'2027-01-02 13:28:34.348',X'CB1FC71D766D5F323032375F30315F30325431335F32385F33335F353032363230','2027-01-02 13:28:34.346',NULL,'2027-01-02 13:28:34.405','task',14,X'CC26C71272697665723A756E697175655F6E6F6E6365C71032653730616638306231313838313666',1,'chain','completed','2027-01-02 13:28:34.346',X'0B',NULL,NULL);
CREATE TABLE river_leader (
    elected_at timestamp NOT NULL,
    expires_at timestamp NOT NULL,
    leader_id text NOT NULL,
    name text PRIMARY KEY NOT NULL DEFAULT 'default' CHECK (name = 'default'),
    CONSTRAINT name_length CHECK (length(name) > 0 AND length(name) < 128),
    CONSTRAINT leader_id_length CHECK (length(leader_id) > 0 AND length(leader_id) < 128)
);
CREATE TABLE river_migration (
    line text NOT NULL,
    version integer NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    CONSTRAINT line_length CHECK (length(line) > 0 AND length(line) < 128),
    CONSTRAINT version_gte_1 CHECK (version >= 1),
    PRIMARY KEY (line, version)
);
INSERT INTO "river_migration" VALUES('main',1,'2027-01-02 13:28:33');
INSERT INTO "river_migration" VALUES('main',2,'2027-01-02 13:28:33');
INSERT INTO "river_migration" VALUES('main',3,'2027-01-02 13:28:33');
INSERT INTO "river_migration" VALUES('main',4,'2027-01-02 13:28:33');
INSERT INTO "river_migration" VALUES('main',5,'2027-01-02 13:28:33');
INSERT INTO "river_migration" VALUES('main',6,'2027-01-02 13:28:33');
INSERT INTO "river_migration" VALUES('main',7,'2027-01-02 13:28:33');
INSERT INTO "river_migration" VALUES('main',8,'2027-01-02 13:28:33');
CREATE TABLE river_notification (
    id integer PRIMARY KEY AUTOINCREMENT,
    created_at timestamp NOT NULL DEFAULT (datetime('now', 'subsec')),
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (length(topic) > 0 AND length(topic) < 128)
);
INSERT INTO "river_notification" VALUES(1,'2027-01-02 13:28:33.722','{"queue": "run"}','river_insert');
INSERT INTO "river_notification" VALUES(2,'2027-01-02 13:28:33.800','{"queue": "run"}','river_insert');
INSERT INTO "river_notification" VALUES(3,'2027-01-02 13:28:33.818','{"queue": "run"}','river_insert');
INSERT INTO "river_notification" VALUES(4,'2027-01-02 13:28:33.858','{"queue": "run"}','river_insert');
INSERT INTO "river_notification" VALUES(5,'2027-01-02 13:28:33.997','{"queue": "chain"}','river_insert');
INSERT INTO "river_notification" VALUES(6,'2027-01-02 13:28:34.061','{"queue": "chain"}','river_insert');
INSERT INTO "river_notification" VALUES(7,'2027-01-02 13:28:34.347','{"queue": "chain"}','river_insert');
CREATE TABLE river_queue (
    name text PRIMARY KEY NOT NULL,
    created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    metadata blob NOT NULL DEFAULT (jsonb('{}')),
    paused_at timestamp,
    updated_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO "river_queue" VALUES('nested_run','2027-01-02 13:28:33.504',X'0C',NULL,'2027-01-02 13:28:33.504');
INSERT INTO "river_queue" VALUES('watch','2027-01-02 13:28:33.506',X'0C',NULL,'2027-01-02 13:28:33.506');
INSERT INTO "river_queue" VALUES('chain','2027-01-02 13:28:33.506',X'0C',NULL,'2027-01-02 13:28:33.506');
INSERT INTO "river_queue" VALUES('run','2027-01-02 13:28:33.507',X'0C',NULL,'2027-01-02 13:28:33.507');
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
INSERT INTO "run_events" VALUES('acme/widgets',17179869189,1,1798896513990594,1,'new_chain','{"id":17179869189,"attempt":1,"workflowId":17179869186,"name":"CI","path":".github/workflows/ci.yml","event":"push","branch":"topic","sha":"c78ef57856cba20494e6f1de963b227c4fd86b57","fork":false,"status":"completed","conclusion":"failure","url":"http://127.0.0.1:46873/acme/widgets/actions/runs/17179869189","updatedAt":"2027-01-02T13:28:33Z"}');
INSERT INTO "run_events" VALUES('acme/widgets',17179869191,1,1798896514416345,1,'ignored','{"id":17179869191,"attempt":1,"workflowId":17179869186,"name":"CI","path":".github/workflows/ci.yml","event":"push","branch":"topic","sha":"2fcd383cc96f56d9fe16cafba01b7ca2f5493cb3","fork":false,"status":"completed","conclusion":"success","url":"http://127.0.0.1:46873/acme/widgets/actions/runs/17179869191","updatedAt":"2027-01-02T13:28:34Z"}');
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
INSERT INTO "runs" VALUES('2b56d1ed-880b-4177-94fc-0f9683268e27','eebef71017','app','refs/heads/main','7abd1a6f8e6c30bac707f0956d775d1bebc5deed','1f7efd0d85fbb703148f23928175586d7c5a81d9','','','fail','{"location":{"root":"/home/user/app","gitDir":"/home/user/app/.git","commonDir":"/home/user/app/.git","objectFormat":"sha1"},"commit":{"id":"7abd1a6f8e6c30bac707f0956d775d1bebc5deed","tree":"1f7efd0d85fbb703148f23928175586d7c5a81d9","author":"Test","subject":"work"},"trigger":"manual","profile":"fast","on":"push","project":"/home/user/app"}','null',1798896513678596,1798896513750333,'');
INSERT INTO "runs" VALUES('4a1e600c-9205-4b7e-972d-151b43c7739f','eebef71017','app','refs/heads/main','7abd1a6f8e6c30bac707f0956d775d1bebc5deed','1f7efd0d85fbb703148f23928175586d7c5a81d9','','','pass','{"location":{"root":"/home/user/app","gitDir":"/home/user/app/.git","commonDir":"/home/user/app/.git","objectFormat":"sha1"},"commit":{"id":"7abd1a6f8e6c30bac707f0956d775d1bebc5deed","tree":"1f7efd0d85fbb703148f23928175586d7c5a81d9","author":"Test","subject":"work"},"trigger":"manual","profile":"fast","on":"push","partial":true,"project":"/home/user/app"}','null',1798896513764784,1798896513767162,'');
INSERT INTO "runs" VALUES('0889bd03-2ae4-4a58-ac2e-fdef79bff799','9b1f8e3a2a','site','refs/heads/main','33c9b819d795815b7327d9ce95ca05b6f4a0f5cf','5336649b53997e4fa294d630804eeba9dc0b42fe','','','pass','{"location":{"root":"/home/user/site","gitDir":"/home/user/site/.git","commonDir":"/home/user/site/.git","objectFormat":"sha1"},"commit":{"id":"33c9b819d795815b7327d9ce95ca05b6f4a0f5cf","tree":"5336649b53997e4fa294d630804eeba9dc0b42fe","author":"Test","subject":"work"},"trigger":"manual","profile":"fast","on":"push","project":"/home/user/site","resumedAt":"2027-01-02T13:28:33.817836331Z"}','null',1798896513792090,1798896513827292,'');
INSERT INTO "runs" VALUES('2db0b1b7-588d-47bc-bc44-7f838b65e40f','9b1f8e3a2a','site','refs/heads/main','6f70875b11347c9da0509c6e210953cb5b9b0214','a18073a23dc2b74539b87bf6bb453aa11142987a','','','unknown','{"location":{"root":"/home/user/site","gitDir":"/home/user/site/.git","commonDir":"/home/user/site/.git","objectFormat":"sha1"},"commit":{"id":"6f70875b11347c9da0509c6e210953cb5b9b0214","tree":"a18073a23dc2b74539b87bf6bb453aa11142987a","parent":"33c9b819d795815b7327d9ce95ca05b6f4a0f5cf","author":"Test","subject":"work"},"trigger":"manual","profile":"fast","on":"push","project":"/home/user/site","paused":true}','{"plan":{"checks":[{"run":"echo deployed","timeout":600000000000,"name":"deploy","kind":"custom","on":["push"],"cache":true,"approval":true,"key":"e729b8e00a232d5e8073d7f6ebd4ffef2371228d9013a8a42ce934bbc0de1ca0"},{"run":"","timeout":0,"name":"echo","kind":"record","on":["push","tag"],"cache":false,"key":"a2d060672908ea7a8d695eebc4534ac41d31a268d2f4cd26c0df5e2bb715e034"}],"keep":["node_modules/",".venv/"]},"env":{"CI":"true","GIT_CONFIG_NOSYSTEM":"1","GOCACHE":"/home/user/.cache/go-build","GOMODCACHE":"/home/user/go/pkg/mod","GOPROXY":"off","GOTOOLCHAIN":"local","HOME":"/home/user","PATH":"/usr/local/bin:/usr/bin:/bin","TMPDIR":"/home/user/tmp"},"withheld":["ACTIOND_DATABASE_URL","ACTIOND_HOME","ACTIOND_PORT","GH_API_BASE","GH_OC_AUTO","GH_REPO","GH_TOKEN","GIT_CONFIG_NOSYSTEM","GOCACHE","GOMODCACHE","GOPROXY","GORACE","GOTOOLCHAIN","HOME","PATH","RETRY_DELAYS_MIN","SCHEDULER_TICK_S","TMPDIR","WEBHOOK_HOST","WEBHOOK_PORT","WEBHOOK_SECRET"],"requestKey":"e3316a97242ce87136a1e96888280928cb35ffa19b36d4946128f043494761ef"}',1798896513851587,0,'');
CREATE TABLE sightings (
    signature_id TEXT NOT NULL,
    source       TEXT NOT NULL,
    repo         TEXT NOT NULL,
    check_name   TEXT NOT NULL,
    place        TEXT NOT NULL,
    seen_at      BIGINT NOT NULL,
    PRIMARY KEY (signature_id, source)
);
INSERT INTO "sightings" VALUES('c2a35bea1b34','2b56d1ed-880b-4177-94fc-0f9683268e27','app','bad','48047e5f-745a-4636-8ff7-59e94e5ae074',1798896513742921);
INSERT INTO "sightings" VALUES('9e6b7336af58','github:acme/widgets/17179869189/1','acme/widgets','unit','http://127.0.0.1:46873/acme/widgets/actions/runs/17179869189',1798896514011364);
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
INSERT INTO "signatures" VALUES('c2a35bea1b34','error: the sums differ','unknown','unknown_error','','','',1,1798896513742921,1798896513742921,'app','bad','48047e5f-745a-4636-8ff7-59e94e5ae074');
INSERT INTO "signatures" VALUES('9e6b7336af58','TestAdd: wrong result','test','go_test_failed','run_test.go','TestAdd','',1,1798896514011364,1798896514011364,'acme/widgets','unit','http://127.0.0.1:46873/acme/widgets/actions/runs/17179869189');
CREATE TABLE watches (
    id         TEXT PRIMARY KEY,
    detail     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL
);
INSERT INTO "watches" VALUES('1995628b-6f9c-437f-8ed5-042c0b9ec318','{"repo":{"owner":"acme","name":"widgets"},"options":{"intervalSeconds":5,"timeoutMinutes":60,"continuous":false,"maxLines":200},"state":"completed","status":"run 17179869189 failed","nextPoll":"2027-01-02T13:28:44.777208581Z","deadline":"2027-01-02T14:28:33.87339579Z","failures":0,"detected":1,"cursor":{"since":"2027-01-02T13:28:33Z","newest":17179869191,"lists":{"":{"etag":"W/\"ae5e23d06b9fe61351cc49bb208a7bf5b75dd4d5532f491a510f1e869b311aa7\""},"failure":{"etag":"W/\"b1c036374290b2b1b457b2339ac5a4295c325dbe927550950664aaf93d7a1db8\""},"in_progress":{"etag":"W/\"fc5753fa7f5380199fb73c07a084e2125b722a06993132cdf348bc7e41367728\""}},"unfinished":{},"seen":{"17179869189":1},"forgotten":0},"site":{"GH_API_BASE":"http://127.0.0.1:46873/api/v3"},"polls":2}',1798896513873395,1798896519783942);
CREATE INDEX runs_by_time ON runs (created_at);
CREATE INDEX runs_by_repo ON runs (repo_name, created_at);
CREATE INDEX runs_by_tree ON runs (tree, created_at);
CREATE INDEX runs_by_event ON runs (event_id) WHERE event_id <> '';
CREATE INDEX runs_unfinished ON runs (created_at) WHERE ended_at = 0;
CREATE INDEX jobs_by_run ON jobs (run_id, created_at);
CREATE INDEX jobs_by_time ON jobs (created_at);
CREATE INDEX jobs_that_ran ON jobs (repo_id, name, outcome, created_at) WHERE started_at <> 0;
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
CREATE INDEX runs_by_branch ON runs (repo_id, ref, created_at);
CREATE INDEX jobs_by_check ON jobs (repo, name, created_at);
CREATE INDEX jobs_by_key ON jobs (cache_key, outcome, created_at) WHERE started_at <> 0;
CREATE INDEX river_notification_created_at_idx ON river_notification (created_at);
CREATE INDEX river_notification_topic_id_idx ON river_notification (topic, id);
CREATE INDEX river_job_kind ON river_job (kind);
CREATE INDEX river_job_state_and_finalized_at_index ON river_job (state, finalized_at) WHERE finalized_at IS NOT NULL;
CREATE INDEX river_job_prioritized_fetching_index ON river_job (state, queue, priority, scheduled_at, id);
CREATE UNIQUE INDEX river_job_unique_idx ON river_job (unique_key)
    WHERE unique_key IS NOT NULL
        AND unique_states IS NOT NULL
        AND CASE state
            WHEN 'available' THEN unique_states & (1 << 0)
            WHEN 'cancelled' THEN unique_states & (1 << 1)
            WHEN 'completed' THEN unique_states & (1 << 2)
            WHEN 'discarded' THEN unique_states & (1 << 3)
            WHEN 'pending'   THEN unique_states & (1 << 4)
            WHEN 'retryable' THEN unique_states & (1 << 5)
            WHEN 'running'   THEN unique_states & (1 << 6)
            WHEN 'scheduled' THEN unique_states & (1 << 7)
            ELSE 0
        END >= 1;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',10);
INSERT INTO "sqlite_sequence" VALUES('river_job',8);
INSERT INTO "sqlite_sequence" VALUES('river_notification',7);
COMMIT;
