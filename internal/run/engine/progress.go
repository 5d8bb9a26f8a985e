package engine

import (
	"fmt"
	"slices"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/logs/daemonlog"
	"actiond/internal/logs/redact"
	"actiond/internal/run/executor"
	"actiond/internal/store"
)

// change edits a job and stores it. During shutdown or after a failed write it does
// nothing: what the executor reports then is our interruption, not the job's result.
func (a *attempt) change(jobID string, edit func(store.Tx, *store.Job) error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil || a.failure != nil {
		return
	}
	job := &a.jobs[slices.IndexFunc(a.jobs, func(job store.Job) bool { return job.ID == jobID })]
	err := a.store.Write(a.ctx, func(tx store.Tx) error {
		if err := edit(tx, job); err != nil {
			return err
		}
		return tx.UpdateJob(a.ctx, *job)
	})
	if err != nil {
		a.failure = fmt.Errorf("cannot store the state of %s: %w", job.Name, err)
		a.live.cancel("", a.failure)
	}
	a.changes.publish(a.run.ID)
}

// Waiting implements executor.Observer.
func (a *attempt) Waiting(job executor.Item, reason string) {
	a.change(job.ID, func(_ store.Tx, stored *store.Job) error {
		if stored.Unfinished() {
			stored.Progress = reason
		}
		return nil
	})
}

// Started implements executor.Observer.
func (a *attempt) Started(job executor.Item) {
	a.change(job.ID, func(_ store.Tx, stored *store.Job) error {
		stored.Status, stored.StartedAt, stored.Progress = verdict.StatusRunning, time.Now(), ""
		return nil
	})
}

// Finished implements executor.Observer.
func (a *attempt) Finished(job executor.Item, result verdict.Result, workspace string) {
	now := time.Now()
	result = a.excuse(job, result, workspace)
	ran := job.Check.Check
	for _, setup := range a.live.work.Plan.Setups {
		if setup.Name == result.FailedSetup {
			ran.Command, ran.Manual = setup.Command, ""
		}
	}
	result = a.excuseAbsent(job.ID, ran.Command, result)
	subject := store.Subject{Workspace: workspace, Dir: ran.Dir, Command: redact.String(ran.ByHand())}
	diagnosis := a.diagnose(job, result, subject)
	if diagnosis != nil && len(diagnosis.Signatures) > 0 && len(result.Hints) > 0 { // the check knows its own remedies best
		diagnosis.Signatures[0].Hints = slices.Concat(result.Hints, diagnosis.Signatures[0].Hints)
	}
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
		return tx.DropPasses(a.ctx, stored.Key, job.Check.Key) // on a worker the two differ
	})
	if a.edits != nil && a.allEnded() {
		go a.edits() // beside the comparison of the workspace; the stage waits for both
	}
	a.log.Info("job ended", daemonlog.Plugin.Attr(), "run_id", a.run.ID, "job_id", job.ID, "repo", a.run.RepoName, "plugin", job.Check.Name, "outcome", result.Outcome, "reason", result.Reason)
}

func (a *attempt) allEnded() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return !slices.ContainsFunc(a.jobs, store.Job.Unfinished)
}
