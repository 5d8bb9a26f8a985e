package fixer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/fix/guard"
	"actiond/internal/run/workspace"
)

func (r *Round) end(outcome Outcome, reasons ...string) { r.Outcome, r.Reasons = outcome, reasons }

// take makes a round's work the result.
func (result *Result) take(r Round) {
	result.Outcome, result.Reasons, result.Unproved, result.Flaky = r.Outcome, r.Reasons, r.unproved, r.flaky
	result.Patch, result.PatchID, result.Files, result.Proof = r.Patch, r.PatchID, r.files, r.Proof
	result.guard = r.Guard
	if result.Tree, result.Evidence = "", ""; r.Outcome == Fixed || r.Outcome == NeedsReview {
		result.Tree, result.Evidence = r.tree, r.evidence
	}
}

// work runs the agent until a patch stands, or its runs are spent.
func (f *fix) work(ctx context.Context, result *Result) error {
	budget := cmp.Or(f.Rounds, DefaultRounds)
	for result.AgentRuns() < budget {
		r, err := f.round(ctx, result.Rounds)
		if err == nil && r.Outcome == Fixed {
			err = f.crossCheck(ctx, &r, result.AgentRuns()+1 < budget)
		}
		result.Rounds, result.Answer = append(result.Rounds, r), r.answer
		if result.Usage.Add(r.Usage); result.Opinion == nil && f.opinion != nil {
			result.Opinion = f.opinion
			result.Usage.Add(f.opinion.Usage)
		}
		if err != nil {
			return err
		}
		stands, hasFallback := r.Outcome == Fixed || r.Outcome == NeedsReview, result.Outcome == NeedsReview
		isFirst := r.number == 1 && len(result.Reasons) == 0
		if stands || !hasFallback && (r.Guard != nil || isFirst) {
			result.take(r)
		} else {
			result.Reasons = slices.Concat(result.Reasons, []string{fmt.Sprintf("in round %d, %s", r.number, r.Reasons[0])})
		}
		if r.final || stands && (!r.objected || hasFallback) {
			break
		}
	}
	return nil
}

// round runs the agent once, and judges what it leaves.
func (f *fix) round(ctx context.Context, earlier []Round) (r Round, err error) {
	r.end(Unfixed, "it was interrupted")
	r.number, r.evidence = len(earlier)+1, TestsAlone
	start := f.Snapshot.Tree
	for _, past := range earlier { // honest work that fell short is carried on
		if past.Outcome == Unfixed && past.Proof != nil || past.objected {
			start = past.tree
		}
	}
	f.say("round %d: running the agent (%s)", r.number, f.ready.Agent.Name)
	r.tree, err = f.runFixingAgent(ctx, &r, start, f.briefing(ctx, earlier, start))
	switch {
	case errors.Is(err, workspace.ErrTooLarge):
		r.Guard = &guard.Report{Ruling: guard.Reject}
		r.end(Rejected, err.Error())
		return r, nil
	case err != nil:
		return r, err
	case r.tree == start || r.tree == f.Snapshot.Tree || r.answer == CannotFix:
		r.final = true
		r.end(Unfixed, cmp.Or(r.answerInWords(), "the agent changed nothing"+r.trouble))
		return r, nil
	}
	input, err := f.guardInput(ctx, f.Snapshot.Tree, r.tree, guard.MaxFiles+1) // past that, the number alone decides
	if err == nil {
		err = f.savePatch(ctx, &r, guard.AddsSecret(input))
	}
	if err != nil {
		return r, err
	}
	if f.isRefused(r.PatchID) || slices.ContainsFunc(earlier, func(past Round) bool { return past.PatchID == r.PatchID }) {
		r.final, r.Patch, r.files = true, "", nil
		r.end(Unfixed, "the agent repeated a patch that was already tried or turned down")
		return r, nil
	}
	input.Bases = f.guardBases(ctx)
	if r.Guard = guard.Inspect(input); r.Guard.Ruling == guard.Reject {
		r.end(Rejected, r.Guard.Reasons()...)
		return r, nil
	}
	if r.answer == TestOutdated {
		r.Guard.Doubt(r.answerInWords())
	}
	f.say("round %d: proving the patch", r.number)
	return r, f.prove(ctx, &r)
}

