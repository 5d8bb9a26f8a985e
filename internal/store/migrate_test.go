package store

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"actiond/internal/testkit"
	"actiond/internal/verdict"
)

func TestADatabaseOfANewerActiondIsRefused(t *testing.T) {
	address := testkit.Database(t)
	db, err := Open(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := db.DB().Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`); err != nil {
		t.Fatal(err)
	}
	db.Close()
	if _, err := Open(t.Context(), address); err == nil || !strings.Contains(err.Error(), "upgrade actiond") {
		t.Errorf("got %v", err)
	}
}

func TestEveryMigrationRunsInATransaction(t *testing.T) {
	names, _ := fs.Glob(migrations, "migrations/*.sql")
	for _, name := range names {
		if content, _ := migrations.ReadFile(name); strings.Contains(strings.ToUpper(string(content)), "NO TRANSACTION") {
			t.Error(name)
		}
	}
	if len(names) == 0 {
		t.Error("there are no migrations")
	}
}

// Each file in testdata is the dump of a database that one schema version wrote:
// a run in which "good" passed and "bad" failed. A release that changes the schema adds one.
func TestStoredDatabasesOpenWhole(t *testing.T) {
	dumps, _ := filepath.Glob("testdata/schema-*.sql")
	if len(dumps) == 0 {
		t.Fatal("there are no dumps")
	}
	for _, dump := range dumps {
		t.Run(dump, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			path := filepath.Join(t.TempDir(), "engine.db")
			statements, err := os.ReadFile(dump)
			must(err)
			raw, err := sql.Open("sqlite", path)
			must(err)
			_, err = raw.Exec(string(statements))
			must(err)
			must(raw.Close())

			db, err := Open(t.Context(), path)
			must(err)
			defer db.Close()
			good, err := db.Jobs(t.Context(), JobFilter{Name: "good", Outcome: verdict.Passed})
			must(err)
			bad, err := db.Jobs(t.Context(), JobFilter{Name: "bad", Outcome: verdict.Failed})
			must(err)
			if len(good) != 1 || len(bad) != 1 || bad[0].Run.Verification != verdict.Fail || bad[0].Run.Commit.Subject == "" {
				t.Fatalf("%+v %+v", good, bad)
			}
			passes, err := db.Passes(t.Context(), []string{good[0].Job.Key}, time.Time{})
			must(err)
			sightings, err := db.Sightings(t.Context(), bad[0].Job.Diagnosis.Signatures[0].ID, time.Time{}, 0)
			must(err)
			if len(passes) != 1 || len(sightings) != 1 {
				t.Errorf("%+v %+v", passes, sightings)
			}
		})
	}
}
