package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/run/executor"
	"actiond/internal/run/plan"
	"actiond/internal/run/plugin"
	"actiond/internal/run/schedule"
	"actiond/internal/store"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
	"actiond/internal/sys/world"
)

const (
	// maxQueueAge keeps a daemon from waking up to work that nobody remembers asking for.
	maxQueueAge = 24 * time.Hour
	// callerGrace is how long a recovered run waits for its caller to bring its secrets back.
	callerGrace = 3 * time.Second
)

var errRestarted = errors.New("actiond restarted while it ran")

// attempt is one execution of a run. It observes the executor and stores what it hears.
type attempt struct {
	rewrite *verdict.Rewrite // of the stage that has just run
	engine  *Engine
	run     store.Run
	live    *liveRun
	trial   *Trial // nil for an ordinary run
	// staged is set while the order at hand passes outputs to or from another.
	staged bool
	// edits compares the working trees once, when the jobs of the stage at hand have ended.
	edits func() edits

	mu      sync.Mutex
	jobs    *schedule.Run
	failure error // the first write that failed
}

// execute carries a stored run to its verdict, or to where it waits for
// approval. It is safe to call again after a crash, and twice at once.
func (e *Engine) execute(ctx context.Context, id string, trial *Trial) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.ctx, cancel)()
	a, err := e.claim(ctx, id)
	if a != nil {
		a.trial = trial
		err = a.carryOut(ctx)
	}
	if e.ctx.Err() != nil {
		return ErrShutdown
	}
	if err != nil {
		e.log.Error("cannot finish the run", "run_id", id, "error", err)
		e.live.untrack(id, err)
	}
	return err
}

// claim returns nil when the run has nothing to do, or someone else is doing it.
func (e *Engine) claim(ctx context.Context, id string) (*attempt, error) {
	e.admitting.Lock()
	defer e.admitting.Unlock()
	run, err := e.store.Run(ctx, id)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return nil, err
	}
	if err != nil || run.Ended() || run.Paused || run.Owner != e.dispatch.owner() {
		e.live.untrack(id, nil)
		return nil, nil
	}
	live, err := e.live.adopt(ctx, e.store, id)
	if err != nil || !live.executing.CompareAndSwap(false, true) {
		return nil, err
	}
	return &attempt{engine: e, run: run, live: live}, nil
}

