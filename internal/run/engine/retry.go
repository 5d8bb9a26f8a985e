package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/store"
)

// Retry runs a job that did not pass, or all such jobs of a run, again on the same tree.
func (e *Engine) Retry(ctx context.Context, id string, env []string) (verdict.Run, error) {
	target, run, jobs, err := e.store.Find(ctx, id)
	if err != nil {
		return verdict.Run{}, err
	}
	d := e.newDraft(TriggerRetry, env)
	d.snapshot, d.force, d.retried = run.Snapshot(), true, map[string]store.Job{}
	d.retryID = cmp.Or(target.JobID, target.RunID)
	d.filter = check.Filter{Profile: run.Profile, Event: run.On, Ref: run.Ref, Workflow: run.Workflow}
	d.run.RetryOf, d.run.EventID, d.run.RepoName, d.run.Project = run.ID, run.EventID, run.RepoName, run.Project
	for _, job := range jobs {
		// A run's verdict must still cover what was skipped behind its failures.
		blocked := target.JobID == "" && job.Outcome == verdict.Skipped && (len(job.Needs) > 0 || job.Kind == check.Gate)
		if job.Status() == verdict.StatusFailed || job.Outcome == verdict.Cancelled || blocked {
			d.filter.Names, d.retried[job.Name] = append(d.filter.Names, job.Name), job
		}
	}
	if obstacle := whyNoRetry(run, jobs, len(d.retried)); obstacle != "" {
		return verdict.Run{}, fault.New(fault.Conflict, "%s", obstacle)
	}
	if d.event, err = e.store.Event(ctx, run.ID); err != nil {
		return verdict.Run{}, err
	}
	if d.repo, err = e.Host.Library.Open(run.Location, d.env); err != nil {
		return verdict.Run{}, err
	}
	defer d.repo.Close()
	defer d.repo.Hold()()
	if err := requireSnapshot(ctx, d.repo, run); err != nil {
		return verdict.Run{}, err
	}
	if d.earlier, err = e.store.JobsOf(ctx, run.ID); err != nil {
		return verdict.Run{}, err
	}
	return e.start(ctx, d, nil)
}

// requireGiven refuses a retry in which a check would lack a variable that it had. A deployment might pass without.
func (d *draft) requireGiven() error {
	var lost []string
	for _, job := range d.earlier {
		if slices.ContainsFunc(d.plan.Checks, func(c plan.Check) bool { return c.Name == job.Name }) {
			isSet := func(name string) bool { return d.caller[name] != "" }
			lost = append(lost, slices.DeleteFunc(slices.Clone(job.Given), isSet)...)
		}
	}
	if slices.Sort(lost); len(lost) > 0 {
		const text = "that run had %s, and actiond stores no such values; run `actiond retry %s` in a shell that sets them"
		return fault.New(fault.Conflict, text, strings.Join(slices.Compact(lost), ", "), phrase.ShortID(d.retryID))
	}
	return nil
}

func whyNoRetry(run store.Run, jobs []store.Job, unpassed int) string {
	switch {
	case run.Trial != "":
		return "that run was part of a fix, and an agent's work runs only confined; `actiond fix` tries again"
	case unpassed == 0:
		return "only what failed or was cancelled can be retried; `actiond check --force` runs a passing check again"
	case jobs[0].Key == "":
		return "the tree of that run could not be read; mend the cause and check again"
	}
	return ""
}
