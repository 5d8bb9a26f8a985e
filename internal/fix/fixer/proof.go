package fixer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/fix/guard"
	"actiond/internal/forge/workflow"
	"actiond/internal/logs/testlog"
	"actiond/internal/run/engine"
	"actiond/internal/run/plan"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// planChecks takes the definitions from the tree at hand. No agent's patch changes them.
func (f *fix) planChecks(ctx context.Context) (err error) {
	settings, err := f.host.Settings()
	if err != nil {
		return err
	}
	installed := f.host.Plugins(settings).For(f.repo.Project(), f.repo.Name())
	planOf := func(filter check.Filter) (plan.Plan, error) {
		return f.host.Planner.Plan(ctx, f.repo, f.Snapshot, installed, filter, f.caller)
	}
	filter := f.Checks
	filter.NoEffects = true
	if f.plan, err = planOf(filter); err != nil {
		return err
	}
	for _, job := range f.MoreJobs {
		more, err := planOf(check.Filter{Workflow: &job})
		if err != nil {
			return err
		}
		f.plan.Checks = append(f.plan.Checks, more.Checks...)
	}
	for _, c := range f.plan.Checks {
		if !slices.Contains(f.required, c.Name) {
			f.required = append(f.required, c.Name)
		}
	}
	rest, err := planOf(check.Filter{Profile: filter.Profile, Ref: filter.Ref, NoEffects: true})
	if err != nil {
		return err
	}
	for _, c := range rest.Checks {
		if !slices.Contains(f.required, c.Name) {
			f.plan.Checks = append(f.plan.Checks, c)
		}
	}
	for _, setup := range rest.Setups {
		if !slices.ContainsFunc(f.plan.Setups, func(known plan.Setup) bool { return known.Name == setup.Name }) {
			f.plan.Setups = append(f.plan.Setups, setup)
		}
	}
	f.plan.SetupNames, f.plan.Keep = slices.Concat(f.plan.SetupNames, rest.SetupNames), slices.Concat(f.plan.Keep, rest.Keep)
	f.plan.Caches, f.plan.Reaches = slices.Concat(f.plan.Caches, rest.Caches), slices.Concat(f.plan.Reaches, rest.Reaches)
	f.plan.Checks = slices.DeleteFunc(f.plan.Checks, func(c plan.Check) bool { return !c.HasCommand() })
	return nil
}

// withNeeds returns the named checks and all that they need, in the plan's order.
func (f *fix) withNeeds(names []string) []plan.Check {
	names = slices.Clone(names)
	for _, c := range slices.Backward(f.plan.Checks) {
		if slices.Contains(names, c.Name) {
			names = append(names, c.Needs...)
		}
	}
	return slices.DeleteFunc(slices.Clone(f.plan.Checks), func(c plan.Check) bool { return !slices.Contains(names, c.Name) })
}

// commandsOf returns what a check runs: its command, or the steps of its workflow job.
func commandsOf(c plan.Check) (commands []guard.Command) {
	if c.Workflow == nil {
		return []guard.Command{{Dir: c.Dir, Run: c.Run}}
	}
	if job, err := workflow.Choose(*c.Workflow); err == nil { // planning has read it before
		for _, script := range job.Scripts() {
			commands = append(commands, guard.Command(script))
		}
	}
	return commands
}

// apart lends a workspace in which no agent has been, and in whose caches nothing of an earlier proof remains.
// While the fix is on the user's own tree, that is any of the pool.
func (f *fix) apart(ctx context.Context, use func(bench) error) (err error) {
	if f.Checked != nil {
		return use(bench{})
	}
	// It takes the baseline's path, because build caches know a package by its folder.
	dir, parked := f.path("check"), f.path("parked")
	if err := os.Rename(dir, parked); err != nil {
		return err
	}
	b, err := f.newBench(ctx, proofRole, dir, filepath.Join(dir, "caches"), f.path("baseline-caches"))
	defer func() { err = errors.Join(err, f.shelve(b), os.Rename(parked, dir)) }()
	if err != nil {
		return err
	}
	return use(b)
}

func (f *fix) runApart(ctx context.Context, at stage, tree string, checks []plan.Check) (proof *Proof, err error) {
	err = f.apart(ctx, func(b bench) error {
		proof, err = f.run(ctx, b, at, tree, checks)
		return err
	})
	return proof, err
}

// carryToHead returns the branch's own tree with the patch, or "" if the patch needs the merge that it was made on.
func (f *fix) carryToHead(ctx context.Context, result Result) (string, error) {
	head, err := f.repo.Commit(ctx, f.Head)
	if err != nil || head.Tree == f.base {
		return result.Tree, err
	}
	merged, err := f.differences(ctx, head.Tree, f.base)
	if err != nil || slices.ContainsFunc(result.Files, func(name string) bool { return slices.Contains(merged, name) }) {
		return "", err
	}
	tree, err := f.combine(ctx, head.Tree, result.Tree, result.Files)
	if err != nil {
		return "", err
	}
	failed := slices.DeleteFunc(result.Before.with(verdict.Failed), func(name string) bool { return !f.requires(name) })
	proof, err := f.runApart(ctx, stage{"head", "on the branch alone"}, tree, f.withNeeds(failed))
	if err != nil || len(proof.with(verdict.Failed)) > 0 {
		return "", err
	}
	return tree, nil
}

// stage names a step of a fix, for its folder of logs and for the history.
type stage struct{ folder, purpose string }

