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
	"sync"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/fix/agent"
	"actiond/internal/run/engine"
	"actiond/internal/run/host"
	"actiond/internal/run/plan"
	"actiond/internal/run/workspace"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
	"actiond/internal/sys/proc"
)

const noFailure = "there is no failure to work from: "

// fix is the state of one request.
type fix struct {
	Request
	engine  *engine.Engine
	host    *host.Host
	ready   Readiness
	noAgent error // why none can run
	repo    *git.Repo
	caller  environ.Env
	closed  closedPlaces
	dir     string // the workspaces and caches; its path is stable, which keeps the agent's caches warm
	lock    *os.File
	release func() // the repository's private objects
	logs    home.Dir
	procs   proc.Pool

	background sync.WaitGroup
	prepared   map[role]chan *workspace.Workspace

	// The project's tools move Snapshot, tree and plan on to the tree that they have mended.
	base     string // the tree as it was given
	tree     *git.Tree
	plan     plan.Plan
	required []string // the checks that must pass

	soFar   *Result
	trials  []string // run ids
	outputs []string // the folders of the latest trial's jobs

	baseline      bench
	before        *Proof
	failing       []string // the required checks that failed before
	passedOutside []string // the checks that passed on the user's tree, unconfined
	reproduced    bool
	opinion       *Opinion
}

// Fix runs the agent until its work is proved or the rounds are spent. An error
// means that the fix could not be tried or was interrupted; the result is then
// Unfixed, and tells what was spent.
func Fix(ctx context.Context, e *engine.Engine, request Request) (result Result, err error) {
	started := time.Now()
	f := &fix{Request: request, engine: e, host: e.Host, base: request.Snapshot.Tree, soFar: &result}
	f.prepared = map[role]chan *workspace.Workspace{}
	ctx, stop := context.WithCancel(ctx)
	result = Result{Outcome: Unfixed, Base: request.Snapshot.Tree}
	if err = f.open(ctx); err == nil {
		result.Logs = string(f.logs)
		err = f.attempt(ctx, &result)
	}
	if err == nil && result.Tree != "" && f.Head != "" {
		result.HeadTree, err = f.carryToHead(ctx, result)
	}
	stop()
	f.close()
	if err != nil {
		result.Outcome, result.Tree, result.Evidence, result.Reasons = Unfixed, "", "", []string{err.Error()}
	}
	result.Trials, result.Millis = f.trials, time.Since(started).Milliseconds()
	return result, err
}

func (f *fix) open(ctx context.Context) (err error) {
	f.ready, f.noAgent = Preflight(f.Agent, f.Env)
	if f.Checked == nil && !f.ready.CanConfine(f.Agent) {
		return f.noAgent
	}
	if f.repo, err = f.host.Library.Open(f.Repo, f.Env); err != nil {
		return err
	}
	f.release = f.repo.Hold()
	f.caller = plan.Caller(agent.WithoutCredentials(f.Env), f.Repo)
	if f.Checked != nil { // until distrust is called
		f.caller = plan.Caller(f.Env, f.Repo)
	}
	if f.dir, f.lock, err = workspace.Reserve(f.repo, workspace.FixPrefix); err != nil {
		return err
	}
	for _, leftover := range disk.Glob(f.dir, "trash-*") { // of a fix that was killed
		f.background.Go(func() { _ = disk.RemoveAll(leftover) })
	}
	if err := errors.Join(f.sweep(), f.openLogs()); err != nil {
		return err
	}
	return f.moveTo(ctx, f.base)
}

// moveTo makes a tree the one that work starts from. No agent must have had a part in it.
func (f *fix) moveTo(ctx context.Context, tree string) (err error) {
	withView := f.repo.WithPlainView
	if f.Checked != nil {
		withView = f.repo.WithView
	}
	f.Snapshot.Tree = tree
	if f.Snapshot, err = withView(ctx, f.Snapshot); err != nil {
		return err
	}
	if f.tree, err = f.repo.Tree(ctx, tree); err != nil {
		return err
	}
	return f.planChecks(ctx)
}

// distrust ends the part of a fix that runs as the user's own checks do.
func (f *fix) distrust(ctx context.Context) error {
	f.Checked, f.caller = nil, plan.Caller(agent.WithoutCredentials(f.Env), f.Repo)
	return f.moveTo(ctx, f.Snapshot.Tree)
}

func (f *fix) path(name string) string { return filepath.Join(f.dir, name) }

// sweep removes all but the shelf and the agent's caches.
func (f *fix) sweep() (err error) {
	for _, name := range []string{"agent", "check", "parked", "baseline-caches"} {
		err = errors.Join(err, f.discard(f.path(name)))
	}
	return err
}

