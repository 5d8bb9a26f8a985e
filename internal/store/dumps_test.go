package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/forge/actions"
	"actiond/internal/heal/chain"
	"actiond/internal/testing/testkit"
)

// Each file in testdata is the dump of a SQLite database that a release wrote, with a run in which "good" passed
// and "bad" failed. A release that changes the schema adds one.
func TestStoredDatabasesOpenWhole(t *testing.T) {
	dumps, _ := filepath.Glob("testdata/schema-*.sql")
	if len(dumps) == 0 {
		t.Fatal("there are no dumps")
	}
	for _, dump := range dumps {
		t.Run(dump, func(t *testing.T) {
			db, written := restore(t, dump)
			held := readAll(t, db)
			for table, rows := range written {
				if read := held.rows()[table]; read != rows {
					t.Errorf("read %d of the %d rows of %s", read, rows, table)
				}
			}
			bad := held.job(t, "bad", verdict.Failed)
			run := held.runs[bad.RunID]
			if run.Verification != verdict.Fail || run.Commit.Subject == "" || run.Location.Root != "/home/user/app" {
				t.Errorf("got %+v", run)
			}
			signature := bad.Diagnosis.Signatures[0].ID
			if !slices.ContainsFunc(held.ledger, func(r finding.Record) bool { return r.ID == signature }) {
				t.Errorf("%s is not in %+v", signature, held.ledger)
			}
			if good := held.job(t, "good", verdict.Passed); held.passes[good.Key].Name != "good" {
				t.Errorf("%s is not in %+v", good.Key, held.passes)
			}
		})
	}
}

func TestSchema9KeepsItsApprovalsItsWatchAndItsChain(t *testing.T) {
	db, _ := restore(t, "testdata/schema-9.sql")
	held := readAll(t, db)

	cached := held.jobs[slices.IndexFunc(held.jobs, func(job Job) bool { return job.SourceID != "" })]
	if cached.SourceID != held.passes[cached.Key].ID || held.runs[cached.RunID].Verification != verdict.Pass {
		t.Errorf("the cached pass is %+v", cached)
	}
	if granted := held.job(t, "deploy", verdict.Passed); granted.Approval == nil || granted.Approval.At.IsZero() {
		t.Errorf("the approved job is %+v", granted)
	}

	waiting := held.job(t, "deploy", "")
	var work struct {
		Plan struct{ Checks []struct{ Run string } }
	}
	succeed(t, db.Work(t.Context(), waiting.RunID, &work))
	run := held.runs[waiting.RunID]
	if waiting.ExpiresAt.IsZero() || run.Ended() || !run.Paused || work.Plan.Checks[0].Run != "echo deployed" {
		t.Errorf("what waits is %+v of %+v, with %+v", waiting, run, work)
	}

	healed, detection := held.chains[0], held.detections[0]
	if healed.State() != chain.StateDone || !healed.Attempts[0].Proved || held.overrides["gh_oc_auto"] != "false" {
		t.Errorf("the chain is %+v, with %v", healed, held.overrides)
	}
	if held.watches[0].EndedAt.IsZero() || detection.RunID != healed.Run.ID || len(detection.Diagnosis.Jobs) != 1 {
		t.Errorf("the watch is %+v, with %+v", held.watches[0], detection)
	}
}

// restore gives a new database the schema and rows of a dump, and then opens it as today's code would.
// It also returns how many rows the dump has in each table.
func restore(t *testing.T, dump string) (*Store, map[string]int) {
	t.Helper()
	address := filepath.Join(t.TempDir(), "engine.db")
	statements, err := os.ReadFile(dump)
	succeed(t, err)
	raw, err := sql.Open("sqlite", address)
	succeed(t, err)
	_, err = raw.Exec(string(statements))
	succeed(t, err)

	source := &Store{Queries: Queries{raw}, reader: raw, writer: raw}
	tables, err := selectAll(t.Context(), source.Queries, column[string],
		`SELECT name FROM sqlite_schema WHERE type = 'table'
		AND name NOT LIKE 'river%' AND name NOT LIKE 'goose%' AND name NOT LIKE 'sqlite%'
		ORDER BY name <> 'runs', name <> 'jobs'`) // others refer to these two
	succeed(t, err)
	rows := map[string]int{}
	for _, table := range tables {
		var count int
		succeed(t, raw.QueryRow(`SELECT COUNT(*) FROM `+table).Scan(&count))
		rows[table] = count
	}
	if url := testkit.DatabaseURL(t); url != "" {
		var version int64
		_, err := fmt.Sscanf(filepath.Base(dump), "schema-%d.sql", &version)
		succeed(t, err)
		copyToPostgres(t, source, tables, version, url)
		address = url
	}
	succeed(t, raw.Close())

	db, err := Open(t.Context(), address)
	succeed(t, err)
	t.Cleanup(func() { db.Close() })
	return db, rows
}

