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
