package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/heal/chain"
	"actiond/internal/store"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// age makes all that is stored so far older.
func (s shell) age(days int) {
	s.t.Helper()
	by := time.Duration(days) * 24 * time.Hour
	db, err := store.Open(s.t.Context(), cmp.Or(environ.Parse(s.env)[home.DatabaseVariable], s.home().Database()))
	must(s.t, err)
	defer db.Close()
	_, err = db.DB().Exec(`UPDATE runs SET ended_at = ended_at - $1 WHERE ended_at <> 0`, by.Microseconds())
	must(s.t, err)
	_, err = db.DB().Exec(`UPDATE run_events SET received_at = received_at - $1`, by.Microseconds())
	must(s.t, err)
	chains, err := store.Chains[chain.Chain](s.t.Context(), db.Queries, store.ChainFilter{})
	must(s.t, err)
	for _, c := range chains {
		err = db.ChainDetail(s.t.Context(), c.ID, &c)
		must(s.t, err)
		c.UpdatedAt = c.UpdatedAt.Add(-by)
		row := store.Chain{ID: c.ID, State: string(c.State()), UpdatedAt: c.UpdatedAt, Outline: c.WithoutEvidence(), Detail: c}
		must(s.t, db.Write(s.t.Context(), func(tx store.Tx) error { return tx.PutChain(s.t.Context(), row) }))
	}
	must(s.t, filepath.WalkDir(string(s.home()), func(path string, _ os.DirEntry, _ error) error {
		_ = os.Chtimes(path, time.Time{}, time.Now().Add(-by)) // the daemon's own files come and go
		return nil
	}))
}

// retain restarts the service, which applies the retention settings as it starts.
func (s shell) retain() {
	s.t.Helper()
	s.actiond("stop").exits(0)
	applied := func() int { return strings.Count(s.read(s.home().DaemonLog()), "retention applied") }
	before := applied()
	s.serve()
	eventually(s.t, "retention has run", func() bool { return applied() > before })
}

func (s shell) kept(pattern string) int {
	paths, _ := filepath.Glob(s.home().Path(pattern))
	return len(paths)
}

func TestCleanupSparesLiveJobsAndTheLogsThatCachedJobsRead(t *testing.T) {
	m := newMachine(t)
	hold := m.gate("hold")
	repo := m.repo("app", oneCheck("echo earned"))
	repo.check(verdict.Pass)
	checking := m.repo("busy", oneCheck("echo started; "+hold.command())).startCheck()
	hold.await()
	cleanup := func(flags ...string) api.Cleanup {
		return decode[api.Cleanup](m.actiond(append([]string{"cleanup", "--json"}, flags...)...).exits(0))
	}
	equal(t, cleanup().DeletedJobs, 0)
	m.age(8)
	cached := repo.check(verdict.Pass)
	equal(t, cleanup("--days", "99999999999").DeletedJobs, 0)
	result := cleanup()
	equal(t, [3]int{result.DeletedJobs, result.DeletedDirs, result.RetentionDays}, [3]int{1, 0, 7})
	equal(t, m.log(cached.Jobs[0]), "earned\n")

	result = cleanup("--all")
	equal(t, [2]int{result.DeletedJobs, result.DeletedDirs}, [2]int{1, 1})
	equal(t, m.kept("workspaces/busy-*/1"), 1)
	hold.open()
	equal(t, m.log(checking.wait().verdict(verdict.Pass).Jobs[0]), "started\n")
	equal(t, outcomes(repo.check(verdict.Pass)), "unit:passed")
	m.actiond("cleanup", "--days", "-1").exits(2)
}

func TestRetentionTakesTheOldButNeverATagsArtifactsOrAPatch(t *testing.T) {
	h, repo, site := connectedHub(newMachine(t), files{".actiond.yml": `detect: false
checks:
  unit: {run: echo tested}
  ship: {run: 'echo built >app.bin', on: [tag], artifacts: [app.bin]}
`})
	release := site.awaitEvent(h.emit(git.RefChange{Ref: "refs/tags/v1", New: push(repo).New}))[0]
	repo.write(files{"draft": "uncommitted"})
	old := repo.check(verdict.Pass)
	h.write(files{h.home().Path("patches", "fix.patch"): "unapplied"})
	ofAnotherDatabase := h.home().Job("11111111-2222-4333-8444-555555555555") + "/output.log"
	h.write(files{ofAnotherDatabase: "kept"})
	h.retain()
	equal(t, h.kept("workspaces/*/1"), 2)
	equal(t, h.kept("workspaces/*/objects/??/*") > 0, true)

	h.age(15)
	h.retain()
	equal(t, h.kept("workspaces/*/1"), 0)
	equal(t, h.log(old.Jobs[0]), "tested\n")

	h.age(31)
	h.retain()
	h.actiond("show", old.RunID).exits(2)
	equal(t, disk.StampOf(h.home().Job(old.Jobs[0].ID)).Exists(), false)
	equal(t, h.kept("workspaces/*/objects/??/*"), 0)
	equal(t, outcomes(repo.check(verdict.Pass)), "unit:passed")

	h.actiond("cleanup", "--days", "0").exits(0)
	equal(t, h.read(release.ArtifactDir+"/app.bin"), "built\n")
	equal(t, h.read(ofAnotherDatabase), "kept")
	h.actiond("cleanup", "--all").exits(0)
	equal(t, h.kept("jobs/*"), 0)
	equal(t, h.read(h.home().Path("patches", "fix.patch")), "unapplied")
}

func TestDiskBudgetTakesTheOldestRunsFirst(t *testing.T) {
	m := newMachine(t)
	repo := m.repo("app", oneCheck("seq 100000")) // 0.6 MB
	first, second := repo.check(verdict.Pass, "--force"), repo.check(verdict.Pass, "--force")
	m.write(files{"state/config.json": `{"retention": {"outputMB": 1}}`})
	m.age(1)
	m.retain()
	m.actiond("show", first.RunID).exits(2)
	m.actiond("show", second.RunID).exits(0)
	m.write(files{"state/config.json": `{"retention": {"days": -1}}`})
	repo.actiond("check").exits(2).says("retention takes no negative number")
}
