package schedule

import (
	"slices"
	"time"

	"actiond/internal/store"
)

// Open ends the jobs of a new run that need not run: those with a foregone result, and those whose pass,
// by key, is among passes.
func (r *Run) Open(passes map[string]store.Job) {
	reused := r.reusable(passes)
	for _, job := range r.Jobs {
		if result, known := job.Check.Foregone(); known {
			job.end(result, job.CreatedAt)
		} else if reused[job.Name] {
			job.Reuse(passes[job.Check.Key], job.CreatedAt)
		}
	}
}

// Explain notes why each job that Open has left must run. misses says by key what has changed since
// a check's latest pass, if that is known. It is nil in a run that is forced.
func (r *Run) Explain(passes map[string]store.Job, misses map[string]string) {
	for _, job := range r.all((*Planned).Unfinished) {
		_, passed := passes[job.Check.Key]
		job.Why, job.Refuted = misses[job.Check.Key], misses != nil && !passed
		switch {
		case misses == nil:
			job.Why = "the run was forced"
		case !job.Check.Cacheable():
			job.Why = "its passes are never reused"
		case passed:
			job.Why = "a check that it needs, or that needs it, had to run"
		}
	}
}

// reusable names the checks that need not run. A pass stands only while those
// of its needs do, and a check that runs needs their outputs made afresh.
func (r *Run) reusable(passes map[string]store.Job) map[string]bool {
	reused := map[string]bool{}
	for _, job := range r.Jobs {
		_, passed := passes[job.Check.Key]
		stale := slices.ContainsFunc(job.Check.Needs, func(need string) bool { return !reused[need] })
		reused[job.Name] = job.Check.Skip != "" || passed && job.Check.Cacheable() && !stale
	}
	for _, job := range slices.Backward(r.Jobs) {
		for _, need := range job.Check.Needs {
			reused[need] = reused[need] && (reused[job.Name] || !job.Check.HasCommand())
		}
	}
	return reused
}

// Reuse ends the job with another's pass.
func (j *Planned) Reuse(pass store.Job, now time.Time) {
	j.SourceID, j.SourceRun, j.Saved = pass.ID, pass.RunID, pass.Duration()
	j.end(pass.Result, now)
}
