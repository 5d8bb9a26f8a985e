package verdict

import (
	"fmt"
	"slices"

	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
)

// Change is what a tree's changes have done to its checks.
type Change string

// The results of a comparison. NoWorse is no pass: the tree may still fail.
const (
	Worse     Change = "worse"
	NoWorse   Change = "no_worse"
	Undecided Change = "unknown"
)

// Comparison sets a run beside the tree that its changes started from.
type Comparison struct {
	Commit  string   `json:"commit"`
	Result  Change   `json:"result"`
	Summary string   `json:"summary"`
	Flaky   []string `json:"flaky,omitempty"` // the tests or checks that were run once more
}

// ComparedWith concludes from the labels of the run's jobs, and puts those with new failures first.
func (r Run) ComparedWith(commit string, flaky []string) Run {
	var broken, inherited, cutShort, unjudged []Job
	others := []Job{}
	for _, job := range r.Jobs {
		switch {
		case job.Label == finding.New:
			broken = append(broken, job)
			continue
		case job.Label == finding.Inherited:
			inherited = append(inherited, job)
			if job.mayHideTests() {
				cutShort = append(cutShort, job)
			}
		case job.Blocked || job.Outcome != Passed && job.Outcome != Skipped:
			unjudged = append(unjudged, job)
		}
		others = append(others, job)
	}
	r.Jobs, r.Base = slices.Insert(others, 0, broken...), &Comparison{Commit: commit, Result: Undecided, Flaky: flaky}
	stillRed := fmt.Sprintf("the tree is still red, as the base is: %s", names(inherited))
	switch {
	case len(broken) > 0:
		r.Base.Result, r.Base.Summary = Worse, "new failures in "+names(broken)
	case r.Verification == Pass:
		r.Base.Result, r.Base.Summary = NoWorse, "no failure"
	case r.Verification == Unknown:
		r.Base.Summary = r.Summary
	case len(unjudged) > 0:
		r.Base.Summary = fmt.Sprintf("%s could not be judged, and %s", names(unjudged), stillRed)
	case len(cutShort) > 0:
		r.Base.Summary = fmt.Sprintf("an old failure has kept tests in %s from running, and %s", names(cutShort), stillRed)
	case len(r.ChangedFiles) > 0:
		r.Base.Summary = fmt.Sprintf("the checks rewrote %s, and %s", phrase.List(r.ChangedFiles), stillRed)
	default:
		r.Base.Result, r.Base.Summary = NoWorse, "no new failure, but "+stillRed
	}
	return r
}

// mayHideTests reports whether some code could not be compiled or loaded, or a linter has ended the command before
// its tests.
func (j Job) mayHideTests() bool {
	obstacles := []finding.Category{finding.Build, finding.Dependency}
	if j.HasTests && (j.Tests == nil || j.Tests.Run == 0) {
		obstacles = append(obstacles, finding.Lint, finding.Typecheck)
	}
	isObstacle := func(s finding.Signature) bool { return slices.Contains(obstacles, s.Category) }
	return j.Diagnosis != nil && slices.ContainsFunc(j.Diagnosis.Signatures, isObstacle)
}

// NewFailures returns those of a compared job, with subtests that fail alike said once.
func (j Job) NewFailures() []finding.Signature {
	if j.Label != finding.New {
		return nil
	}
	var news []finding.Signature
	if j.Diagnosis != nil {
		news = slices.DeleteFunc(j.Diagnosis.Folded().Signatures, func(s finding.Signature) bool { return s.Label != finding.New })
	}
	if len(news) == 0 {
		return []finding.Signature{{ID: j.Name, Text: j.Reason, Label: finding.New}}
	}
	return news
}
