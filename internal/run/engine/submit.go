package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/sys/git"
)

// What started a run.
const (
	TriggerManual = "manual"
	TriggerHook   = "pre-push"
	TriggerAgent  = "agent" // a coding agent's hook
	TriggerWatch  = "watch"
	TriggerFix    = "fix"
	TriggerRetry  = "retry"
)

// Request asks for a verdict.
type Request struct {
	Dir     string   `json:"dir"`               // any folder of the repository
	Rev     string   `json:"rev,omitempty"`     // empty means the working tree
	Ref     string   `json:"ref,omitempty"`     // the ref that Rev is pushed to
	Names   []string `json:"names,omitempty"`   // empty means all that apply
	Profile string   `json:"profile,omitempty"` // empty means the default
	// Background has the run yield to all others, and to a check after the next edit, until someone follows it.
	Background bool     `json:"background,omitempty"`
	Force      bool     `json:"force,omitempty"`
	Trigger    string   `json:"trigger,omitempty"` // empty means TriggerManual
	Env        []string `json:"env,omitempty"`     // the caller's; empty means the daemon's

	// Introduce asks for an introduction, which only the first run in a repository has.
	Introduce bool `json:"introduce,omitempty"`

	// FailFast stops the run at its first failed test or check.
	FailFast bool `json:"fail_fast,omitempty"`
	// Failed runs only what failed last, and Affected only the tests that an edit reaches. Such a run is partial.
	Failed   bool `json:"failed,omitempty"`
	Affected bool `json:"affected,omitempty"`

	// Workflow names a GitHub Actions file, one job of which runs in place of the checks.
	Workflow string            `json:"workflow,omitempty"`
	Job      string            `json:"job,omitempty"`    // empty means its only one
	Matrix   map[string]string `json:"matrix,omitempty"` // values that the matrix entry must have
	Event    string            `json:"event,omitempty"`  // that the job runs for
}

// Submit starts a run, joins an equal one, or answers from the cache.
func (e *Engine) Submit(ctx context.Context, request Request) (run verdict.Run, err error) {
	d := e.newDraft(cmp.Or(request.Trigger, TriggerManual), request.Env)
	d.force, d.background, d.failFast = request.Force, request.Background, request.FailFast
	if d.repo, err = e.Host.Find(ctx, request.Dir, d.env); err != nil {
		return run, err
	}
	defer d.repo.Close()
	defer func() { e.trimAfter(run.RunID) }()
	defer d.repo.Hold()()
	isUnasked := slices.Contains([]string{TriggerHook, TriggerAgent, TriggerWatch}, request.Trigger)
	d.filter = check.Filter{Names: request.Names, Profile: request.Profile, NoEffects: isUnasked}
	if d.filter.Workflow, err = d.workflowOf(ctx, request); err != nil {
		return run, err
	}
	if err := d.narrow(ctx, e.store, request); err != nil {
		return run, err
	}
	if request.Introduce && request.Workflow == "" {
		isKnown, err := e.store.HasRuns(ctx, d.repo.ID())
		if err != nil {
			return run, err
		}
		d.introduces = !isKnown
	}
	if request.Rev != "" {
		snapshot, err := resolve(ctx, d.repo, request.Rev, request.Ref)
		return e.start(ctx, d.of(snapshot), err)
	}
	// The working tree is planned as it last was, while git finds out how it is now.
	d.checkout = d.repo.Location
	var guess *draft
	snapshot, err := d.repo.SnapshotWhile(ctx, func() {
		if last, known := e.lastSnapshots.Get(d.repo.Root); known {
			guess, _ = d.of(last).planned(ctx, e.Host) // planning the real snapshot reports the error
		}
	})
	if err == nil {
		e.lastSnapshots.Add(d.repo.Root, snapshot)
	}
	if err == nil && guess != nil && guess.snapshot == snapshot {
		return e.admitOne(ctx, guess)
	}
	return e.start(ctx, d.of(snapshot), err)
}

// resolve returns the snapshot of a commit, which is pushed to ref if that is given.
func resolve(ctx context.Context, repo *git.Repo, rev, ref string) (git.Snapshot, error) {
	snapshot, err := repo.Resolve(ctx, rev)
	if err == nil && ref == "" {
		ref = repo.RefOf(ctx, rev)
	}
	snapshot.Ref = ref
	return snapshot, err
}

// start plans and admits a draft, unless its tree was unreadable. The caller's
// mistake is an error; any other obstacle is a verdict of "unknown" that names it.
func (e *Engine) start(ctx context.Context, d draft, obstacle error) (verdict.Run, error) {
	if obstacle == nil {
		planned, err := d.planned(ctx, e.Host)
		if err == nil {
			return e.admitOne(ctx, planned)
		}
		obstacle = err
	}
	if fault.KindOf(obstacle) != fault.Internal || ctx.Err() != nil {
		return verdict.Run{}, obstacle
	}
	run, err := e.admitOne(ctx, d.refused(obstacle))
	if err != nil {
		return run, fmt.Errorf("%w; and then: %w", obstacle, err)
	}
	return run, nil
}
