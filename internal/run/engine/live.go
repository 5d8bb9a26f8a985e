package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"actiond/internal/logs/redact"
	"actiond/internal/run/plan"
	"actiond/internal/store"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/world"
)

// work is what executing a run takes. It is stored, so it holds no secret value.
type work struct {
	Plan       plan.Plan   `json:"plan"`
	Env        environ.Env `json:"env"`
	Secrets    []string    `json:"secrets,omitempty"`  // variables whose values only memory holds
	Withheld   []string    `json:"withheld,omitempty"` // the caller's other variables
	Force      bool        `json:"force,omitempty"`
	Unattended bool        `json:"unattended,omitempty"` // it has no caller, and runs on the daemon's environment
	Depth      int         `json:"depth,omitempty"`      // how many running checks it is called from
	Place      world.Place `json:"place,omitzero"`       // its caller's, and so the only one where it may run
	RequestKey string      `json:"requestKey"`           // the same for requests that may share the run
}

func newWork(planned plan.Plan, caller environ.Env) work {
	w := work{Plan: planned, Env: planned.Used(caller), Withheld: slices.Sorted(maps.Keys(caller))}
	for name, value := range w.Env {
		if redact.IsSecret(name, value) {
			w.Secrets = append(w.Secrets, name)
			delete(w.Env, name)
		}
	}
	return w
}

// liveRun is the part of an unfinished run that exists only in memory.
type liveRun struct {
	id   string
	work work
	jobs map[string]jobControl // by id

	callerKnown chan struct{} // closed once caller is set
	ended       chan struct{} // closed once failure is set
	failure     error         // why its verdict could not be stored

	mu        sync.Mutex
	caller    environ.Env
	trees     []workingTree // of the requests that share it
	followers int
	detached  bool // someone wants the verdict without following
	executing bool
}

type jobControl struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// track registers a run. After a restart caller is nil.
func (e *Engine) track(id string, w work, jobs []store.Job, caller environ.Env) *liveRun {
	e.mu.Lock()
	defer e.mu.Unlock()
	if run, ok := e.live[id]; ok {
		return run
	}
	run := &liveRun{id: id, work: w, jobs: map[string]jobControl{}, callerKnown: make(chan struct{}), ended: make(chan struct{})}
	for _, job := range jobs {
		ctx, cancel := context.WithCancelCause(e.ctx)
		run.jobs[job.ID] = jobControl{ctx, cancel}
	}
	if caller != nil {
		run.setCaller(caller)
	}
	e.live[id] = run
	return run
}

// adopt returns the live state of a stored run, making it if need be.
func (e *Engine) adopt(ctx context.Context, id string) (*liveRun, error) {
	if run := e.liveRun(id); run != nil {
		return run, nil
	}
	var w work
	if err := e.store.Work(ctx, id, &w); err != nil {
		return nil, err
	}
	jobs, err := e.store.JobsOf(ctx, id)
	if err != nil {
		return nil, err
	}
	return e.track(id, w, jobs, nil), nil
}

// untrack forgets a run and wakes those who wait for it.
func (e *Engine) untrack(id string, failure error) {
	e.mu.Lock()
	run := e.live[id]
	delete(e.live, id)
	e.mu.Unlock()
	if run != nil {
		run.cancel("", context.Canceled)
		run.failure = failure
		close(run.ended)
	}
	e.changes.publish(id)
}

func (e *Engine) liveRun(id string) *liveRun {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.live[id]
}

// liveRuns returns the unfinished runs of this process.
func (e *Engine) liveRuns() []*liveRun {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.live))
}

// LiveRuns counts the runs that are queued or running. One that waits for approval is neither.
func (e *Engine) LiveRuns() int { return len(e.liveRuns()) }

func (r *liveRun) setCaller(caller environ.Env) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.caller == nil {
		r.caller = caller
		close(r.callerKnown)
	}
}

// cancel stops one job or, with an empty id, all of them.
func (r *liveRun) cancel(jobID string, cause error) {
	for id, job := range r.jobs {
		if jobID == "" || id == jobID {
			job.cancel(cause)
		}
	}
}

// intact reports whether no job was cancelled, so that the run can still give a verdict.
func (r *liveRun) intact() bool {
	for _, job := range r.jobs {
		if job.ctx.Err() != nil {
			return false
		}
	}
	return true
}

func (r *liveRun) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}
