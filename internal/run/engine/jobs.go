package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/check"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/store"
)

func newJob(run store.Run, position int, name string, kind check.Kind) store.Job {
	job := store.Job{ID: uuid.NewString(), RunID: run.ID, Name: name, Status: verdict.StatusPending}
	// Distinct times keep the plan's order, and let a time serve as a page cursor.
	job.Kind, job.CreatedAt = kind, run.CreatedAt.Add(time.Duration(position)*time.Microsecond)
	return job
}

func newJobs(run store.Run, planned plan.Plan, passes map[string]store.Job, retried map[string]store.Job) []store.Job {
	reused := reusable(planned.Checks, passes)
	jobs := make([]store.Job, len(planned.Checks))
	for i, c := range planned.Checks {
		job := newJob(run, i, c.Name, c.Kind)
		job.Key, job.Needs = c.Key, c.Needs
		if c.Plugin != nil {
			job.Version = c.Plugin.Version
		}
		if earlier, ok := retried[c.Name]; ok {
			job.RetryOf, job.Original, job.Retries = earlier.ID, cmp.Or(earlier.Original, earlier.ID), earlier.Retries+1
		}
		if result, known := c.Foregone(); known {
			job.End(result, job.CreatedAt)
		} else if c.Kind == check.Record {
			job.End(echo(run), job.CreatedAt)
		} else if reused[c.Name] {
			reuse(&job, passes[c.Key], job.CreatedAt)
		}
		jobs[i] = job
	}
	return jobs
}

func reuse(job *store.Job, pass store.Job, now time.Time) {
	job.SourceID, job.SourceRun, job.Saved = pass.ID, pass.RunID, pass.Duration()
	job.End(pass.Result, now)
}

// reusable names the checks that need not run. A pass stands only while those
// of its needs do, and a check that runs needs their outputs made afresh.
func reusable(checks []plan.Check, passes map[string]store.Job) map[string]bool {
	reused := map[string]bool{}
	for _, c := range checks {
		_, passed := passes[c.Key]
		stale := slices.ContainsFunc(c.Needs, func(need string) bool { return !reused[need] })
		reused[c.Name] = c.Skip != "" || c.Kind == check.Record || passed && c.Cacheable() && !stale
	}
	for _, c := range slices.Backward(checks) {
		for _, need := range c.Needs {
			reused[need] = reused[need] && (reused[c.Name] || !c.HasCommand())
		}
	}
	return reused
}

// echo records what asked for the run.
func echo(run store.Run) verdict.Result {
	summary := fmt.Sprintf("%s: %s at %s in %s", run.Trigger, cmp.Or(run.Ref, "HEAD"), cmp.Or(phrase.ShortID(run.Commit.ID), "no commit"), run.RepoName)
	if run.EventID != "" {
		summary += ", event " + run.EventID
	}
	return verdict.Result{Outcome: verdict.Passed, Summary: summary}
}

// judge gives the verdict on a run. Its echo is no check of the code, so it is not counted as one.
func judge(run store.Run, jobs []store.Job) verdict.Verdict {
	judged := make([]verdict.Job, 0, len(jobs))
	for _, job := range jobs {
		if job.Kind != check.Record {
			judged = append(judged, verdict.Job{Name: job.Name, Outcome: job.Outcome, Reason: job.Reason, Evidence: job.Kind.Evidence(), Cached: job.SourceID != "", Tests: job.Tests})
		}
	}
	result := verdict.Judge(judged, run.Changed).Because(run.Unchecked)
	if i := slices.IndexFunc(jobs, awaitsApproval); i >= 0 && run.Paused && result.Verification == verdict.Unknown {
		result.Summary = fmt.Sprintf("%s needs approval; `actiond approve %s` lets it go on", jobs[i].Name, phrase.ShortID(jobs[i].ID))
	}
	result.Summary += leftOut(run.View)
	return result
}
