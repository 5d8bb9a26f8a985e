package policy

import (
	"strings"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
)

func TestRulesAreJudgedOnEvidence(t *testing.T) {
	job := func(name string, kind check.Kind, outcome verdict.Outcome, signals map[string]any) Evidence {
		return Evidence{Name: name, Kind: kind, Result: verdict.Result{Outcome: outcome, Signals: signals}}
	}
	lint, tests := job("vet", check.Lint, verdict.Passed, nil), job("unit-tests", check.Custom, verdict.Passed, nil)
	counted := func(failed int) Evidence {
		return Evidence{Name: "suite", Kind: check.Test, Result: verdict.Result{Outcome: verdict.Failed, Tests: &testrun.Counts{Run: 10, Failed: failed}}}
	}
	scan := func(signals map[string]any) []Evidence {
		return []Evidence{job("scan", check.Report, verdict.Passed, signals)}
	}
	const secure = `{"merge": {"no_critical_vulnerabilities": true}}`
	for _, c := range []struct {
		rules string
		jobs  []Evidence
		want  verdict.Outcome
		why   string
	}{
		{`{}`, []Evidence{lint, tests}, verdict.Passed, ""},
		{`{}`, []Evidence{tests}, verdict.Error, "reported on lint"},
		{`{}`, []Evidence{lint, job("latest", check.Custom, verdict.Passed, nil)}, verdict.Error, "reported on tests"},
		{`{}`, []Evidence{lint, job("t", check.Test, verdict.Skipped, nil)}, verdict.Error, "reported on tests"},
		{`{}`, []Evidence{lint, tests, job("t", check.Test, verdict.Error, nil)}, verdict.Error, "t did not finish"},
		{`{}`, []Evidence{lint, counted(2)}, verdict.Passed, ""},
		{`{}`, []Evidence{lint, counted(3)}, verdict.Failed, "passed 7 of 10"},
		{`{}`, []Evidence{lint, counted(0)}, verdict.Failed, "suite did not pass"},
		{`{}`, []Evidence{tests, job("style", check.Custom, verdict.Passed, map[string]any{"lint_error_count": 2})}, verdict.Failed, "style found problems"},
		{secure, scan(nil), verdict.Error, "reported on security"},
		{secure, scan(map[string]any{"security_passed": true}), verdict.Passed, ""},
		{secure, scan(map[string]any{"security_passed": true, "critical_vulnerabilities": 1.0}), verdict.Failed, "found vulnerabilities"},
		{`{"merge": {"artifact_required": true}}`, []Evidence{tests}, verdict.Error, "an artifact"},
		{`{"merge": {"min_coverge": 80}}`, nil, verdict.Error, `did you mean "min_coverage"`},
		{`{"merge": {"min_coverage": null}}`, nil, verdict.Error, "is null"},
		{`{"Merge": {}}`, nil, verdict.Error, `did you mean "merge"`},
		{`{"merge": {"test_pass_rate": 80}}`, nil, verdict.Error, "fraction from 0 to 1"},
		{`{"merge": {"min_coverage": 0.8}}`, nil, verdict.Error, "a percentage"},
		{"{\n\"merge\": {\"lint_pass\": \"yes\"}}", nil, verdict.Error, File + ":2:"},
	} {
		if got := Judge([]byte(c.rules), c.jobs); got.Outcome != c.want || !strings.Contains(got.Reason, c.why) {
			t.Errorf("%s on %v: got %s (%s), want %s (%s)", c.rules, c.jobs, got.Outcome, got.Reason, c.want, c.why)
		}
	}
}
