package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"actiond/internal/daemonlog"
	"actiond/internal/disk"
	"actiond/internal/environ"
	"actiond/internal/executor"
	"actiond/internal/fault"
	"actiond/internal/git"
	"actiond/internal/plan"
	"actiond/internal/redact"
	"actiond/internal/store"
	"actiond/internal/verdict"
)

const (
	// callerGrace is how long a recovered run waits for its caller to bring its secrets back.
	callerGrace = 3 * time.Second
	// maxQueueAge keeps a daemon from waking up to work that nobody remembers asking for.
	maxQueueAge = 24 * time.Hour
)

// attempt is one execution of a run. It observes the executor and stores what it hears.
type attempt struct {
	*Engine
	run  store.Run
	live *liveRun

	mu      sync.Mutex
	jobs    []store.Job
	failure error // the first write that failed
}

// execute carries a stored run to its verdict. It is safe to call again after a crash.
func (e *Engine) execute(ctx context.Context, id string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.ctx, cancel)()
	run, err := e.store.Run(ctx, id)
	if fault.KindOf(err) == fault.NotFound || err == nil && run.Ended() {
		return nil
	}
	if err == nil {
		err = e.attempt(ctx, run)
	}
	if e.ctx.Err() != nil {
		return ErrShutdown
	}
	if err != nil {
		e.log.Error("cannot finish the run", "run_id", id, "error", err)
	}
	e.untrack(id, err)
	return err
}

