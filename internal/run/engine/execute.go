package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/run/plugin"
	"actiond/internal/store"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/world"
)

// maxQueueAge keeps a daemon from waking up to work that nobody remembers asking for.
const maxQueueAge = 24 * time.Hour

// attempt is one execution of a run. It observes the executor and stores what it hears.
type attempt struct {
	*Engine
	run  store.Run
	live *liveRun
	// staged is set while the order at hand passes outputs to or from another.
	staged bool
	// edits compares the working trees once, when the jobs of the stage at hand have ended.
	edits func() edits

	mu      sync.Mutex
	jobs    []store.Job
	failure error // the first write that failed
}

// execute carries a stored run to its verdict, or to where it waits for
// approval. It is safe to call again after a crash, and twice at once.
func (e *Engine) execute(ctx context.Context, id string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.ctx, cancel)()
	a, err := e.claim(ctx, id)
	if a != nil {
		err = a.carryOut(ctx)
	}
	if e.ctx.Err() != nil {
		return ErrShutdown
	}
	if err != nil {
		e.log.Error("cannot finish the run", "run_id", id, "error", err)
		e.untrack(id, err)
	}
	return err
}

// claim returns nil when the run has nothing to do, or someone else is doing it.
func (e *Engine) claim(ctx context.Context, id string) (*attempt, error) {
	e.admitting.Lock()
	defer e.admitting.Unlock()
	run, err := e.store.Run(ctx, id)
	if fault.KindOf(err) == fault.NotFound || err == nil && (run.Ended() || run.Paused || run.Owner != e.dispatch.owner()) {
		e.untrack(id, nil)
		return nil, nil
	}
	a := &attempt{Engine: e, run: run}
	if err == nil {
		a.live, err = e.adopt(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	var taken bool
	if a.live.update(func() { taken, a.live.executing = a.live.executing, true }); taken {
		return nil, nil
	}
	return a, nil
}

// carryOut works in stages, each of which takes a workspace and gives it back:
// a gate or an approval counts only after the tree has been seen unchanged.
func (a *attempt) carryOut(ctx context.Context) (err error) {
	if a.jobs, err = a.store.JobsOf(ctx, a.run.ID); err != nil {
		return err
	}
	if time.Since(cmp.Or(a.run.ResumedAt, a.run.CreatedAt)) > maxQueueAge {
		return a.giveUp(ctx, "no daemon ran it within %s; check again", maxQueueAge)
	}
	for more := true; more; {
		cause := a.stage(ctx)
		if failure := errors.Join(a.failure, ctx.Err()); failure != nil {
			return failure
		}
		if cause != nil {
			return a.giveUp(ctx, "%v", cause)
		}
		if more, err = a.checkpoint(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) giveUp(ctx context.Context, format string, args ...any) error {
	err := a.abort(ctx, a.run.ID, verdict.Errorf(format, args...))
	a.untrack(a.run.ID, err)
	return err
}

// stage executes the jobs that nothing holds back.
func (a *attempt) stage(ctx context.Context) error {
	caller, lost := a.restoreEnv(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	order := a.order(caller, lost)
	if len(order.Jobs) == 0 || a.failure != nil {
		return nil
	}
	if place := a.live.work.Place; place != (world.Place{}) && place.Difference(world.Recognisable()) != "" {
		return errors.New("its daemon has ended, and this one may run in another sandbox or as another user; check again")
	}
	var err error
	if order.Origin, err = a.origin(ctx); err != nil {
		return err
	}
	if order.Repo, err = a.library.Open(a.run.Location, caller); err != nil {
		return err
	}
	defer order.Repo.Close()
	a.edits = sync.OnceValue(func() edits { return a.findEdits(ctx, caller) })
	a.run.Changed, err = a.distribute(ctx, order)
	if edits := a.edits(); a.run.Edited == nil {
		a.run.Edited, a.run.Notes = edits.files, append(a.run.Notes, edits.notes...)
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether the checks changed the tree: %w", err)
	}
	a.run.SetAside = order.Outputs.Save && disk.StampOf(order.Outputs.Dir).Exists()
	return nil
}

func (a *attempt) origin(ctx context.Context) (plugin.Origin, error) {
	if !slices.ContainsFunc(a.live.work.Plan.Checks, func(c plan.Check) bool { return c.Plugin != nil }) {
		return plugin.Origin{}, nil
	}
	event, err := a.store.Event(ctx, a.run.ID)
	return plugin.Origin{ID: cmp.Or(a.run.EventID, a.run.ID), Repo: a.run.RepoName, Time: a.run.CreatedAt, On: a.run.On}.WithEvent(event), err
}

// outputsDir holds a run's outputs between its stages.
func (e *Engine) outputsDir(runID string) string { return e.home.Path("outputs", runID) }
