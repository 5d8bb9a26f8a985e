package fixer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem"
	"actiond/internal/fix/guard"
	"actiond/internal/run/plan"
	"actiond/internal/run/workspace"
)

// maxMendings bounds how often one tool's work may lead to another's, as a lockfile's does to a linter's.
const maxMendings = 3

// mend has the project's own tools do what they can. It ends the fix if that is all that was needed.
// Otherwise the fix goes on from their work, unless that has broken something.
func (f *fix) mend(ctx context.Context, result *Result) (ended bool, err error) {
	if !f.reproduced {
		return false, nil
	}
	latest := f.before
	var mended, tried []string
	for pass := 1; pass <= maxMendings; pass++ {
		remedies := slices.DeleteFunc(f.remedies(ctx, latest), func(r remedy) bool { return slices.Contains(tried, r.key()) })
		tree, err := f.applyRemedies(ctx, pass, remedies)
		if err != nil {
			return false, err
		}
		if tree == f.Snapshot.Tree {
			break
		}
		for _, r := range remedies {
			mended, tried = append(mended, r.Name), append(tried, r.key())
		}
		if err := f.moveTo(ctx, tree); err != nil {
			return false, err
		}
		f.say("proving what they have changed")
		if latest, err = f.runApart(ctx, inMending(pass, "proof"), tree, f.plan.Checks); err != nil {
			return false, err
		}
	}
	if len(mended) == 0 {
		return false, nil
	}
	if err := f.completeBefore(ctx, latest); err != nil {
		return false, err
	}
	r, err := f.judgeMending(ctx, latest)
	if err != nil {
		return false, err
	}
	slices.Sort(mended)
	tools := "the tools of " + phrase.List(slices.Compact(mended))
	if r.Outcome == Rejected {
		result.Reasons = []string{"the changes by " + tools + " were dropped: " + strings.Join(r.Reasons, "; ")}
		return false, f.moveTo(ctx, f.base)
	}
	result.take(r)
	if result.Mended = slices.Compact(mended); r.Outcome != Unfixed {
		return true, nil
	}
	result.Reasons = []string{tools + " have mended a part, which the patch holds"}
	f.startFrom(latest)
	f.Diagnosis = nil
	return false, nil
}

func inMending(pass int, step string) stage {
	return stage{fmt.Sprintf("mending%d-%s", pass, step), fmt.Sprintf("mending %d, %s", pass, step)}
}

// remedy is a script of the project's tools, in the form of a check.
type remedy struct {
	plan.Check
	creates bool
}

func (r remedy) key() string { return r.Dir + "\n" + r.Run }

// remedies returns those for the failures of a run, with the formatters last.
func (f *fix) remedies(ctx context.Context, run *Proof) (remedies []remedy) {
	for _, c := range f.plan.Checks {
		ran := run.find(c.Name)
		// A workflow's job has no remedy, but the checks that are made from its steps have.
		isWanted := f.requires(c.Name) || f.Checks.Workflow != nil || f.before.find(c.Name).Outcome == verdict.Passed
		how := ran.job.Remedy
		if how == nil && len(run.changed) > 0 && ran.Outcome == verdict.Passed && ecosystem.Builtins().Regenerates(ctx, f.tree, c.Check) {
			how = &verdict.Remedy{Run: c.Run, Creates: true}
		}
		if how == nil || !isWanted {
			continue
		}
		r := f.remedyOf(c, *how)
		if !slices.ContainsFunc(remedies, func(other remedy) bool { return other.key() == r.key() }) {
			remedies = append(remedies, r)
		}
	}
	formats := func(r remedy) int { return strings.Count(r.Name, "formatter") }
	slices.SortStableFunc(remedies, func(a, b remedy) int { return formats(a) - formats(b) })
	return remedies
}

func (f *fix) remedyOf(failed plan.Check, how verdict.Remedy) remedy {
	c := check.New(failed.Name, check.Build, "")
	c.Command, c.Needs, c.Setups, c.Cache, c.Stage = failed.Command, failed.Needs, failed.Setups, false, check.Last
	if at := slices.IndexFunc(f.plan.Setups, func(s plan.Setup) bool { return s.Name == how.Setup }); at >= 0 {
		c.Command = f.plan.Setups[at].Command
	}
	if how.IsLockfile { // nothing can be installed or built without it
		c.Needs, c.Setups = nil, nil
	}
	c.Run, c.PassEnv = how.Run, slices.Concat(c.PassEnv, ecosystem.Known().Variables.Downloads)
	return remedy{plan.Check{Check: c}, how.Creates}
}