// copyToPostgres stops at the source's schema, so that the later migrations meet its rows.
func copyToPostgres(t *testing.T, source *Store, tables []string, version int64, url string) {
	t.Helper()
	raw, err := sql.Open("pgx", url)
	succeed(t, err)
	defer raw.Close()
	files, err := fs.Sub(migrations, "migrations")
	succeed(t, err)
	provider, err := goose.NewProvider(goose.DialectPostgres, raw, files, goose.WithDisableGlobalRegistry(true))
	succeed(t, err)
	_, err = provider.UpTo(t.Context(), version)
	succeed(t, err)
	succeed(t, (&Store{writer: raw}).Write(t.Context(), func(tx Tx) error {
		for _, table := range tables {
			_, err := source.copyTable(t.Context(), table, tx)
			succeed(t, err)
		}
		return nil
	}))
}

// contents is all that a store's own functions return.
type contents struct {
	runs       map[string]Run
	jobs       []Job
	passes     map[string]Job
	ledger     []finding.Record
	sightings  []finding.Sighting
	watches    []Watch
	detections []actions.Detection
	chains     []chain.Chain
	overrides  map[string]string
	cursors    int
	runEvents  int
}

func (c contents) rows() map[string]int {
	return map[string]int{
		"runs": len(c.runs), "jobs": len(c.jobs), "passes": len(c.passes),
		"signatures": len(c.ledger), "sightings": len(c.sightings),
		"watches": len(c.watches), "detections": len(c.detections),
		"chains": len(c.chains), "chain_overrides": len(c.overrides), "poll_cursors": c.cursors, "run_events": c.runEvents,
	}
}

func (c contents) job(t *testing.T, name string, outcome verdict.Outcome) Job {
	t.Helper()
	i := slices.IndexFunc(c.jobs, func(job Job) bool { return job.Name == name && job.Outcome == outcome })
	if i < 0 {
		t.Fatalf("no job %s has the outcome %q in %+v", name, outcome, c.jobs)
	}
	return c.jobs[i]
}

func readAll(t *testing.T, db *Store) (c contents) {
	t.Helper()
	c.readRuns(t, db)
	c.readLedger(t, db)
	c.readWatches(t, db)
	c.readChains(t, db)
	return c
}

func (c *contents) readRuns(t *testing.T, db *Store) {
	runs, err := db.Runs(t.Context(), RunFilter{})
	succeed(t, err)
	c.runs = map[string]Run{}
	var keys []string
	for _, run := range runs {
		jobs, err := db.JobsOf(t.Context(), run.ID)
		succeed(t, err)
		c.runs[run.ID], c.jobs = run, append(c.jobs, jobs...)
		for _, job := range jobs {
			keys = append(keys, job.Key)
		}
	}
	c.passes, err = db.Passes(t.Context(), keys, time.Time{})
	succeed(t, err)
}

func (c *contents) readLedger(t *testing.T, db *Store) {
	var err error
	c.ledger, err = db.Ledger(t.Context(), Repo{}, finding.LedgerFilter{})
	succeed(t, err)
	for _, record := range c.ledger {
		sightings, err := db.Sightings(t.Context(), Repo{}, record.ID, 0)
		succeed(t, err)
		c.sightings = append(c.sightings, sightings...)
	}
}

func (c *contents) readWatches(t *testing.T, db *Store) {
	var err error
	c.watches, err = db.Watches(t.Context())
	succeed(t, err)
	for _, watch := range c.watches {
		detections, err := Detections[actions.Detection](t.Context(), db.Queries, watch.ID, 0, 100)
		succeed(t, err)
		c.detections = append(c.detections, detections...)
	}
}

func (c *contents) readChains(t *testing.T, db *Store) {
	ctx := t.Context()
	outlines, err := Chains[chain.Chain](ctx, db.Queries, ChainFilter{})
	succeed(t, err)
	for _, outline := range outlines {
		var whole chain.Chain
		succeed(t, db.ChainDetail(ctx, outline.ID, &whole))
		c.chains = append(c.chains, whole)
	}
	c.overrides, err = db.ChainOverrides(ctx)
	succeed(t, err)

	const repo = "acme/widgets"
	var cursor json.RawMessage
	succeed(t, db.PollCursor(ctx, repo, &cursor))
	if cursor != nil {
		c.cursors++
	}
	// The store returns only the events that are pending.
	_, err = db.DB().Exec(`UPDATE run_events SET handled = ''`)
	succeed(t, err)
	events, err := db.PendingRunEvents(ctx, repo, 0)
	succeed(t, err)
	c.runEvents = len(events)
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
