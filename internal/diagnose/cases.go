package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"actiond/internal/core/logline"
	"actiond/internal/core/testrun"
	"actiond/internal/diagnose/rules"
)

// withCases joins the failed cases with the failures in the log. Where the log has the same
// failure, that one is kept, for its lines and its rerun command. Mere guesses from the log go.
func (a *analysis) withCases(fromLog []*failure) []*failure {
	var confirmed, unlogged []*failure
	others := slices.Clone(fromLog)
	for _, c := range causes(a.opts.Cases) {
		f := a.reported(c)
		i := slices.IndexFunc(others, f.reportOf)
		isSame := func(other *failure) bool { return other.id == f.id || f.reportOf(other) && other.text() == f.text() }
		switch {
		case i >= 0:
			others[i].confirm(f)
			confirmed, others = append(confirmed, others[i]), slices.Delete(others, i, i+1)
		case c.Message == "" && len(fromLog) > 0: // a guess at why it died says more than its name
		case !slices.ContainsFunc(slices.Concat(confirmed, unlogged), isSame):
			unlogged = append(unlogged, f)
		}
	}
	if len(confirmed)+len(unlogged) == 0 {
		return fromLog
	}
	failures := slices.Concat(confirmed, unlogged, slices.DeleteFunc(others, func(f *failure) bool { return !f.proven() }))
	return failures[:min(len(failures), a.maxSignatures())]
}

// causes returns the first of the failed cases, without those that failed through their subtests.
func causes(failed []testrun.Case) (cases []testrun.Case) {
	for i := 0; i < len(failed) && len(cases) < DefaultMaxSignatures; i++ {
		parent := failed[i]
		isChild := func(c testrun.Case) bool {
			rest, starts := strings.CutPrefix(c.ID, parent.ID)
			return starts && c.Unit == parent.Unit && (strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, " > "))
		}
		if !slices.ContainsFunc(failed, isChild) {
			cases = append(cases, parent)
		}
	}
	return cases
}

// confirm completes a failure in the log from its case.
func (f *failure) confirm(reported *failure) {
	if len(f.files) == 0 {
		f.files, f.line = reported.files, reported.line
	}
	f.fields["msg"], f.score = cmp.Or(f.fields["msg"], reported.fields["msg"]), provenScore
}

func (f *failure) reportOf(logged *failure) bool {
	test := f.fields["test"]
	samePlace := len(f.files) > 0 && len(logged.files) > 0 && f.files[0] == logged.files[0] && f.line == logged.line
	return test != "" && SameTest(test, logged.fields["test"]) || samePlace && (test == "" || f.renamed)
}

// SameTest reports whether a case and a test that a log names may be one. A log may put a path
// before the name, or leave out some of the suites around it.
func SameTest(id, logged string) bool {
	bare := func(name string) string { return strings.TrimSuffix(strings.Replace(name, ".py::", "::", 1), ".py") }
	suites, inLog := strings.Split(id, " > "), strings.Split(logged, " › ")
	isAbridged := len(inLog) > 1 && suites[0] == inLog[0] && suites[len(suites)-1] == inLog[len(inLog)-1]
	return isAbridged || sameTest(bare(id), bare(logged))
}

func (a *analysis) reported(r testrun.Case) *failure {
	detail := safe(r.Detail)
	f := &failure{kind: rules.Lint, headline: noLine, evidence: logline.Shorten(cmp.Or(detail, safe(r.Message)), maxEvidence)}
	name, _, _ := strings.Cut(r.ID, "\n") // as a log shows it
	f.fields = map[string]string{"test": oneLine(name), "msg": logline.Shorten(oneLine(r.Message), maxText)}
	f.renamed = f.fields["test"] != r.ID
	if r.ID != "" {
		f.kind = rules.Test
	}
	if f.caseRerun = known().CaseReruns[r.Tool]; f.caseRerun != "" {
		f.fields["suite"] = oneLine(r.Unit)
	}
	// A trace has the line that failed; the test case only where the test begins.
	var places []place
	for text := range strings.Lines(logline.Shorten(detail, 20*maxEvidence)) {
		places = append(places, placesIn([]byte(strings.TrimRight(text, "\n")))...)
	}
	places = slices.DeleteFunc(places, func(p place) bool { return p.line == 0 })
	if len(places) > 0 && strings.HasSuffix(places[0].file, ".py") {
		slices.Reverse(places) // Python's stacks run from the caller down
	}
	if r.File != "" {
		places = append(places, place{oneLine(r.File), r.Line})
	}
	a.adopt(f, places)
	f.score = provenScore
	return a.finish(f)
}
