package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/run/executor"
	"actiond/internal/run/fleet"
	"actiond/internal/run/plan"
	"actiond/internal/store"
)

const (
	// workerPatience is how long a job that cannot run here waits for a fitting worker to connect.
	workerPatience = time.Minute
	// maxLosses ends a job that takes each of its workers down with it.
	maxLosses = 5
)

// Fleet returns the engine's workers.
func (e *Engine) Fleet() *fleet.Fleet { return e.fleet }

// part is jobs that must share a workspace, and the labels that they ask of a worker.
type part struct {
	jobs   []executor.Item
	labels []string
}

// distribute executes an order here, on workers or both, and returns the tracked files that changed.
func (a *attempt) distribute(ctx context.Context, order executor.Order) ([]string, error) {
	a.staged = order.Outputs.Save || order.Outputs.Restore
	here, parts := a.divide(order)
	var (
		running sync.WaitGroup
		mu      sync.Mutex
		changed []string
		failure error
	)
	start := func(execute func() ([]string, error)) {
		running.Go(func() {
			files, err := execute()
			mu.Lock()
			defer mu.Unlock()
			changed, failure = append(changed, files...), errors.Join(failure, err)
		})
	}
	if len(here) > 0 {
		start(func() ([]string, error) { return a.executor.Execute(ctx, share(order, here), a) })
	}
	for _, p := range parts {
		start(func() ([]string, error) { return a.executeRemotely(ctx, share(order, p.jobs), p.labels) })
	}
	running.Wait()
	slices.Sort(changed)
	return slices.Compact(changed), failure
}

func share(order executor.Order, jobs []executor.Item) executor.Order {
	order.Repo, order.Jobs = order.Repo.Copy(), jobs
	return order
}

// divide keeps the jobs here unless they ask for labels, a worker is
// connected, or this machine has no slots.
func (a *attempt) divide(order executor.Order) (here []executor.Item, parts []part) {
	preferWorkers := a.fleet.Offers(nil) || a.noSlots.Load()
	if a.staged {
		// Every stage of the run must go the same way, to find the last one's outputs.
		parts, preferWorkers = []part{{jobs: order.Jobs, labels: labelsOf(order.Plan.Checks)}}, a.noSlots.Load()
	} else {
		parts = connected(order.Jobs)
	}
	parts = slices.DeleteFunc(parts, func(p part) bool {
		stays := len(p.labels) == 0 && (!preferWorkers || order.Nested || tiedHere(p.jobs) != "")
		if stays {
			here = append(here, p.jobs...)
		}
		return stays
	})
	return here, parts
}

// connected groups the jobs that `needs` joins, each group in the plan's order.
func connected(jobs []executor.Item) (parts []part) {
	groups := map[string]int{}
	for i, job := range jobs {
		groups[job.Check.Name] = i
		for _, need := range job.Check.Needs {
			joined, inOrder := groups[need]
			for name, group := range groups {
				if inOrder && group == joined {
					groups[name] = i
				}
			}
		}
	}
	byGroup := make([]part, len(jobs))
	for _, job := range jobs {
		p := &byGroup[groups[job.Check.Name]]
		p.jobs, p.labels = append(p.jobs, job), append(p.labels, job.Check.RunsOn...)
	}
	return slices.DeleteFunc(byGroup, func(p part) bool { return len(p.jobs) == 0 })
}

func labelsOf(checks []plan.Check) (labels []string) {
	for _, c := range checks {
		labels = append(labels, c.RunsOn...)
	}
	return labels
}

// tiedHere names a job that only the daemon's machine can run.
func tiedHere(jobs []executor.Item) string {
	for _, job := range jobs {
		if job.Check.Plugin != nil || job.Check.Workflow != nil {
			return job.Check.Name
		}
	}
	return ""
}

