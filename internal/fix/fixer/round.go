package fixer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"actiond/internal/core/verdict"
	"actiond/internal/fix/guard"
	"actiond/internal/run/workspace"
)

func (r *Round) end(outcome Outcome, reasons ...string) { r.Outcome, r.Reasons = outcome, reasons }

// round runs the agent once, and judges what it leaves.
func (f *fix) round(ctx context.Context, earlier []Round) (r Round, err error) {
	r.end(Unfixed, "it was interrupted")
	r.number = len(earlier) + 1
	start := f.Snapshot.Tree
	for _, past := range earlier { // honest work that fell short is carried on
		if past.Outcome == Unfixed && past.Proof != nil {
			start = past.tree
		}
	}
	f.say("round %d: running the agent (%s)", r.number, f.ready.Agent.Name)
	trouble, err := f.runAgent(ctx, &r, start, f.briefing(ctx, earlier, start))
	switch {
	case errors.Is(err, workspace.ErrTooLarge):
		r.Guard = &guard.Report{Ruling: guard.Reject}
		r.end(Rejected, err.Error())
		return r, nil
	case err != nil:
		return r, err
	case r.tree == start || r.tree == f.Snapshot.Tree:
		r.final = true
		r.end(Unfixed, "the agent changed nothing"+trouble)
		return r, nil
	}
	input, err := f.takePatch(ctx, &r)
	if err != nil {
		return r, err
	}
	if slices.Contains(f.Refused, r.PatchID) ||
		slices.ContainsFunc(f.Earlier, func(a Attempt) bool { return a.PatchID == r.PatchID }) ||
		slices.ContainsFunc(earlier, func(past Round) bool { return past.PatchID == r.PatchID }) {
		r.final, r.Patch, r.files = true, "", nil
		r.end(Unfixed, "the agent repeated a patch that was already tried or turned down")
		return r, nil
	}
	r.Guard = guard.Inspect(input)
	if r.Guard.Ruling == guard.Reject {
		r.end(Rejected, r.Guard.Reasons()...)
		return r, nil
	}
	f.say("round %d: proving the patch", r.number)
	return r, f.prove(ctx, &r)
}

// prove is the only way to Fixed.
func (f *fix) prove(ctx context.Context, r *Round) (err error) {
	if r.Proof, err = f.runPatched(ctx, inRound(r.number, "proof"), r.tree, f.plan.Checks); err != nil {
		return err
	}
	r.Proof.compareTests(f.before, r.Guard)
	if r.Guard.Ruling == guard.Reject {
		r.end(Rejected, r.Guard.Reasons()...)
		return nil
	}
	if shortfall := f.shortfall(r.Proof); len(shortfall) > 0 {
		r.end(Unfixed, shortfall...)
		return nil
	}
	judged := r.Proof.judge(f.requires)
	var doubts []string
	if !f.reproduced {
		r.unproved, doubts = true, []string{"the failure could not be reproduced here, so the patch is unproved"}
	} else if judged.Verification != verdict.Pass {
		r.unproved, doubts = true, []string{"the patch is unproved: " + judged.Summary}
	}
	if !r.unproved {
		if r.flaky, err = f.passesUnchanged(ctx, r.number); r.flaky || err != nil {
			r.final = true
			r.end(Unfixed, "the unchanged tree no longer fails: the failure is flaky, so a pass proves nothing")
			return err
		}
		if err := f.proveWithOldTests(ctx, r); err != nil {
			return err
		}
	}
	switch doubts = append(doubts, r.Guard.Reasons()...); {
	case r.Guard.Ruling == guard.Reject:
		r.end(Rejected, doubts...)
	case len(doubts) > 0:
		r.end(NeedsReview, doubts...)
	default:
		r.end(Fixed, strings.Join(f.failing, ", ")+" failed before the patch; with it, "+r.Proof.Summary)
	}
	return nil
}

// shortfall says which checks should pass and do not.
func (f *fix) shortfall(proof *Proof) (reasons []string) {
	for _, after := range proof.Checks {
		if after.Outcome == verdict.Passed {
			continue
		}
		cause, _, _ := strings.Cut(after.Reason, "\n")
		if after.Diagnosis != nil && len(after.Diagnosis.Signatures) > 0 && after.Outcome == verdict.Failed {
			cause = after.Diagnosis.Signatures[0].Text
		}
		switch before := f.before.find(after.Name).Outcome; {
		case before == verdict.Passed:
			reasons = append(reasons, fmt.Sprintf("%s passed before the patch and does not with it: %s", after.Name, cause))
		case !f.requires(after.Name), before == verdict.Failed && !f.reproduced && !f.SeenHere: // it fails here for a reason of its own
		case after.Outcome == verdict.Error && after.workflow: // some of its steps can be judged only by GitHub
		case before == verdict.Failed || after.Outcome == verdict.Failed:
			reasons = append(reasons, fmt.Sprintf("%s still does not pass: %s", after.Name, cause))
		}
	}
	if extra := slices.DeleteFunc(slices.Clone(proof.changed), func(path string) bool { return slices.Contains(f.before.changed, path) }); len(extra) > 0 {
		reasons = append(reasons, "with the patch, the checks rewrite "+strings.Join(extra[:min(len(extra), 5)], ", "))
	}
	return reasons
}

// passesUnchanged runs the failed checks again without the patch. Coming after
// the proof, it also catches an outage that ended while the agent worked.
func (f *fix) passesUnchanged(ctx context.Context, round int) (bool, error) {
	control, err := f.run(ctx, f.baseline, inRound(round, "control"), f.Snapshot.Tree, f.withNeeds(f.failing))
	return err == nil && slices.ContainsFunc(f.failing, func(name string) bool { return control.find(name).Outcome != verdict.Failed }), err
}

// proveWithOldTests leaves the agent's additions to the tests out, so that
// whatever they do to the other tests cannot be what turned them green.
func (f *fix) proveWithOldTests(ctx context.Context, r *Round) error {
	if len(r.Guard.OldTests) == 0 || r.Guard.Ruling != guard.Accept {
		return nil
	}
	patched, err := f.repo.Tree(ctx, r.tree)
	if err != nil {
		return err
	}
	tree, err := patched.Amend(ctx, r.Guard.OldTests)
	if err != nil {
		return err
	}
	if tree == f.Snapshot.Tree {
		r.Guard.Doubt("the patch changes nothing but tests")
		return nil
	}
	proof, err := f.runPatched(ctx, inRound(r.number, "old tests"), tree, f.withNeeds(f.failing))
	if err != nil {
		return err
	}
	proof.compareTests(f.before, r.Guard)
	if slices.ContainsFunc(f.failing, func(name string) bool { return proof.find(name).Outcome != verdict.Passed }) {
		r.Guard.Doubt("without its changes to the tests, the patch does not fix the failure")
	}
	return nil
}
