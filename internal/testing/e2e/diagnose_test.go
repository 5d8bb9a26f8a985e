package e2e

import (
	"os"
	"strings"
	"testing"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
)

const failedGoTest = "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 2, want 3\nFAIL\n"

func TestDiagnoseNeedsNoRepositoryAndNoDaemon(t *testing.T) {
	m := newMachine(t)
	m.write(files{"failed.log": strings.Repeat("building\n", 500) + failedGoTest, "passed.log": "ok\n", "packed.gz": "\x1f\x8b\x08" + strings.Repeat("\x00", 20)})
	m.actiond("diagnose", "failed.log", "--no-ledger").exits(0).says("TestSum: got 2, want 3", "sum_test.go:9", "go test ./... -run '^TestSum$'")
	m.actiond("diagnose", "passed.log").exits(0).says("no failure found")
	diagnosis := decode[finding.Diagnosis](m.actiond("diagnose", "failed.log", "--no-ledger", "--json", "--max-lines", "4", "--baseline", "passed.log").exits(0))
	equal(t, diagnosis.Jobs[0].LogExcerpt+"\n", "… (skipped 500 lines) …\n"+failedGoTest)

	m.actiond("diagnose", "packed.gz").exits(2).says("binary file")
	m.actiond("diagnose", "missing.log").exits(2).says("missing.log")
	m.actiond("diagnose", ".").exits(2).says("is a folder")
	m.actiond("diagnose", "failed.log", "--max-chars", "0").exits(2).says("at least 1")
	if _, err := os.Stat(m.home().Path("engine.db")); err == nil {
		t.Error("the daemon was started")
	}
}

func TestDiagnoseCountsEachLogOnce(t *testing.T) {
	m := newMachine(t)
	m.write(files{"monday.log": failedGoTest, "tuesday.log": "again\n" + failedGoTest})
	m.actiond("diagnose", "monday.log").exits(0).says("first time seen")
	m.sh("actiond diagnose - <monday.log").exits(0).says("first time seen")
	m.actiond("diagnose", "tuesday.log").exits(0).says("seen 2×")
}

func TestDiagnoseExplainsAJob(t *testing.T) {
	repo := newMachine(t).repo("shop", config("checks:\n  unit: {run: 'cat output; exit 1'}\n").and(files{"output": failedGoTest, "pkg/sum_test.go": ""}))
	job := jobOf(t, repo.check(verdict.Fail), "unit")
	repo.actiond("diagnose", job.ID[:8]).exits(0).says("unit", "pkg/sum_test.go:9")
}

func TestARunThatHasNotEndedIsNotSaidToHaveNoFailure(t *testing.T) {
	m := newMachine(t)
	held := m.gate("held")
	repo := m.repo("shop", config("checks:\n  unit: {run: %q}\n", held.command()))
	check := repo.startCheck()
	held.await()
	job := decode[[]api.Job](repo.actiond("list", "--json").exits(0))[0]
	lacks(t, repo.actiond("diagnose", job.RunID).exits(0).says("unit has not ended").String(), "no failure found")
	held.open()
	check.wait().exits(0)
}