// executeRemotely hands jobs from worker to worker until one sees them through.
func (a *attempt) executeRemotely(ctx context.Context, order executor.Order, labels []string) ([]string, error) {
	mayStay, patience := len(labels) == 0 && !a.noSlots.Load(), workerPatience
	if mayStay || a.dispatch.owner() != "" {
		patience = 0
	}
	if name := tiedHere(order.Jobs); name != "" {
		a.giveUpOn(order.Jobs, fmt.Errorf("%s runs only on the daemon's machine, but shares its workspace with a check that has runs_on", name))
		return nil, nil
	}
	for losses := 1; len(order.Jobs) > 0; losses++ {
		wanted, stop := whileAnyLives(ctx, order.Jobs)
		changed, err := a.fleet.Execute(wanted, order, labels, patience, a)
		stop()
		switch {
		case err == nil || ctx.Err() != nil:
			return changed, err
		case mayStay && (errors.Is(err, fleet.ErrNoWorker) || errors.Is(err, fleet.ErrNotPortable)):
			return a.executor.Execute(ctx, order, a)
		case errors.Is(err, fleet.ErrLost) && losses < maxLosses:
			order.Jobs = a.takeBack(order.Jobs, err)
			continue
		case errors.Is(err, fleet.ErrNoWorker) && len(labels) > 0:
			err = fmt.Errorf("%w with the labels %s; start one with `actiond worker --label`", err, strings.Join(labels, ", "))
		}
		a.giveUpOn(order.Jobs, err)
		break
	}
	return nil, nil
}

// whileAnyLives returns a context that ends once all the jobs are cancelled.
func whileAnyLives(ctx context.Context, jobs []executor.Item) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for _, job := range jobs {
			select {
			case <-job.Ctx.Done():
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}

func (a *attempt) stateOf(job executor.Item) store.Job {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.jobs[slices.IndexFunc(a.jobs, func(stored store.Job) bool { return stored.ID == job.ID })]
}

// giveUpOn ends the jobs, their fresh passes too, since nobody saw whether the tree stayed as it was.
func (a *attempt) giveUpOn(jobs []executor.Item, cause error) {
	for _, job := range jobs {
		switch stored := a.stateOf(job); {
		case stored.Unfinished() && job.Ctx.Err() != nil:
			a.Finished(job, verdict.Interrupted(job.Ctx), "")
		case stored.Unfinished() || unconfirmed(stored):
			a.Finished(job, verdict.Errorf("%v", cause), "")
		}
	}
}

// takeBack returns those of a lost worker's jobs that must run again.
func (a *attempt) takeBack(jobs []executor.Item, cause error) (again []executor.Item) {
	dropped := map[string]bool{}
	for _, job := range jobs {
		stored := a.stateOf(job)
		blocker := slices.IndexFunc(job.Check.Needs, func(need string) bool { return dropped[need] })
		switch {
		case !stored.Unfinished() && !unconfirmed(stored):
		case !stored.StartedAt.IsZero() && job.Check.HasEffects():
			a.giveUpOn([]executor.Item{job}, fmt.Errorf("%w; the job may have had effects, so it runs again only on `actiond retry`", cause))
		case blocker >= 0:
			a.Finished(job, a.blockedBy(job.Check.Needs[blocker]), "")
		default:
			a.reset(job)
			again = append(again, job)
			continue
		}
		dropped[job.Check.Name] = true
	}
	return again
}

// Assigned implements fleet.Observer. Only passes earned with this worker's
// platform and tools are reused, and only if they cover every job.
func (a *attempt) Assigned(jobs []executor.Item, worker string, keys []string) (run bool) {
	passes, err := a.store.Passes(a.ctx, keys, time.Now().Add(-check.PassLifetime))
	run = err != nil || a.live.work.Force || len(passes) < len(keys) || a.staged ||
		slices.ContainsFunc(jobs, func(job executor.Item) bool { return !job.Check.Cacheable() })
	for i, job := range jobs {
		a.change(job.ID, func(_ store.Tx, stored *store.Job) error {
			if stored.Key, stored.Worker, stored.Progress = keys[i], worker, ""; !run {
				reuse(stored, passes[keys[i]], time.Now())
			} else if job.Check.HasEffects() {
				stored.StartedAt = time.Now() // from here on we cannot know that it has not begun
			}
			return nil
		})
	}
	return run && a.ctx.Err() == nil
}
