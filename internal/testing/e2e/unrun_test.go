package e2e

import (
	"testing"

	"actiond/internal/core/verdict"
)

func TestASuiteThatNothingRanKeepsTheTreeFromPassing(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", config(`checks: {lint: "true"}`).and(files{"test/test_add.sh": "[ $((1 - 2)) = 3 ]\n"}))
	equal(t, outcomes(r.check(unknown)), "shell-tests:error lint:passed")
	cached := r.check(unknown)
	equal(t, outcomes(cached), "shell-tests:error lint:cached")
	contains(t, cached.Summary, "test/test_add.sh", "`shell-tests: bash test/test_add.sh`", "`shell-tests: {enabled: false}`")
	equal(t, decode[verdict.Run](r.actiond("wait", cached.RunID, "--json").exits(3)).Summary, cached.Summary)
	r.check(pass, "lint")

	m.git("init", "-q", "--bare", m.scratch("remote"))
	r.actiond("hook", "install").exits(0)
	r.sh("git push " + m.scratch("remote") + " main").exits(1).says("no check runs the shell tests")

	r.write(config(`checks: {lint: "true", shell-tests: bash test/test_add.sh}`))
	r.check(fail)
	r.commit(config(`checks: {lint: "true", shell-tests: {enabled: false}}`))
	r.check(pass)
	r.sh("git push " + m.scratch("remote") + " main").exits(0)
}
