package fixer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	repo    *git.Repo
	caller  environ.Env
	secrets []string // places
	dir     string   // the workspaces and caches; its path is stable, which keeps the agent's caches warm
	lock    *os.File
	release func() // the repository's private objects
	logs    home.Dir
	procs   proc.Pool

	background sync.WaitGroup
	prepared   map[role]chan *workspace.Workspace

	tree     *git.Tree
	plan     plan.Plan
	required []string // the checks that must pass

	trials  []string // run ids
	outputs []string // the folders of the latest trial's jobs

	baseline   bench
	before     *Proof
	failing    []string // the required checks that failed before
	reproduced bool
}

// Fix runs the agent until its work is proved or the rounds are spent. An error
// means that the fix could not be tried or was interrupted; the result is then
// Unfixed, and tells what was spent.
func Fix(ctx context.Context, e *engine.Engine, request Request) (result Result, err error) {
	started := time.Now()
	f := &fix{Request: request, engine: e, host: e.Host, prepared: map[role]chan *workspace.Workspace{}}
	ctx, stop := context.WithCancel(ctx)
	result = Result{Outcome: Unfixed, Base: request.Snapshot.Tree}
	if err = f.open(ctx); err == nil {
		result.Agent, result.Sandbox, result.Logs = f.ready.Agent.Name, cmp.Or(f.ready.Sandbox.Method, "none"), string(f.logs)
		err = f.attempt(ctx, &result)
	}
	stop()
	f.close()
	if err != nil {
		result.Outcome, result.Tree, result.Reasons = Unfixed, "", []string{err.Error()}
	}
	result.Trials, result.Millis = f.trials, time.Since(started).Milliseconds()
	return result, err
}

func (f *fix) open(ctx context.Context) (err error) {
	if f.ready, err = Preflight(f.Agent, f.Env); err != nil {
		return err
	}
	if f.repo, err = f.host.Library.Open(f.Repo, f.Env); err != nil {
		return err
	}
	f.release = f.repo.Hold()
	if f.Snapshot, err = f.repo.WithPlainView(ctx, f.Snapshot); err != nil {
		return err
	}
	f.caller, f.secrets = plan.Caller(agent.WithoutCredentials(f.Env), f.Repo), f.secretPlaces()
	if f.dir, f.lock, err = workspace.Reserve(f.repo, workspace.FixPrefix); err != nil {
		return err
	}
	for _, leftover := range disk.Glob(f.dir, "trash-*") { // of a fix that was killed
		f.background.Go(func() { _ = disk.RemoveAll(leftover) })
	}
	if err := errors.Join(f.sweep(), f.openLogs()); err != nil {
		return err
	}
	if f.tree, err = f.repo.Tree(ctx, f.Snapshot.Tree); err != nil {
		return err
	}
	return f.planChecks(ctx)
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
		if f.baseline.workspace != nil {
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
	if f.Progress != nil {
		f.Progress(fmt.Sprintf(format, args...))
	}
}

func (f *fix) attempt(ctx context.Context, result *Result) error {
	if ended, err := f.reproduce(ctx, result); ended || err != nil {
		return err
	}
	for len(result.Rounds) < cmp.Or(f.Rounds, DefaultRounds) {
		round, err := f.round(ctx, result.Rounds)
		result.Rounds = append(result.Rounds, round)
		result.Usage.Add(round.Usage)
		if err != nil {
			return err
		}
		if round.Guard != nil || len(result.Rounds) == 1 {
			result.Outcome, result.Reasons, result.Unproved, result.Flaky = round.Outcome, round.Reasons, round.unproved, round.flaky
			result.Patch, result.PatchID, result.Files = round.Patch, round.PatchID, round.files
		} else {
			result.Reasons = slices.Concat(result.Reasons, []string{fmt.Sprintf("in round %d, %s", len(result.Rounds), round.Reasons[0])})
		}
		if round.Outcome == Fixed || round.Outcome == NeedsReview {
			result.Tree = round.tree
			return nil
		}
		if round.final {
			break
		}
	}
	return nil
}

// reproduce runs the checks on the unchanged tree, and ends a fix that needs no agent.
func (f *fix) reproduce(ctx context.Context, result *Result) (ended bool, err error) {
	f.say("reproducing the failure")
	f.prepare(ctx, agentRole)
	if f.baseline, err = f.newBench(ctx, baselineRole, f.path("check"), f.path("baseline-caches"), ""); err != nil {
		return false, err
	}
	f.before, err = f.run(ctx, f.baseline, stage{"before", "before the patch"}, f.Snapshot.Tree, f.plan.Checks)
	if err != nil {
		return false, err
	}
	result.Before = f.before
	f.failing = slices.DeleteFunc(f.before.with(verdict.Failed), func(name string) bool { return !f.requires(name) })
	f.reproduced = len(f.failing) > 0 && (f.Diagnosis == nil || recurs(*f.Diagnosis, f.before.diagnosis()))
	if len(f.failing) > 0 || f.Diagnosis != nil && !f.SeenHere {
		return false, nil
	}
	switch judged := f.before.judge(f.requires); {
	case judged.Verification != verdict.Pass:
		result.Unknown, result.Reasons = true, []string{noFailure + judged.Summary}
	case f.Diagnosis != nil:
		result.Flaky, result.Reasons = true, []string{"the same tree failed and then passed: the failure is flaky, or depends on something that a confined check does not see"}
	default:
		result.Outcome, result.Reasons = NothingToFix, []string{judged.Summary}
	}
	return true, nil
}

func (f *fix) requires(name string) bool { return slices.Contains(f.required, name) }