func inRound(number int, step string) stage {
	folder := fmt.Sprintf("round%d-%s", number, strings.ReplaceAll(step, " ", "-"))
	return stage{folder, fmt.Sprintf("round %d, %s", number, step)}
}

func (f *fix) trial(b bench, tree string) engine.Trial {
	snapshot := git.Snapshot{Commit: f.Snapshot.Commit, Tree: tree, View: f.Snapshot.View, Ref: f.Snapshot.Ref}
	return engine.Trial{
		Repo: f.repo, Snapshot: snapshot, Plan: f.plan, Caller: f.caller, Bench: b.Bench,
		Within: f.Env[environ.JobVariable], Awaited: f.SeenHere,
	}
}

// run has the engine try checks on a tree. Whoever cancels one of them ends the fix.
func (f *fix) run(ctx context.Context, b bench, at stage, tree string, checks []plan.Check) (*Proof, error) {
	trial := f.trial(b, tree)
	trial.Purpose, trial.Plan.Checks = at.purpose, checks
	run, err := f.engine.Try(ctx, trial, func(run verdict.Run) {
		f.trials = append(f.trials, run.RunID)
		for _, job := range run.Jobs {
			f.outputs = append(f.outputs, f.host.Home.Job(job.ID))
		}
	})
	for i, dir := range f.outputs {
		f.keepOutput(dir, fmt.Sprintf("%s-%d", at.folder, i+1))
	}
	f.outputs = nil
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(run.Jobs, func(job verdict.Job) bool { return job.Outcome == verdict.Cancelled }); at >= 0 {
		return nil, fmt.Errorf("%s was cancelled: %s", run.Jobs[at].Name, run.Jobs[at].Reason)
	}
	return f.proofOf(run), nil
}

// proofOf leaves out the jobs that a fix cannot run.
func (f *fix) proofOf(run verdict.Run) *Proof {
	proof := &Proof{RunID: run.RunID, Checks: []Checked{}, changed: run.ChangedFiles}
	for _, job := range run.Jobs {
		at := slices.IndexFunc(f.plan.Checks, func(c plan.Check) bool { return c.Name == job.Name })
		if at < 0 {
			continue
		}
		proof.Checks = append(proof.Checks, Checked{
			JobID: job.ID, Name: job.Name, Outcome: job.Outcome, Reason: job.Reason, Tests: job.Tests,
			Diagnosis: job.Diagnosis, outcomes: testlog.Outcomes(f.host.Home.Job(job.ID)),
			job: job, workflow: f.plan.Checks[at].Workflow != nil,
		})
	}
	judged := proof.judge(func(string) bool { return true })
	proof.Verification, proof.Summary = judged.Verification, judged.Summary
	aside := slices.Concat(proof.with(verdict.Failed), proof.with(verdict.Error))
	if required := proof.judge(f.requires); required.Verification == verdict.Pass && len(aside) > 0 {
		proof.Summary = required.Summary + "; no part of the proof, and not passing here: " + phrase.List(aside)
	}
	return proof
}

// judge gives the verdict on the checks that count.
func (p *Proof) judge(counts func(name string) bool) verdict.Verdict {
	var jobs []verdict.Job
	for _, c := range p.Checks {
		if counts(c.Name) {
			jobs = append(jobs, c.job)
		}
	}
	return verdict.Judge(jobs, p.changed, "")
}

func (p *Proof) find(name string) Checked {
	if i := slices.IndexFunc(p.Checks, func(c Checked) bool { return c.Name == name }); i >= 0 {
		return p.Checks[i]
	}
	return Checked{}
}

func (p *Proof) with(outcome verdict.Outcome) (names []string) {
	for _, c := range p.Checks {
		if c.Outcome == outcome {
			names = append(names, c.Name)
		}
	}
	return names
}

func (p *Proof) diagnosis() finding.Diagnosis {
	var jobs []finding.Explanation
	for _, c := range p.Checks {
		if c.Diagnosis != nil {
			jobs = append(jobs, *c.Diagnosis)
		}
	}
	return finding.NewDiagnosis(jobs...)
}

func (p *Proof) diagnosisOf(names []string) finding.Diagnosis {
	isOther := func(c Checked) bool { return !slices.Contains(names, c.Name) }
	return (&Proof{Checks: slices.DeleteFunc(slices.Clone(p.Checks), isOther)}).diagnosis()
}

// compareTests has the guard compare each passed check's tests with those of an earlier run.
func (p *Proof) compareTests(earlier *Proof, report *guard.Report) {
	for _, name := range p.with(verdict.Passed) {
		before, after := earlier.find(name), p.find(name)
		report.Compare(name, guard.Ran{Counts: before.Tests, Outcomes: before.outcomes}, guard.Ran{Counts: after.Tests, Outcomes: after.outcomes})
	}
}

// recurs reports whether the cause of each job that failed elsewhere was seen here too.
func recurs(outside, here finding.Diagnosis) bool {
	var seen []finding.Signature
	for _, job := range here.Jobs {
		seen = append(seen, job.Signatures...)
	}
	return len(outside.Jobs) > 0 && !slices.ContainsFunc(outside.Jobs, func(job finding.Explanation) bool {
		return len(job.Signatures) == 0 || !slices.ContainsFunc(seen, func(s finding.Signature) bool {
			cause := job.Signatures[0]
			// A message may hold a random value, and a report words it differently from a log.
			return s.ID == cause.ID || s.Text == cause.Text || s.Test != "" && s.Test == cause.Test
		})
	})
}