func (e *Engine) attempt(ctx context.Context, run store.Run) (err error) {
	a := &attempt{Engine: e, run: run}
	if a.live, err = e.adopt(ctx, run.ID); err != nil {
		return err
	}
	a.live.update(func() { a.live.executing = true })
	if a.jobs, err = e.store.JobsOf(ctx, run.ID); err != nil {
		return err
	}
	if time.Since(run.CreatedAt) > maxQueueAge {
		return e.abort(ctx, run.ID, verdict.Errorf("no daemon ran it within %s; check again", maxQueueAge))
	}
	caller, lost := a.restoreEnv(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	repo, err := e.library.Open(run.Location, caller)
	if err != nil {
		return e.abort(ctx, run.ID, verdict.Errorf("%v", err))
	}
	defer repo.Close()
	order := a.order(repo, caller, lost)
	if len(order.Jobs) > 0 && a.failure == nil {
		a.run.Changed, err = e.executor.Execute(ctx, order, a)
	}
	if failure := errors.Join(a.failure, ctx.Err()); failure != nil {
		return failure
	}
	if err != nil {
		return e.abort(ctx, run.ID, verdict.Errorf("cannot tell whether the checks changed the tree: %v", err))
	}
	return a.conclude(ctx)
}

// restoreEnv returns the environment of the run, and the secrets that a restart has lost.
func (a *attempt) restoreEnv(ctx context.Context) (env environ.Env, lost []string) {
	w := a.live.work
	if len(w.Secrets) > 0 {
		select {
		case <-a.live.callerKnown:
		case <-time.After(callerGrace):
		case <-ctx.Done():
		}
	}
	var caller environ.Env
	a.live.update(func() { caller = a.live.caller })
	env = w.Env.With(caller.Select(w.Secrets...))
	return env, slices.DeleteFunc(slices.Clone(w.Secrets), func(name string) bool { _, ok := env[name]; return ok })
}

// order chooses the jobs to run now. After a crash that includes the ones that
// had passed, since nobody saw whether they left the tree as it was.
func (a *attempt) order(repo *git.Repo, caller environ.Env, lost []string) executor.Order {
	w := a.live.work
	order := executor.Order{Repo: repo, Snapshot: a.run.Snapshot(), Plan: w.Plan, Caller: caller, Force: w.Force, Nested: w.Depth > 0}
	blocked := map[string]bool{}
	for i, c := range w.Plan.Checks {
		stored := a.jobs[i]
		job := executor.Job{ID: stored.ID, Check: c, Ctx: a.live.jobs[stored.ID].ctx}
		started := !stored.StartedAt.IsZero()
		blocker := slices.IndexFunc(c.Needs, func(need string) bool { return blocked[need] })
		switch missing := lostBy(w.Plan, c, lost); {
		case !unfinished(stored) && (stored.Outcome != verdict.Passed || !started || c.HasEffects()):
			blocked[c.Name] = stored.Outcome != verdict.Passed && c.Skip == ""
			continue
		case started && c.HasEffects():
			a.Finished(job, verdict.Errorf("actiond restarted while it ran; it may have had effects, so it runs again only on `actiond retry`"), "")
		case len(missing) > 0:
			a.Finished(job, verdict.Errorf("actiond restarted and, as it stores no secrets, lost %s; check again", strings.Join(missing, ", ")), "")
		case blocker >= 0:
			a.Finished(job, executor.Blocked(c.Needs[blocker]), "")
		default:
			if started || stored.Progress != "" {
				a.reset(job)
			}
			order.Jobs = append(order.Jobs, job)
			continue
		}
		blocked[c.Name] = true
	}
	return order
}

// lostBy returns those of the lost variables that a check or its set-ups would get.
func lostBy(planned plan.Plan, c plan.Check, lost []string) []string {
	if len(lost) == 0 {
		return nil
	}
	gone := environ.Env{}
	for _, name := range lost {
		gone[name] = ""
	}
	planned.Checks = []plan.Check{c}
	planned.Setups = slices.DeleteFunc(slices.Clone(planned.Setups), func(s plan.Setup) bool { return !slices.Contains(c.Setups, s.Name) })
	used := planned.Used(gone)
	return slices.DeleteFunc(slices.Clone(lost), func(name string) bool { _, ok := used[name]; return !ok })
}

func (a *attempt) reset(job executor.Job) {
	_ = disk.RemoveAll(a.home.Job(job.ID)) // what stays is overwritten
	a.change(job.ID, func(_ store.Tx, stored *store.Job) error {
		stored.Result, stored.Status, stored.Progress = verdict.Result{}, verdict.StatusPending, ""
		stored.StartedAt, stored.EndedAt = time.Time{}, time.Time{}
		return nil
	})
}

// change edits a job and stores it. During shutdown it does nothing: what the
// executor reports then is our interruption, not the job's result.
func (a *attempt) change(jobID string, edit func(store.Tx, *store.Job) error) {
	if a.ctx.Err() != nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	job := &a.jobs[slices.IndexFunc(a.jobs, func(job store.Job) bool { return job.ID == jobID })]
	err := a.store.Write(a.ctx, func(tx store.Tx) error {
		if err := edit(tx, job); err != nil {
			return err
		}
		return tx.UpdateJob(a.ctx, *job)
	})
	if err != nil && a.failure == nil {
		a.failure = fmt.Errorf("cannot store the state of %s: %w", job.Name, err)
		a.live.cancel("", a.failure)
	}
	a.changes.publish(a.run.ID)
}

// Waiting implements executor.Observer.
func (a *attempt) Waiting(job executor.Job, reason string) {
	a.change(job.ID, func(_ store.Tx, stored *store.Job) error {
		if unfinished(*stored) {
			stored.Progress = reason
		}
		return nil
	})
}

// Started implements executor.Observer.
func (a *attempt) Started(job executor.Job) {
	a.change(job.ID, func(_ store.Tx, stored *store.Job) error {
		stored.Status, stored.StartedAt, stored.Progress = verdict.StatusRunning, time.Now(), ""
		return nil
	})
}

// Finished implements executor.Observer.
func (a *attempt) Finished(job executor.Job, result verdict.Result, workspace string) {
	now := time.Now()
	subject := store.Subject{Workspace: workspace, Dir: job.Check.Dir, Command: redact.String(job.Check.Run)}
	diagnosis := a.diagnose(job, result, subject)
	a.change(job.ID, func(tx store.Tx, stored *store.Job) error {
		stored.End(result, now)
		if stored.Status != verdict.StatusFailed {
			return nil
		}
		if stored.Diagnosis, stored.Subject = diagnosis, subject; diagnosis != nil {
			if err := a.recordFailure(a.ctx, tx, a.run, *stored); err != nil {
				return err
			}
		}
		return tx.DropPass(a.ctx, stored.Key)
	})
	a.log.Info("job ended", daemonlog.Plugin.Attr(), "run_id", a.run.ID, "job_id", job.ID, "repo", a.run.RepoName, "plugin", job.Check.Name, "outcome", result.Outcome, "reason", result.Reason)
}

// conclude stores the verdict, and the passes if they were earned on the tree.
func (a *attempt) conclude(ctx context.Context) error {
	a.admitting.Lock() // so that a request sees either the live run or its passes
	defer a.admitting.Unlock()
	err := a.store.Write(ctx, func(tx store.Tx) error {
		for i, job := range a.jobs {
			if job.Outcome != verdict.Passed || job.StartedAt.IsZero() || len(a.run.Changed) > 0 {
				continue
			}
			if err := a.recordPass(ctx, tx, &a.run, job); err != nil {
				return err
			}
			if a.live.work.Plan.Checks[i].Cacheable() {
				if err := tx.KeepPass(ctx, job); err != nil {
					return err
				}
			}
		}
		return endRun(ctx, tx, a.run, a.jobs)
	})
	a.untrack(a.run.ID, err)
	if err == nil {
		a.announceStored(ctx, a.run.ID)
	}
	return err
}

func endRun(ctx context.Context, tx store.Tx, run store.Run, jobs []store.Job) error {
	run.Verification, run.EndedAt = judge(run, jobs).Verification, time.Now()
	_, err := tx.EndRun(ctx, run)
	return err
}

// abort ends a run that cannot go on. Its fresh passes fall with it, because
// nobody saw whether the tree stayed as it was.
func (e *Engine) abort(ctx context.Context, id string, result verdict.Result) error {
	defer e.changes.publish(id)
	endedBefore := false
	err := e.store.Write(ctx, func(tx store.Tx) error {
		run, err := tx.Run(ctx, id)
		if endedBefore = run.Ended(); err != nil || endedBefore {
			return err
		}
		jobs, err := tx.JobsOf(ctx, id)
		for i := 0; i < len(jobs) && err == nil; i++ {
			if job := &jobs[i]; unfinished(*job) || job.Outcome == verdict.Passed && !job.StartedAt.IsZero() {
				job.End(result, time.Now())
				err = tx.UpdateJob(ctx, *job)
			}
		}
		if err != nil {
			return err
		}
		return endRun(ctx, tx, run, jobs)
	})
	if err == nil && !endedBefore {
		e.announceStored(ctx, id)
	}
	return err
}
