package fixer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"actiond/internal/core/check"
	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/diagnose"
	"actiond/internal/fix/guard"
	"actiond/internal/forge/workflow"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/testlog"
	"actiond/internal/run/executor"
	"actiond/internal/run/plan"
	"actiond/internal/sys/git"
)

// planChecks fixes the definitions for the whole fix, from the tree before it.
func (f *fix) planChecks(ctx context.Context) (err error) {
	planner, filter := plan.NewPlanner(), f.Checks
	filter.NoEffects = true
	if f.plan, err = planner.Plan(ctx, f.repo, f.Snapshot, f.Installed, filter, f.caller); err != nil {
		return err
	}
	for _, job := range f.MoreJobs {
		more, err := planner.Plan(ctx, f.repo, f.Snapshot, f.Installed, check.Filter{Workflow: &job}, f.caller)
		if err != nil {
			return err
		}
		f.plan.Checks = append(f.plan.Checks, more.Checks...)
	}
	for _, c := range f.plan.Checks {
		f.required = append(f.required, c.Name)
	}
	rest, err := planner.Plan(ctx, f.repo, f.Snapshot, f.Installed, check.Filter{Profile: filter.Profile, Ref: filter.Ref, NoEffects: true}, f.caller)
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
	f.plan.Caches = slices.Concat(f.plan.Caches, rest.Caches)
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

// runPatched runs checks on a tree that holds an agent's work. The agent has never
// been in the workspace, and nothing that an earlier proof left there or in the caches remains.
func (f *fix) runPatched(ctx context.Context, label, tree string, checks []plan.Check) (proof *Proof, err error) {
	// It takes the baseline's path, because build caches know a package by its folder.
	dir, parked := f.path("check"), f.path("parked")
	if err := os.Rename(dir, parked); err != nil {
		return nil, err
	}
	b, err := f.newBench(ctx, proofRole, dir, filepath.Join(dir, "caches"), f.path("baseline-caches"))
	defer func() { err = errors.Join(err, f.shelve(b), os.Rename(parked, dir)) }()
	if err != nil {
		return nil, err
	}
	return f.run(ctx, b, label, tree, checks)
}

// run runs checks on a tree, past every cache of verdicts.
func (f *fix) run(ctx context.Context, b bench, label, tree string, checks []plan.Check) (*Proof, error) {
	order := executor.Order{
		Repo: f.repo, Snapshot: git.Snapshot{Commit: f.Snapshot.Commit, Tree: tree, View: f.Snapshot.View, Ref: f.Snapshot.Ref},
		Plan: f.plan, Caller: f.caller, Force: true, Confine: b.confine, Workspace: b.workspace,
	}
	ended := &endings{results: map[string]verdict.Result{}}
	jobID := func(i int) string { return fmt.Sprintf("%s-%d", label, i+1) }
	for i, c := range checks {
		if result, known := c.Foregone(); known {
			ended.results[c.Name] = result
		} else {
			order.Jobs = append(order.Jobs, executor.Item{ID: jobID(i), Check: c, Ctx: ctx})
		}
	}
	proof := &Proof{Checks: []Checked{}}
	var err error
	if len(order.Jobs) > 0 {
		proof.changed, err = f.executor.Execute(ctx, order, ended)
	}
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	for i, c := range checks {
		proof.Checks = append(proof.Checks, f.describe(c, ended.results[c.Name], f.logs.Job(jobID(i)), b.workspace.Root))
	}
	judged := proof.judge(func(string) bool { return true })
	proof.Verification, proof.Summary = judged.Verification, judged.Summary
	return proof, nil
}

func (f *fix) describe(c plan.Check, result verdict.Result, outputDir, root string) Checked {
	checked := Checked{Name: c.Name, Outcome: result.Outcome, Reason: result.Reason, Tests: result.Tests, evidence: c.Kind.Evidence(), workflow: c.Workflow != nil}
	read := func(use func(io.Reader)) {
		log, err := joblog.Open(outputDir)
		if err != nil {
			log = io.NopCloser(strings.NewReader("")) // it printed nothing
		}
		defer log.Close()
		use(log)
	}
	checked.outcomes = testlog.Outcomes(outputDir)
	if result.Outcome != verdict.Failed && result.Outcome != verdict.Error {
		return checked
	}
	options := diagnose.Options{Name: c.Name, Root: root, Dir: c.Dir, Command: c.ByHand(), Failed: true, TimedOut: result.TimedOut, Files: f.files}
	if c.Workflow != nil {
		options.Command = "" // its log has GitHub's framing, which is then read
	}
	if result.ExitCode != nil {
		options.ExitCode = *result.ExitCode
	}
	options.Cases = testlog.Failures(outputDir)
	read(func(log io.Reader) {
		job, err := diagnose.Analyze(log, options)
		if checked.Diagnosis = &job; err != nil {
			job.LogError = err.Error()
		}
	})
	return checked
}

// endings collects the executor's results.
type endings struct {
	mu      sync.Mutex
	results map[string]verdict.Result
}

func (*endings) Waiting(executor.Item, string) {}
func (*endings) Started(executor.Item)         {}

func (e *endings) Finished(job executor.Item, result verdict.Result, _ string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.results[job.Check.Name] = result
}

// judge gives the verdict on the checks that count.
func (p *Proof) judge(counts func(name string) bool) verdict.Verdict {
	var jobs []verdict.Job
	for _, c := range p.Checks {
		if counts(c.Name) {
			jobs = append(jobs, verdict.Job{Name: c.Name, Outcome: c.Outcome, Reason: c.Reason, Evidence: c.evidence, Tests: c.Tests})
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
