package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
)

// Evidence is an ended job of the run.
type Evidence struct {
	verdict.Result
	Name string
	Kind check.Kind
}

// Judge applies the content of File to the jobs. A broken rule fails; missing
// evidence is an error, because the code could not be judged.
func Judge(content []byte, jobs []Evidence) verdict.Result {
	sections, err := parse(content)
	if err != nil {
		return verdict.Errorf("%v", err)
	}
	result := verdict.Result{Outcome: verdict.Passed, Decision: "pass", Summary: "the merge rules hold", Signals: map[string]any{}}
	result.Artifacts = []string{DecisionFile}
	for _, name := range []string{decidingSection, "release", "deploy"} {
		h := &hearing{jobs: jobs}
		h.apply(sections[name])
		objections := strings.Join(append(h.broken, h.missing...), "; ")
		if result.Signals[name+"_allowed"] = objections == ""; objections == "" {
			continue
		}
		if name != decidingSection {
			result.Hints = append(result.Hints, fmt.Sprintf("no %s: %s", name, objections))
			continue
		}
		result.Outcome, result.Decision, result.Reason, result.Summary = verdict.Error, "deny", objections, objections
		if len(h.broken) > 0 {
			result.Outcome = verdict.Failed
		}
	}
	return result
}

// DecisionFile is the gate's artifact.
const DecisionFile = "policy-decision.json"

// Decision returns the content of DecisionFile for a result of Judge.
func Decision(result verdict.Result) []byte {
	decision := map[string]any{"decision": result.Decision, "summary": result.Summary, "hints": append([]string{}, result.Hints...)}
	maps.Copy(decision, result.Signals)
	content, _ := json.MarshalIndent(decision, "", "  ") // plain data
	return append(content, '\n')
}

// hearing collects the objections under one section's rules.
type hearing struct {
	jobs            []Evidence
	broken, missing []string
}

func (h *hearing) apply(r rules) {
	if r.LintPass {
		h.all("lint_pass", "lint", lintPassed)
	}
	if r.TestPassRate > 0 {
		h.all("test_pass_rate", "tests", func(job Evidence) testimony { return testsPassed(job, r.TestPassRate) })
	}
	if r.MinCoverage > 0 {
		h.all("min_coverage", "coverage", func(job Evidence) testimony {
			percent, known := job.number("coverage_percent")
			return testimony{known, percent >= r.MinCoverage, fmt.Sprintf("covers %.4g%%, below %g%%", percent, r.MinCoverage)}
		})
	}
	if r.NoCritical {
		h.all("no_critical_vulnerabilities", "security", func(job Evidence) testimony {
			passed, said := job.Signals["security_passed"].(bool)
			critical, counted := job.number("critical_vulnerabilities")
			return testimony{said || counted, (passed || !said) && critical == 0, "found vulnerabilities"}
		})
	}
	if r.ArtifactRequired {
		h.all("artifact_required", "an artifact that it built", func(job Evidence) testimony {
			builds := job.Kind == check.Build || job.Kind == check.Custom
			return testimony{given: builds && job.Outcome == verdict.Passed && len(job.Artifacts) > 0, good: true}
		})
	}
}

// testimony is what one job says about one rule.
type testimony struct {
	given, good bool
	fault       string
}

// all requires that some job speaks to the rule, and that none speaks against it.
func (h *hearing) all(rule, subject string, ask func(Evidence) testimony) {
	heard := false
	for _, job := range h.jobs {
		switch said := ask(job); {
		case !said.given || job.Outcome == verdict.Skipped:
			continue
		case job.Outcome != verdict.Passed && job.Outcome != verdict.Failed:
			h.missing = append(h.missing, fmt.Sprintf("%s: %s did not finish its work", rule, job.Name))
		case !said.good:
			h.broken = append(h.broken, fmt.Sprintf("%s: %s %s", rule, job.Name, said.fault))
		}
		heard = true
	}
	if !heard {
		h.missing = append(h.missing, fmt.Sprintf("%s: no check of this run reported on %s (add one, or drop the rule from %s)", rule, subject, File))
	}
}

func lintPassed(job Evidence) testimony {
	passed, said := job.Signals["lint_passed"].(bool)
	count, counted := job.number("lint_error_count")
	return testimony{said || counted || job.is(check.Lint), job.Outcome == verdict.Passed && (passed || !said) && count == 0, "found problems"}
}

func testsPassed(job Evidence, least float64) testimony {
	if tests := job.Tests; tests != nil && tests.Run > 0 && tests.Failed > 0 {
		rate := float64(tests.Run-tests.Failed) / float64(tests.Run)
		return testimony{true, rate >= least, fmt.Sprintf("passed %d of %d tests, below %g", tests.Run-tests.Failed, tests.Run, least)}
	}
	passed, said := job.Signals["tests_passed"].(bool)
	return testimony{said || job.is(check.Test) || job.Tests != nil && job.Tests.Run > 0, job.Outcome == verdict.Passed && (passed || !said), "did not pass"}
}

func (j Evidence) is(kind check.Kind) bool { return j.Kind.Is(kind, j.Name) }

// number reads a signal, which is an int until it has been stored.
func (j Evidence) number(signal string) (float64, bool) {
	if whole, ok := j.Signals[signal].(int); ok {
		return float64(whole), true
	}
	value, ok := j.Signals[signal].(float64)
	return value, ok
}
