package store

import (
	"io/fs"
	"strings"
	"testing"

	"actiond/internal/testing/testkit"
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
