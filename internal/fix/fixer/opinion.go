package fixer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/fix/guard"
	"actiond/internal/run/plan"
	"actiond/internal/run/workspace"
)

// Opinion is the work of a fresh run of the agent, which was asked for tests that expose a patch. Only those count.
type Opinion struct {
	Result OpinionResult `json:"result"`
	Reason string        `json:"reason,omitempty"`
	Tests  string        `json:"tests,omitempty"` // a file for `git apply`, after the patch
	Files  []string      `json:"files,omitempty"`
	Proof  *Proof        `json:"proof,omitempty"` // the latest run of its tests
	Session

	tree string // that has them
}

// OpinionResult is what a second opinion's tests have shown.
type OpinionResult string

// The results of a second opinion.
const (
	Confirms  OpinionResult = "confirms"
	Objects   OpinionResult = "objects"
	NoOpinion OpinionResult = "none" // it has left no test that ran
)

// crossCheck settles the evidence for a round that is proved, and takes Fixed back if a second opinion's test fails.
func (f *fix) crossCheck(ctx context.Context, r *Round, mayAsk bool) (err error) {
	checks := f.testingChecks()
	lacks := func(why string) { r.Reasons = append(r.Reasons, "there is no second opinion: "+why) }
	switch {
	case f.opinion != nil:
	case f.Agent.SecondOpinion != nil && !*f.Agent.SecondOpinion:
		return nil
	case len(checks) == 0:
		lacks("no check runs tests")
		return nil
	case !mayAsk:
		lacks("the agent's rounds are spent")
		return nil
	default:
		if err := f.askForTests(ctx, r); err != nil {
			return err
		}
	}
	o := f.opinion
	if len(o.Files) > 0 {
		if err := f.runOpinionTests(ctx, r, checks); err != nil {
			return err
		}
	}
	switch o.Result {
	case Confirms:
		r.evidence = SecondOpinion
	case Objects:
		r.objected = true
		r.end(NeedsReview, "the checks pass, but a test from the second opinion fails: "+o.Reason)
	case NoOpinion:
		lacks(o.Reason)
	}
	return nil
}

// testingChecks returns those that would run a new test, with their needs.
func (f *fix) testingChecks() []plan.Check {
	var failing, others []string
	for _, c := range f.plan.Checks {
		switch {
		case slices.Contains(f.failing, c.Name) && (c.Kind == check.Test || c.Kind == check.Custom):
			failing = append(failing, c.Name)
		case c.Kind == check.Test && f.before.find(c.Name).Outcome == verdict.Passed:
			others = append(others, c.Name)
		}
	}
	if len(failing) == 0 {
		return f.withNeeds(others)
	}
	return f.withNeeds(failing)
}

func (f *fix) askForTests(ctx context.Context, r *Round) (err error) {
	f.say("round %d: asking for a second opinion", r.number)
	o := &Opinion{Result: NoOpinion, Reason: "it was interrupted"}
	f.opinion = o
	o.tree, err = f.runAgent(ctx, visit{
		Session: &o.Session, number: r.number, name: "opinion", start: r.tree, isFresh: true,
		briefing: f.opinionBriefing(ctx, r), leaveOut: func(path string) bool { return !guard.IsTest(path) },
	})
	if errors.Is(err, workspace.ErrTooLarge) {
		o.Reason = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	input, err := f.guardInput(ctx, r.tree, o.tree, guard.MaxFiles+1)
	switch {
	case err != nil:
		return err
	case len(input.Changes) == 0:
		o.Reason = "it wrote no test" + o.trouble
	case len(input.Changes) > guard.MaxFiles || guard.InspectTests(input).Ruling == guard.Reject:
		o.Reason = "it removed or skipped tests, or changed too many"
	default:
		for _, change := range input.Changes {
			o.Files = append(o.Files, change.Path)
		}
		o.Tests, _, err = f.storePatch(ctx, r.tree, o.tree, guard.AddsSecret(input))
	}
	return err
}

func (f *fix) runOpinionTests(ctx context.Context, r *Round, checks []plan.Check) error {
	o := f.opinion
	f.say("round %d: running the tests of the second opinion", r.number)
	tree, err := f.combine(ctx, r.tree, o.tree, o.Files)
	if err == nil {
		o.Proof, err = f.runApart(ctx, inRound(r.number, "second opinion"), tree, checks)
	}
	if err != nil {
		return err
	}
	at := slices.IndexFunc(o.Proof.Checks, func(c Checked) bool { return c.Outcome != r.Proof.find(c.Name).Outcome })
	ranMore := slices.ContainsFunc(o.Proof.Checks, func(c Checked) bool {
		without := r.Proof.find(c.Name).Tests
		return c.Tests != nil && without != nil && c.Tests.Run > without.Run
	})
	switch {
	case at >= 0 && (o.Result == Objects || o.Proof.Checks[at].failsByTest()): // a patch cannot escape by breaking their build
		o.Result, o.Reason = Objects, o.Proof.Checks[at].cause()
	case at >= 0:
		o.Reason = "its tests do not run: " + o.Proof.Checks[at].cause()
	case ranMore || o.Result == Objects || slices.ContainsFunc(o.Files, f.tree.Has):
		o.Result, o.Reason = Confirms, ""
	default:
		o.Reason = "no check was seen to run its tests"
	}
	return nil
}

// failsByTest tells a test that fails from one that cannot be built or loaded.
func (c Checked) failsByTest() bool {
	if c.Outcome != verdict.Failed || c.Diagnosis == nil || len(c.Diagnosis.Signatures) == 0 {
		return c.Outcome == verdict.Failed
	}
	unbuilt := []finding.Category{finding.Build, finding.Lint, finding.Typecheck, finding.Dependency}
	return !slices.Contains(unbuilt, c.Diagnosis.Signatures[0].Category)
}

// cause says in a line why a check has not passed.
func (c Checked) cause() string {
	if c.Diagnosis != nil && len(c.Diagnosis.Signatures) > 0 && c.Outcome == verdict.Failed {
		return c.Diagnosis.Signatures[0].Text
	}
	cause, _, _ := strings.Cut(c.Reason, "\n")
	return cause
}