// applyRemedies returns the tree as the remedies leave it. How they end does not matter: many fail on what they cannot mend.
func (f *fix) applyRemedies(ctx context.Context, pass int, remedies []remedy) (tree string, err error) {
	if tree = f.Snapshot.Tree; len(remedies) == 0 {
		return tree, nil
	}
	var names, needs []string
	var checks []plan.Check
	for _, r := range remedies {
		names, needs, checks = append(names, r.Name), append(needs, r.Needs...), append(checks, r.Check)
	}
	for i, c := range checks { // a need that is being mended fails as it is, and has its turn before
		checks[i].Needs = slices.DeleteFunc(slices.Clone(c.Needs), func(name string) bool { return slices.Contains(names, name) })
	}
	before := f.withNeeds(slices.DeleteFunc(needs, func(name string) bool { return slices.Contains(names, name) }))
	creates := slices.ContainsFunc(remedies, func(r remedy) bool { return r.creates })
	isStray := func(path string) bool {
		_, isIncluded := f.plan.Included[path]
		return !f.tree.Has(path) && (!creates || isIncluded || isLitter(path))
	}
	f.say("running the tools of %s", phrase.List(names))
	var uncaptured error
	err = f.apart(ctx, func(b bench) error {
		b.Afterwards = func(w *workspace.Workspace) { tree, uncaptured = w.Capture(ctx, isStray) }
		_, err := f.run(ctx, b, inMending(pass, "tools"), f.Snapshot.Tree, append(before, checks...))
		return err
	})
	return tree, cmp.Or(err, uncaptured)
}

// completeBefore runs, on the unmended tree, the checks that nobody has asked for and that do not pass in the proof.
func (f *fix) completeBefore(ctx context.Context, proof *Proof) error {
	var unknown []string
	for _, c := range proof.Checks {
		if c.Outcome != verdict.Passed && c.Outcome != verdict.Skipped && f.before.find(c.Name).Name == "" {
			unknown = append(unknown, c.Name)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	mended := f.Snapshot.Tree
	if err := f.moveTo(ctx, f.base); err != nil {
		return err
	}
	more, err := f.runApart(ctx, stage{"before-others", "before the patch"}, f.base, f.withNeeds(unknown))
	if err != nil {
		return err
	}
	isKnown := func(c Checked) bool { return !slices.Contains(unknown, c.Name) }
	f.before.Checks = append(f.before.Checks, slices.DeleteFunc(more.Checks, isKnown)...)
	return f.moveTo(ctx, mended)
}

// judgeMending ends as Rejected if the tools have done harm, and as Unfixed if they have not done enough.
func (f *fix) judgeMending(ctx context.Context, proof *Proof) (r Round, err error) {
	r = Round{tree: f.Snapshot.Tree, Proof: proof, evidence: Mechanical}
	input, err := f.guardInput(ctx, f.base, r.tree, maxMendedFiles)
	if err != nil {
		return r, err
	}
	r.Guard = guard.InspectMechanical(input)
	proof.compareTests(f.before, r.Guard)
	isBroken := func(name string) bool { return proof.find(name).Outcome != verdict.Passed }
	shortfall := f.shortfall(proof)
	switch {
	case r.Guard.Ruling == guard.Reject:
		r.end(Rejected, r.Guard.Reasons()...)
		return r, nil
	case slices.ContainsFunc(f.before.with(verdict.Passed), func(name string) bool { return proof.find(name).Name != "" && isBroken(name) }):
		r.end(Rejected, shortfall...)
		return r, nil
	case len(shortfall) > 0 || f.Checked != nil && len(proof.changed) > 0:
		r.end(Unfixed, shortfall...)
	case f.whyUnproved(proof) != "":
		r.unproved = true
		r.end(NeedsReview, f.whyUnproved(proof))
	default:
		r.end(Fixed, f.whatChanged(proof))
	}
	if err := f.savePatch(ctx, &r, false); err != nil {
		return r, err
	}
	if f.isRefused(r.PatchID) && r.Outcome != Unfixed {
		r.end(Rejected, "the same patch was already tried or turned down")
	}
	return r, nil
}

// maxMendedFiles is how many of a mechanical patch's files are searched for the values of secrets.
const maxMendedFiles = 10_000
