package engine

import (
	"context"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/store"
)

// Retry runs a job that did not pass, or all such jobs of a run, again on the same tree.
func (e *Engine) Retry(ctx context.Context, id string, env []string) (verdict.Run, error) {
	target, run, jobs, err := e.store.Find(ctx, id)
	if err != nil {
		return verdict.Run{}, err
	}
	s := submission{env: e.callerEnv(env), snapshot: run.Snapshot(), filter: check.Filter{Profile: run.Profile, Ref: run.Ref, Workflow: run.Workflow}, unattended: len(env) == 0, force: true, retried: map[string]store.Job{}}
	s.run.CreatedAt, s.run.Trigger, s.run.RetryOf, s.run.EventID = time.Now(), TriggerRetry, run.ID, run.EventID
	s.run.RepoName, s.run.Project, s.filter.Event = run.RepoName, run.Project, run.On
	if s.event, err = e.store.Event(ctx, run.ID); err != nil {
		return verdict.Run{}, err
	}
	for _, job := range jobs {
		// A run's verdict must still cover what was skipped behind its failures.
		blocked := target.JobID == "" && job.Outcome == verdict.Skipped && (len(job.Needs) > 0 || job.Kind == check.Gate)
		if job.Status == verdict.StatusFailed || job.Status == verdict.StatusCancelled || blocked {
			s.filter.Names, s.retried[job.Name] = append(s.filter.Names, job.Name), job
		}
	}
	switch {
	case len(s.retried) == 0:
		return verdict.Run{}, fault.New(fault.Conflict, "only what failed or was cancelled can be retried; `actiond check --force` runs a passing check again")
	case jobs[0].Key == "":
		return verdict.Run{}, fault.New(fault.Conflict, "the tree of that run could not be read; mend the cause and check again")
	}
	if s.repo, err = e.library.Open(run.Location, s.env); err != nil {
		return verdict.Run{}, err
	}
	defer s.repo.Close()
	defer s.repo.Hold()()
	if err := requireSnapshot(ctx, s.repo, run); err != nil {
		return verdict.Run{}, err
	}
	return e.start(ctx, s)
}
