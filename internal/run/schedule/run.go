// Package schedule decides what runs, and when. It is pure: it starts nothing, stores nothing and reads no clock.
//
// A Run moves each of its jobs through these states:
//
//	Pending ──► Running ──► Unconfirmed ──► Ended
//	  ▲ │          │             │
//	  │ ▼          └─────────────┴──► Pending, when its executor is lost
//	  Held
//
// Any state can also go straight to Ended. A Line shares scarce places between runs, and Supersedes tells
// which runs are no longer worth theirs.
package schedule

import (
	"slices"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/store"
)

// Planned is a job with the check that it runs.
type Planned struct {
	store.Job
	Check plan.Check

	unsaved bool
}

// Run is the jobs of one request, each after those that it needs.
type Run struct {
	Jobs []*Planned
}

// Of pairs a run's jobs with the checks of its plan.
func Of(jobs []store.Job, checks []plan.Check) *Run {
	byName := make(map[string]plan.Check, len(checks))
	for _, c := range checks {
		byName[c.Name] = c
	}
	r := &Run{}
	for _, job := range jobs {
		r.Jobs = append(r.Jobs, &Planned{Job: job, Check: byName[job.Name]})
	}
	return r
}

// Job returns the job with that id, or nil.
func (r *Run) Job(id string) *Planned {
	return r.find(func(job *Planned) bool { return job.ID == id })
}

func (r *Run) named(name string) *Planned {
	return r.find(func(job *Planned) bool { return job.Name == name })
}

func (r *Run) find(wanted func(*Planned) bool) *Planned {
	if i := slices.IndexFunc(r.Jobs, wanted); i >= 0 {
		return r.Jobs[i]
	}
	return nil
}

func (r *Run) all(wanted func(*Planned) bool) []*Planned {
	return slices.DeleteFunc(slices.Clone(r.Jobs), func(job *Planned) bool { return !wanted(job) })
}

// Records returns the jobs as they are stored.
func (r *Run) Records() []store.Job {
	jobs := make([]store.Job, len(r.Jobs))
	for i, job := range r.Jobs {
		jobs[i] = job.Job
	}
	return jobs
}

// Changes returns the jobs that have changed since the last call.
func (r *Run) Changes() []*Planned {
	changed := r.all(func(job *Planned) bool { return job.unsaved })
	for _, job := range changed {
		job.unsaved = false
	}
	return changed
}

// Phase is what a run needs next.
type Phase int

// The phases of a run.
const (
	Working  Phase = iota // an executor has jobs of it, or should take some
	Paused                // all that is left waits for approval
	Finished              // every job has its result
)

// Phase says what the run needs next.
func (r *Run) Phase() Phase {
	held := r.heldBack()
	switch {
	case r.find((*Planned).Unfinished) == nil:
		return Finished
	case r.find(func(job *Planned) bool { return job.Unfinished() && !held[job] }) == nil:
		return Paused
	}
	return Working
}

// heldBack marks the unfinished jobs that are gates, lack their approval, or need such a job.
func (r *Run) heldBack() map[*Planned]bool {
	held := map[*Planned]bool{}
	for _, job := range r.all((*Planned).Unfinished) {
		behind := slices.ContainsFunc(job.Check.Needs, func(need string) bool { return held[r.named(need)] })
		held[job] = behind || !job.Check.HasCommand() || job.lacksApproval()
	}
	return held
}

// Stage returns the jobs that an executor can take now, and ends those behind a need that did not pass.
func (r *Run) Stage(now time.Time) []*Planned {
	held := r.heldBack()
	return r.unblocked(r.all(func(job *Planned) bool { return job.State == store.Pending && !held[job] }), now)
}

func (r *Run) unblocked(jobs []*Planned, now time.Time) (ready []*Planned) {
	for _, job := range jobs {
		if need := r.find(job.isStoppedBy); need != nil {
			job.end(verdict.Blocked(need.Name, need.Result), now)
		} else {
			ready = append(ready, job)
		}
	}
	return ready
}

