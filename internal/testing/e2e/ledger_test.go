package e2e

import (
	"fmt"
	"strings"
	"testing"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
)

// failsOn is a check that reports a compile error for each line of the file "broken".
func failsOn(names ...string) files {
	return config(`checks: {build: 'sed "s/.*/main.c:1:1: error: unknown type name &/" broken; test ! -s broken'}`).
		and(files{"main.c": "", "broken": strings.Join(append(names, ""), "\n")})
}

// labels sums a failure up as "name:label ...".
func labels(job verdict.Job) string {
	var words []string
	for _, signature := range job.Diagnosis.Signatures {
		words = append(words, fmt.Sprint(signature.Text[strings.LastIndex(signature.Text, " ")+1:], ":", signature.Label))
	}
	return strings.Join(words, " ")
}

func (s shell) ledger(args ...string) []finding.Record {
	s.t.Helper()
	return decode[[]finding.Record](s.actiond(append([]string{"ledger", "--json"}, args...)...).exits(0))
}

func TestTheLedgerCountsEachRunOnce(t *testing.T) {
	r := newMachine(t).repo("app", failsOn("widget_t"))
	r.actiond("check").exits(1).says("first time seen")
	r.actiond("check").exits(1).says("seen 2×")
	job := jobOf(t, r.check(fail), "build")
	for range 2 {
		r.actiond("diagnose", job.ID[:8]).exits(0).says("seen 3×")
	}
	records := r.ledger("WIDGET_T", "--repo", "app")
	equal(t, fmt.Sprint(len(records), records[0].Count, len(records[0].Sightings), records[0].LastRunURL), fmt.Sprint(1, 3, 3, job.ID))
	equal(t, len(r.ledger("widget%")), 0)
	r.actiond("ledger", "--category", "tests").exits(2).says("no category", "typecheck")
	r.actiond("ledger").exits(0).says(records[0].ID, "3×")
}

func TestTheLedgerCanBeTurnedOff(t *testing.T) {
	r := newMachine(t).repo("app", failsOn("widget_t"))
	r.write(files{r.scratch("state/config.json"): `{"ledgerEnabled": false}`})
	lacks(t, r.actiond("check").exits(1).says("widget_t").stdout, "seen")
	equal(t, len(r.ledger()), 0)
}

func TestAFailureIsNewOrInheritedByTheBasesRun(t *testing.T) {
	r := newMachine(t).repo("app", failsOn("old_t"))
	base := r.check(fail)
	equal(t, labels(jobOf(t, base, "build")), "old_t:")
	r.git("checkout", "-qb", "feature")
	r.commit(failsOn("old_t", "fresh_t"))
	r.commit(files{"more": ""})
	job := jobOf(t, r.check(fail), "build")
	contains(t, labels(job), "old_t:inherited", "fresh_t:new")
	equal(t, job.Diagnosis.Signatures[0].LabelRun, base.RunID)
}

func TestFailingAndPassingOnOneTreeIsFlaky(t *testing.T) {
	m := newMachine(t)
	// A path that the command names would be in its key.
	r := m.repo("app", config(`checks: {moody: 'cd; cd ..; test -e mood || { echo "error: lost the race"; false; }'}`))
	failed := jobOf(t, r.check(fail), "moody")
	equal(t, len(r.ledger("--flaky")), 0)
	m.write(files{"mood": ""})
	contains(t, fmt.Sprint(r.check(pass).Notes), "moody is flaky")
	equal(t, len(r.ledger("--flaky")), 1)
	r.actiond("diagnose", failed.ID).exits(0).says("flaky")
	m.sh("rm mood").exits(0)
	equal(t, jobOf(t, r.check(fail, "--force"), "moody").Diagnosis.Signatures[0].Label, finding.Flaky)
}

func TestTheLastPassingLogIsSubtracted(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {test: 'cat output; test ! -e broken'}").and(files{"output": "ERROR: cannot reach the optional metrics service\ndone\n"}))
	r.check(pass)
	r.write(files{"broken": "", "output": "the totals differ: 3 and 4\nERROR: cannot reach the optional metrics service\ndone\n"})
	contains(t, jobOf(t, r.check(fail), "test").Diagnosis.Signatures[0].Evidence, "the totals differ")
}

func TestAWithheldVariableThatTheLogNamesIsHinted(t *testing.T) {
	r := newMachine(t).repo("app", config(`checks: {test: 'echo "error: DATABASE_URL is not set"; false'}`))
	hints := func(s shell) string { return fmt.Sprint(jobOf(t, s.check(fail), "test").Diagnosis.Signatures[0].Hints) }
	lacks(t, hints(r), "pass_env")
	contains(t, hints(r.with("DATABASE_URL=x")), "pass_env: [DATABASE_URL]")
}
