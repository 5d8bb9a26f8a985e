package e2e

import (
	"fmt"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/door/runreport"
)

func TestReportRestsOnlyOnWholeRunsOfTheCommitsTree(t *testing.T) {
	m := newMachine(t)
	repo := m.repo("app", files{".actiond.yml": "detect: false\nchecks:\n  lint: 'true'\n  unit: 'test ! -e broken && test ! -e " + m.scratch("flake") + "'\n"})
	head := func(args ...string) runreport.Run {
		return decode[runreport.Run](repo.actiond(append([]string{"report", "--json"}, args...)...).exits(0))
	}
	repo.write(files{"draft": ""})
	repo.check(verdict.Pass)
	equal(t, head().Verification.Status, verdict.Unknown) // that run stood on the commit, but judged another tree
	contains(t, fmt.Sprint(head().Limitations), "uncommitted")

	good := repo.commit(nil)
	equal(t, fmt.Sprintln(head().Verification.Status, head().Trust.MaxTier, head().Verification.Verdicts[0].PromotionAllowed), "pass FAST false\n")
	repo.check(verdict.Pass, "--profile", "full")
	equal(t, fmt.Sprintln(head().Trust.HasFullPass, head().Verification.Verdicts[0].PromotionAllowed), "true true\n")

	repo.commit(files{"broken": ""})
	repo.git("commit", "-q", "--amend", "-m", "<b>Break</b> it, goal:G-7")
	repo.check(verdict.Pass, "lint")
	equal(t, head().Verification.Status, verdict.Unknown)
	repo.actiond("handoff").exits(0).says("partial", "the verdict on this revision is unknown", "from_agent is empty")
	failed := jobOf(t, repo.check(verdict.Fail), "unit")
	run := head()
	equal(t, fmt.Sprintln(run.Verification.Status, run.Intent.TaskID, run.WhatChanged[0].Source, run.Coverage.UnverifiedMutations), "fail G-7 native 1\n")
	repo.actiond("report").exits(0).says("1 check failed", failed.ID[:8])
	repo.actiond("handoff", "--to", "next", "--goal", "Mend it").exits(0).says("unit (job "+failed.ID+")", ": <b>Break</b> it, goal:G-7`", "`Mend it`")

	equal(t, head(good).Verification.Status, verdict.Pass)
	m.write(files{"flake": ""})
	repo.check(verdict.Fail, "--rev", good, "--force", "unit")
	equal(t, head(good).Verification.Status, verdict.Fail) // a check's latest word counts
	repo.actiond("report", "nonesuch").exits(2).says("no commit")
	repo.commit(oneCheck(`printf -- '--- FAIL: TestSum (0.00s)\n    a_test.go:7: wrong sum\n'; false`))
	repo.check(verdict.Fail)
	equal(t, head().Verification.Verdicts[0].Cause, "TestSum: a_test.go:7: wrong sum")
	m.actiond("handoff").exits(2).says("not in a git repository")
}