// discard frees a path at once, and deletes its files while the fix goes on:
// on a large tree that takes longer than writing them did.
func (f *fix) discard(dir string) error {
	if !disk.LinkStampOf(dir).Exists() {
		return nil
	}
	trash, err := os.MkdirTemp(f.dir, "trash-")
	if err == nil {
		err = os.Rename(dir, filepath.Join(trash, "old"))
		f.background.Go(func() { _ = disk.RemoveAll(trash) }) // the next fix tries again
	}
	return err
}

func (f *fix) close() {
	f.procs.Close()
	if f.lock != nil {
		if f.baseline.Workspace != nil {
			_ = f.shelve(f.baseline) // the next fix starts with a sweep, and reports what is in the way
		}
		_ = f.sweep()
		f.background.Wait()
		f.lock.Close()
	}
	if f.repo != nil {
		f.repo.Close()
		f.release()
	}
}

func (f *fix) say(format string, args ...any) {
	step := fmt.Sprintf(format, args...)
	if f.record != nil {
		f.record.step(step, *f.soFar)
	}
	if f.Progress != nil {
		f.Progress(step)
	}
}

func (f *fix) attempt(ctx context.Context, result *Result) error {
	if f.Checked != nil {
		f.startFrom(f.proofOf(*f.Checked))
		f.reproduced, result.Before = true, f.before
	} else if ended, err := f.reproduce(ctx, result); ended || err != nil {
		return err
	}
	if ended, err := f.mend(ctx, result); ended || err != nil {
		return err
	}
	if ended, err := f.endsWithoutAgent(result); ended {
		return err
	}
	if f.Checked != nil {
		f.Diagnosis, f.passedOutside = new(f.before.diagnosisOf(f.failing)), f.before.with(verdict.Passed)
		if err := f.distrust(ctx); err != nil {
			return err
		}
		if ended, err := f.reproduce(ctx, result); ended || err != nil {
			return err
		}
	}
	result.Agent = f.ready.Agent.Name
	return f.work(ctx, result)
}

// endsWithoutAgent is for what remains when the project's tools have done their part.
func (f *fix) endsWithoutAgent(result *Result) (bool, error) {
	remains := strings.Join(f.failing, ", ") + " needs an agent"
	if len(f.failing) == 0 {
		remains = "the failure needs an agent"
	}
	switch {
	case f.Checked != nil && len(f.before.with(verdict.Failed)) == 0:
		result.Unknown, result.Reasons = true, append(result.Reasons, noFailure+f.before.Summary)
	case f.NoAgent:
		result.Reasons = append(result.Reasons, remains)
	case f.noAgent != nil && result.Patch != "":
		result.Reasons = append(result.Reasons, remains+": "+f.noAgent.Error())
	default:
		return f.noAgent != nil, f.noAgent
	}
	return true, nil
}

// startFrom takes a run of the tree at hand as what a patch is compared with.
func (f *fix) startFrom(before *Proof) {
	f.before, f.failing = before, nil
	for _, c := range before.Checks {
		if f.requires(c.Name) && (c.Outcome == verdict.Failed || c.job.Mendable) {
			f.failing = append(f.failing, c.Name)
		}
	}
}

// reproduce runs the checks confined on the tree at hand, and ends a fix that has nothing to work from.
func (f *fix) reproduce(ctx context.Context, result *Result) (ended bool, err error) {
	f.say("reproducing the failure")
	result.Sandbox, f.closed = cmp.Or(f.ready.Sandbox.Method, "none"), f.closePlaces()
	if !f.NoAgent && f.noAgent == nil {
		f.prepare(ctx, agentRole)
	}
	if f.baseline, err = f.newBench(ctx, baselineRole, f.path("check"), f.path("baseline-caches"), ""); err != nil {
		return false, err
	}
	before, err := f.run(ctx, f.baseline, stage{"before", "before the patch"}, f.Snapshot.Tree, f.plan.Checks)
	if err != nil {
		return false, err
	}
	if f.startFrom(before); f.Snapshot.Tree == f.base {
		result.Before = before
	}
	f.reproduced = len(f.failing) > 0 && (f.Diagnosis == nil || recurs(*f.Diagnosis, f.before.diagnosis()))
	if len(f.failing) > 0 || f.Diagnosis != nil && !f.SeenHere {
		return false, nil
	}
	var reason string
	switch judged := f.before.judge(f.requires); {
	case judged.Verification != verdict.Pass:
		result.Unknown, reason = true, noFailure+judged.Summary
	case f.Diagnosis != nil:
		result.Flaky = true
		reason = "the same tree failed and then passed: the failure is flaky, or depends on something that a confined check does not see"
	default:
		result.Outcome, reason = NothingToFix, judged.Summary
	}
	result.Reasons = append(result.Reasons, reason)
	return true, nil
}

func (f *fix) requires(name string) bool { return slices.Contains(f.required, name) }
