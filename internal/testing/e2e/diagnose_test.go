package e2e

import (
	"testing"

	"actiond/internal/door/api"
)

const failedGoTest = "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 2, want 3\nFAIL\n"

func TestARunThatHasNotEndedIsNotSaidToHaveNoFailure(t *testing.T) {
	m := newMachine(t)
	held := m.gate("held")
	repo := m.repo("shop", config("checks:\n  unit: {run: %q}\n", held.command()))
	check := repo.startCheck()
	held.await()
	job := decode[[]api.Action](repo.actiond("list", "--json").exits(0))[0]
	lacks(t, repo.actiond("diagnose", job.RunID).exits(0).says("unit has not ended").String(), "no failure found")
	held.open()
	check.wait().exits(0)
}