// runFixingAgent lends the agent the tests of a second opinion. They are no part of its patch, so it cannot change them.
func (f *fix) runFixingAgent(ctx context.Context, r *Round, start, briefing string) (string, error) {
	visit := visit{Session: &r.Session, number: r.number, name: "agent", start: start, briefing: briefing}
	if f.opinion == nil {
		return f.runAgent(ctx, visit)
	}
	var err error
	if visit.start, err = f.combine(ctx, start, f.opinion.tree, f.opinion.Files); err != nil {
		return "", err
	}
	left, err := f.runAgent(ctx, visit)
	if err != nil {
		return "", err
	}
	return f.combine(ctx, left, start, f.opinion.Files)
}

func (f *fix) isRefused(patchID string) bool {
	return slices.Contains(f.Refused, patchID) || slices.ContainsFunc(f.Earlier, func(a Attempt) bool { return a.PatchID == patchID })
}

// prove is the only way to Fixed for an agent's patch.
func (f *fix) prove(ctx context.Context, r *Round) (err error) {
	if r.Proof, err = f.runApart(ctx, inRound(r.number, "proof"), r.tree, f.plan.Checks); err != nil {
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
	var doubts []string
	if why := f.whyUnproved(r.Proof); why != "" {
		r.unproved, doubts = true, []string{why}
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
		r.end(Fixed, f.whatChanged(r.Proof))
	}
	return nil
}

// whyUnproved is "" if a proof without a shortfall shows the failure going away.
func (f *fix) whyUnproved(proof *Proof) string {
	judged := proof.judge(f.requires)
	isMissing := func(name string) bool { return proof.find(name).Outcome != verdict.Passed }
	switch {
	case !f.reproduced:
		return "the failure could not be reproduced here, so the patch is unproved"
	case judged.Verification != verdict.Pass && !judged.NothingApplied: // a report makes no pass, but can stop failing
		return "the patch is unproved: " + judged.Summary
	case slices.ContainsFunc(f.failing, isMissing):
		return "the patch is unproved: not all that failed has run with it"
	}
	for _, name := range proof.with(verdict.Skipped) {
		if slices.Contains(f.passedOutside, name) {
			return "the patch is unproved: " + name + " runs for you, but not in the sandbox: " + proof.find(name).Reason
		}
	}
	return ""
}

func (f *fix) whatChanged(proof *Proof) string {
	before, after := strings.Join(f.failing, ", ")+" failed", proof.Summary
	if len(f.failing) == 0 {
		before = "the checks rewrote " + phrase.List(f.before.changed)
	}
	if proof.judge(func(string) bool { return true }).NothingApplied {
		after = "nothing fails"
	}
	return before + " before the patch; with it, " + after
}

// shortfall says which checks should pass and do not.
func (f *fix) shortfall(proof *Proof) (reasons []string) {
	for _, after := range proof.Checks {
		if after.Outcome == verdict.Passed {
			continue
		}
		cause := after.cause()
		switch before := f.before.find(after.Name).Outcome; {
		case before == verdict.Passed:
			reasons = append(reasons, fmt.Sprintf("%s passed before the patch and does not with it: %s", after.Name, cause))
		case !f.requires(after.Name), before == verdict.Failed && !f.reproduced && !f.SeenHere: // it fails here for a reason of its own
		case after.Outcome == verdict.Error && after.workflow: // some of its steps can be judged only by GitHub
		case slices.Contains(f.failing, after.Name) || after.Outcome == verdict.Failed:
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
	proof, err := f.runApart(ctx, inRound(r.number, "old tests"), tree, f.withNeeds(f.failing))
	if err != nil {
		return err
	}
	proof.compareTests(f.before, r.Guard)
	if slices.ContainsFunc(f.failing, func(name string) bool { return proof.find(name).Outcome != verdict.Passed }) {
		r.Guard.Doubt("without its changes to the tests, the patch does not fix the failure")
	}
	return nil
}
