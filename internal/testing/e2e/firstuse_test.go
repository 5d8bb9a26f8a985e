package e2e

import (
	"strings"
	"testing"

	"actiond/internal/core/verdict"
)

func TestAModuleThatDoesNotLoadIsOneFindingWhoseRerunFailsAlike(t *testing.T) {
	repo := newToolMachine(t, systemPython).repo("calc", merged(pythonProject(), files{"src/calc/sums.py": "def add(:\n"}))
	found := jobOf(t, repo.check(verdict.Fail), "python-pytest").Diagnosis.Signatures
	equal(t, len(found), 1)
	contains(t, found[0].Text, "SyntaxError")
	equal(t, found[0].Location(), "src/calc/sums.py:1")
	repo.sh(found[0].Rerun).exits(2).says("SyntaxError")
}

func TestTheScreenSaysEachThingOnce(t *testing.T) {
	m := newMachine(t)
	m.repo("empty", files{"actiond.yml": "checks: {a: 'true'}"}).actiond("check").exits(3).says("rename it to .actiond.yml")
	repo := m.repo("app", files{
		"main.go": "", "log": "main.go:3:2: undefined: total\n",
		".actiond.yml": "checks:\n  one: cat log; exit 1\n  two: cat ./log; exit 1\n",
	})
	screen := repo.actiond("check").exits(1).says("two: the same as one").stdout
	equal(t, strings.Count(screen, "✗ undefined: total"), 1)
	equal(t, outcomes(repo.check(verdict.Fail)), "one:failed two:failed")
}
