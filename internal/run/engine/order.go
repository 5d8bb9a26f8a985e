package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/run/executor"
	"actiond/internal/run/plan"
	"actiond/internal/store"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// callerGrace is how long a recovered run waits for its caller to bring its secrets back.
const callerGrace = 3 * time.Second

// restoreEnv returns the environment of the run, and the secrets that a restart has lost.
func (a *attempt) restoreEnv(ctx context.Context) (env environ.Env, lost []string) {
	w := a.live.work
	if w.Unattended {
		a.live.setCaller(plan.Caller(a.callerEnv(nil), a.run.Location))
	}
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
func (a *attempt) order(caller environ.Env, lost []string) executor.Order {
	w := a.live.work
	order := executor.Order{Snapshot: a.run.Snapshot(), Plan: w.Plan, Caller: caller, Force: w.Force, Nested: w.Depth > 0}
	order.Outputs = executor.Outputs{Dir: a.outputsDir(a.run.ID), Restore: a.run.SetAside}
	blocked, ready := map[string]bool{}, runnable(w.Plan.Checks, a.jobs)
	for i, c := range w.Plan.Checks {
		stored := a.jobs[i]
		job := executor.Item{ID: stored.ID, Check: c, Ctx: a.live.jobs[stored.ID].ctx}
		started := !stored.StartedAt.IsZero()
		blocker := slices.IndexFunc(c.Needs, func(need string) bool { return blocked[need] })
		switch missing := lostBy(w.Plan, c, lost); {
		case !stored.Unfinished() && (!unconfirmed(stored) || c.HasEffects()):
			blocked[c.Name] = stored.Outcome != verdict.Passed && c.Skip == ""
			continue
		case stored.Unfinished() && !ready[i]:
			order.Outputs.Save = order.Outputs.Save || c.HasCommand() && len(c.Needs) > 0
			continue
		case started && c.HasEffects():
			a.Finished(job, verdict.Errorf("actiond restarted while it ran; it may have had effects, so it runs again only on `actiond retry`"), "")
		case len(missing) > 0:
			a.Finished(job, verdict.Errorf("actiond restarted and, as it stores no secrets, lost %s; check again", strings.Join(missing, ", ")), "")
		case blocker >= 0:
			a.Finished(job, a.blockedBy(c.Needs[blocker]), "")
		default:
			if started || stored.Progress != "" {
				a.reset(job)
			}
			job.FailedIn = a.knownFailures(c)
			order.Jobs = append(order.Jobs, job)
			continue
		}
		blocked[c.Name] = true
	}
	return order
}

// blockedBy is the result of a job whose need has ended without a pass.
func (a *attempt) blockedBy(need string) verdict.Result {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.jobs, func(job store.Job) bool { return job.Name == need })
	return verdict.Blocked(need, a.jobs[i].Result)
}

// knownFailures returns the workspaces in which a check that remembers results has failed on these inputs.
func (a *attempt) knownFailures(c plan.Check) (workspaces []string) {
	if !c.Mentions(check.ResultsVariable) {
		return nil
	}
	failures, err := a.store.Jobs(a.ctx, store.JobFilter{
		RunFilter: store.RunFilter{RepoID: a.run.RepoID, Limit: historyDepth}, Name: c.Name, Outcome: verdict.Failed, Ran: true,
	})
	if err != nil {
		return []string{"unknown"}
	}
	for _, failure := range failures {
		if failure.Job.Key == c.Key || failure.Run.Tree == a.run.Tree { // on a worker it had another key
			workspaces = append(workspaces, failure.Job.Worker+failure.Job.Subject.Workspace)
		}
	}
	return workspaces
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

func (a *attempt) reset(job executor.Item) {
	_ = disk.RemoveAll(a.home.Job(job.ID)) // what stays is overwritten
	a.change(job.ID, func(_ store.Tx, stored *store.Job) error {
		stored.Result, stored.Status, stored.Progress = verdict.Result{}, verdict.StatusPending, ""
		stored.StartedAt, stored.EndedAt = time.Time{}, time.Time{}
		return nil
	})
}
