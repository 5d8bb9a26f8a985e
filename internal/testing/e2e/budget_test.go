package e2e

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

func TestSnapshotsStayWithinTheirBudgetAndKeepWhatIsNeeded(t *testing.T) {
	const size = git.Budget/3 + 1<<20 // so that two old versions fit
	r := newMachine(t).repo("app", config("checks: {test: 'false', deploy: {run: 'test -s data', approval: true}}"))
	r.git("config", "core.compression", "0")
	rewrite := func() {
		data := make([]byte, size)
		_, _ = rand.Read(data) // it never fails
		must(t, os.WriteFile(r.path("data"), data, 0o644))
	}
	rewrite()
	waiting := jobOf(t, r.check(unknown, "deploy"), "deploy")
	var runs []string
	for range 5 {
		rewrite()
		runs = append(runs, r.check(fail, "test").RunID)
	}
	objects, err := filepath.Glob(r.home().Path("workspaces", "*", "objects"))
	must(t, err)
	eventually(t, "the oldest snapshots are gone", func() bool { return disk.Usage(objects[0]) < 2*size+git.Budget })

	r.actiond("retry", runs[0]).exits(2).says("snapshot of run", "is gone", "actiond check")
	r.actiond("retry", runs[3]).exits(1)
	r.actiond("retry", runs[4]).exits(1)
	r.approve(waiting.ID)
}
