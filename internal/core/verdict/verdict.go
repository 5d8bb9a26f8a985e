// Package verdict holds the one rule that turns job outcomes into a verdict.
package verdict

import (
	"fmt"
	"slices"
	"strings"

	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
)

// Outcome is how a job ended. It is empty until then.
type Outcome string

// The outcomes of a job.
const (
	Passed    Outcome = "passed"
	Failed    Outcome = "failed"
	Skipped   Outcome = "skipped"
	Error     Outcome = "error" // the code could not be judged
	Cancelled Outcome = "cancelled"
)

// Verification is the verdict on a run.
type Verification string

// The verdicts on a run.
const (
	Pass    Verification = "pass"
	Fail    Verification = "fail"
	Unknown Verification = "unknown"
)

// Verdict is the judgement of a run.
type Verdict struct {
	Verification Verification
	Summary      string
	// NothingApplied is set when the verdict is unknown only because no check applies.
	NothingApplied bool
}

// Judge gives the verdict on jobs, which rewrote the tracked files in changed.
// whyUnchecked is the cause, if one is known, for which no check may apply.
func Judge(jobs []Job, changed []string, whyUnchecked string) Verdict {
	verdict := decide(jobs, changed, whyUnchecked)
	verdict.Summary += testSummary(jobs)
	for _, job := range with(jobs, Skipped) {
		if verdict.Verification == Pass || verdict.NothingApplied {
			verdict.Summary += fmt.Sprintf("; %s skipped: %s", job.Name, job.Reason)
		}
	}
	return verdict
}

func decide(jobs []Job, changed []string, whyUnchecked string) Verdict {
	passed := with(jobs, Passed)
	if failed := with(jobs, Failed); len(failed) > 0 {
		return Verdict{Verification: Fail, Summary: fmt.Sprintf("%d of %s failed: %s", len(failed), phrase.Count(len(jobs), "check"), names(failed))}
	}
	unknown := Verdict{Verification: Unknown}
	running, broken, cancelled := with(jobs, ""), with(jobs, Error), with(jobs, Cancelled)
	// The need of such a job may be missing here, or have passed in a retry.
	blocked := slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool { return !job.Blocked })
	switch {
	case len(running) > 0:
		unknown.Summary = "not finished: " + names(running)
	case len(broken) > 0:
		cause, _, _ := strings.Cut(broken[0].Reason, "\n")
		unknown.Summary = fmt.Sprintf("%s could not be judged: %s", names(broken), cause)
	case len(cancelled) > 0:
		unknown.Summary = "cancelled: " + names(cancelled)
	case len(changed) > 0:
		unknown.Summary = fmt.Sprintf("the checks changed %s, so they judged another tree: %s", phrase.Count(len(changed), "tracked file"), phrase.List(changed))
	case len(blocked) > 0:
		unknown.Summary = fmt.Sprintf("%s did not run: %s", names(blocked), blocked[0].Reason)
	case !slices.ContainsFunc(passed, func(job Job) bool { return job.Evidence }):
		unknown.Summary = "no check applies to this tree; name your checks in .actiond.yml"
		if whyUnchecked != "" {
			unknown.Summary = "no check applies: " + whyUnchecked
		}
		unknown.NothingApplied = true
	default:
		return Verdict{Verification: Pass, Summary: passSummary(passed)}
	}
	return unknown
}

func passSummary(passed []Job) string {
	summary := phrase.Count(len(passed), "check") + " passed"
	if cached := slices.DeleteFunc(slices.Clone(passed), func(job Job) bool { return !job.Cached }); len(cached) > 0 {
		summary += fmt.Sprintf(" (%d cached)", len(cached))
	}
	return summary
}

func testSummary(jobs []Job) string {
	var total testrun.Counts
	for _, job := range jobs {
		if job.Tests != nil {
			total = total.Plus(*job.Tests)
		}
	}
	if total == (testrun.Counts{}) {
		return ""
	}
	return "; " + total.String()
}

func with(jobs []Job, outcome Outcome) []Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool { return job.Outcome != outcome })
}

func names(jobs []Job) string {
	list := make([]string, len(jobs))
	for i, job := range jobs {
		list[i] = job.Name
	}
	return phrase.List(list)
}