// isStoppedBy reports whether the job needs the other, which has ended without a pass although it had work to do.
func (j *Planned) isStoppedBy(other *Planned) bool {
	fellShort := !other.Unfinished() && other.Outcome != verdict.Passed && other.Check.Skip == ""
	return fellShort && slices.Contains(j.Check.Needs, other.Name)
}

// PassesOutputsOn reports whether a later stage has a job that needs what this one makes.
func (r *Run) PassesOutputsOn() bool {
	held := r.heldBack()
	return r.find(func(job *Planned) bool { return held[job] && job.Check.HasCommand() && len(job.Check.Needs) > 0 }) != nil
}

// Retake is for jobs whose executor is gone, and returns those that must run again. That includes the ones that
// had passed, since nobody saw whether they left the tree as it was.
func (r *Run) Retake(jobs []*Planned, cause error, now time.Time) []*Planned {
	var pending []*Planned
	for _, job := range jobs {
		hasBegun := job.State == store.Running || job.State == store.Unconfirmed
		switch {
		case hasBegun && job.Check.HasEffects():
			const text = "%v; the job may have had effects, so it runs again only on `actiond retry`"
			job.end(verdict.Errorf(text, cause), now)
		case hasBegun || job.State == store.Pending && job.Progress != "":
			job.Result, job.StartedAt, job.EndedAt = verdict.Result{}, time.Time{}, time.Time{}
			job.Diagnosis = nil
			job.move(store.Pending)
		}
		if job.State == store.Pending {
			pending = append(pending, job)
		}
	}
	held := r.heldBack()
	return r.unblocked(slices.DeleteFunc(pending, func(job *Planned) bool { return held[job] }), now)
}

// Confirm is for when the tree has been seen unchanged after a stage. It returns the passes that now count.
func (r *Run) Confirm() []*Planned {
	passes := r.all(func(job *Planned) bool { return job.State == store.Unconfirmed })
	for _, job := range passes {
		job.move(store.Ended)
	}
	return passes
}

// Abort ends a run that cannot go on.
func (r *Run) Abort(result verdict.Result, now time.Time) {
	for _, job := range r.Jobs {
		job.Abort(result, now)
	}
}

// Abort ends a job that cannot go on. An unconfirmed pass falls too.
func (j *Planned) Abort(result verdict.Result, now time.Time) {
	if j.State != store.Ended {
		j.end(result, now)
	}
}

// Wait notes what a pending job waits for.
func (j *Planned) Wait(reason string) {
	if j.State == store.Pending {
		j.Progress, j.unsaved = reason, true
	}
}

// Assign gives the job to a worker, where it has another key. One with effects counts as begun from here on.
func (j *Planned) Assign(worker, key string, now time.Time) {
	j.Worker, j.Key = worker, key
	j.move(j.State)
	if j.Check.HasEffects() {
		j.Begin(now)
	}
}

// Begin notes that the job's command starts.
func (j *Planned) Begin(now time.Time) {
	j.StartedAt = now
	j.move(store.Running)
}

// Show notes the failures of a job that still runs.
func (j *Planned) Show(failures *finding.Explanation) {
	if j.State == store.Running {
		j.Diagnosis, j.unsaved = failures, true
	}
}

// Finish gives the job the result that its executor reports. A pass does not count before Confirm.
func (j *Planned) Finish(result verdict.Result, now time.Time) {
	j.end(result, now)
	if result.Outcome != verdict.Passed {
		return
	}
	j.State = store.Unconfirmed
	if j.StartedAt.IsZero() {
		j.end(verdict.Errorf("it was reported to pass, but never to start"), now)
	}
}

func (j *Planned) end(result verdict.Result, now time.Time) {
	j.End(result, now)
	j.unsaved = true
}

func (j *Planned) move(state store.State) { j.State, j.Progress, j.unsaved = state, "", true }