// carryOut works in stages, each of which takes a workspace and gives it back:
// a gate or an approval counts only after the tree has been seen unchanged.
func (a *attempt) carryOut(ctx context.Context) error {
	jobs, err := a.engine.store.JobsOf(ctx, a.run.ID)
	if err != nil {
		return err
	}
	if time.Since(cmp.Or(a.run.ResumedAt, a.run.CreatedAt)) > maxQueueAge {
		return a.giveUp(ctx, fmt.Errorf("no daemon ran it within %s; check again", maxQueueAge))
	}
	await(ctx, a.live.predecessors...)
	a.live.predecessors = nil
	a.jobs = schedule.Of(jobs, a.live.work.Plan.Checks)
	a.retake(a.jobs.Jobs, errRestarted)
	for phase := schedule.Working; phase == schedule.Working; {
		cause := a.stage(ctx)
		if failure := errors.Join(a.failure, ctx.Err()); failure != nil {
			return failure
		}
		if cause != nil {
			return a.giveUp(ctx, cause)
		}
		if phase, err = a.checkpoint(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) giveUp(ctx context.Context, cause error) error {
	err := a.engine.abort(ctx, a.run.ID, verdict.Errorf("%v", cause))
	a.engine.live.untrack(a.run.ID, err)
	return err
}

// retake returns those of a lost executor's jobs that must run again, and removes what they have left.
func (a *attempt) retake(jobs []*schedule.Planned, cause error) (again []*schedule.Planned) {
	a.change(func(now time.Time) {
		begun := slices.DeleteFunc(slices.Clone(jobs), func(job *schedule.Planned) bool {
			return job.State == store.Pending && job.Progress == ""
		})
		again = a.jobs.Retake(jobs, cause, now)
		for _, job := range begun {
			if job.State == store.Pending {
				_ = disk.RemoveAll(a.engine.Host.Home.Job(job.ID)) // what stays is overwritten
			}
		}
	})
	return again
}

// stage executes the jobs that nothing holds back.
func (a *attempt) stage(ctx context.Context) error {
	caller := a.restoreEnv(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	jobs := a.runnable(caller)
	if len(jobs) == 0 || a.failure != nil {
		return nil
	}
	order, err := a.order(ctx, caller)
	if err != nil {
		return err
	}
	defer order.Repo.Close()
	a.edits = sync.OnceValue(func() edits { return a.findEdits(ctx, caller) })
	a.run.Changed, err = a.distribute(ctx, order, jobs)
	a.run.Rewrite = cmp.Or(a.rewrite, a.run.Rewrite)
	if edits := a.edits(); a.run.Edited == nil {
		a.run.Edited, a.run.Notes = edits.files, append(a.run.Notes, edits.notes...)
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether the checks changed the tree: %w", err)
	}
	a.run.SetAside = order.Outputs.Save && disk.StampOf(order.Outputs.Dir).Exists()
	return nil
}

// restoreEnv returns the environment of the run, without the secrets that a restart has lost.
func (a *attempt) restoreEnv(ctx context.Context) environ.Env {
	w := a.live.work
	if w.Unattended {
		a.live.setCaller(plan.Caller(a.engine.Host.Env(nil), a.run.Location))
	}
	if len(w.Secrets) > 0 {
		select {
		case <-a.live.callerKnown:
		case <-time.After(callerGrace):
		case <-ctx.Done():
		}
	}
	return w.Env.With(a.live.secrets())
}

// runnable returns the jobs to run now, and ends those that lack a secret.
func (a *attempt) runnable(caller environ.Env) (jobs []*schedule.Planned) {
	a.change(func(now time.Time) {
		for _, job := range a.jobs.Stage(now) {
			if lost := a.live.work.lost(job.Check, caller); len(lost) > 0 {
				const text = "actiond restarted and, as it stores no secrets, lost %s; check again"
				job.Finish(verdict.Errorf(text, strings.Join(lost, ", ")), now)
			}
		}
		jobs = a.jobs.Stage(now)
	})
	return jobs
}

// order returns what the executors of a stage have in common. The caller closes its repository.
func (a *attempt) order(ctx context.Context, caller environ.Env) (order executor.Order, err error) {
	w, h := a.live.work, a.engine.Host
	if w.Place != (world.Place{}) && w.Place.Difference(world.Recognisable()) != "" {
		return order, errors.New("its daemon has ended, and this one may run in another sandbox or as another user; check again")
	}
	order = executor.Order{
		Snapshot: a.run.Snapshot(), Plan: w.Plan, Caller: caller, Force: w.Force, Only: w.Only,
		FailFast: w.FailFast, Nested: w.Depth > 0, Priority: a.live.priority,
		Outputs: executor.Outputs{Dir: outputsDir(h.Home, a.run.ID), Restore: a.run.SetAside, Save: a.jobs.PassesOutputsOn()},
	}
	if a.engine.dispatch.owner() != "" {
		order.Plan.Learn = plan.LearnNever // the command is about to end
	}
	if slices.ContainsFunc(w.Plan.Checks, func(c plan.Check) bool { return c.Plugin != nil }) {
		event, err := a.engine.store.Event(ctx, a.run.ID)
		if err != nil {
			return order, err
		}
		origin := plugin.Origin{ID: cmp.Or(a.run.EventID, a.run.ID), Repo: a.run.RepoName, Time: a.run.CreatedAt, On: a.run.On}
		order.Origin = origin.WithEvent(event)
	}
	if a.trial != nil {
		order.Repo, order.Caller = a.trial.Repo.Copy(), a.trial.Caller
		order.Bench, order.IsTrial = a.trial.Bench, true
		return order, nil
	}
	order.Repo, err = h.Library.Open(a.run.Location, caller)
	return order, err
}

// outputsDir holds a run's outputs between its stages.
func outputsDir(dir home.Dir, runID string) string { return dir.Path("outputs", runID) }
