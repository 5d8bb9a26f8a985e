package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"actiond/internal/core/logline"
	"actiond/internal/diagnose/rules"
	"actiond/internal/ecosystem/report"
)

// withReports puts the failures of the job's reports first. Where the log has
// the same failure, that one is kept, for its lines and its rerun command.
func (a *analysis) withReports(fromLog []*failure) []*failure {
	var failures []*failure
	for _, artifact := range a.opts.Reports {
		// Artifacts are any files at all; the log explains the job without them.
		reported, _ := report.Read(artifact)
		for _, r := range reported[:min(len(reported), maxSignatures)] {
			f := a.reported(r)
			if i := slices.IndexFunc(fromLog, f.reportOf); i >= 0 {
				logged := fromLog[i]
				if len(logged.files) == 0 {
					logged.files, logged.line = f.files, f.line
				}
				logged.fields["msg"] = cmp.Or(logged.fields["msg"], f.fields["msg"])
				logged.score = provenScore
				f, fromLog = logged, slices.Delete(fromLog, i, i+1)
			}
			if !slices.ContainsFunc(failures, func(earlier *failure) bool { return earlier.id == f.id }) {
				failures = append(failures, f)
			}
		}
	}
	if len(failures) > 0 {
		fromLog = slices.DeleteFunc(fromLog, func(f *failure) bool { return !f.proven() })
	}
	failures = append(failures, fromLog...)
	return failures[:min(len(failures), maxSignatures)]
}

func (f *failure) reportOf(logged *failure) bool {
	if test := f.fields["test"]; test != "" {
		return sameTest(test, strings.TrimSuffix(strings.Replace(logged.fields["test"], ".py::", "::", 1), ".py"))
	}
	return len(f.files) > 0 && len(logged.files) > 0 && f.files[0] == logged.files[0] && f.line == logged.line
}

func (a *analysis) reported(r report.Failure) *failure {
	detail := safe(r.Detail)
	f := &failure{kind: rules.Lint, headline: noLine, evidence: logline.Shorten(cmp.Or(detail, safe(r.Message)), maxEvidence)}
	f.fields = map[string]string{"test": oneLine(r.Test), "msg": logline.Shorten(oneLine(r.Message), maxText)}
	if r.Test != "" {
		f.kind = rules.Test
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
