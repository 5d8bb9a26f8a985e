package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"actiond/internal/store"
	"actiond/internal/sys/environ"
)

// liveRuns is the runs that this process has queued or is executing.
type liveRuns struct {
	ctx  context.Context // ends at shutdown
	feed *Feed

	mu   sync.Mutex
	byID map[string]*liveRun
}

// track registers a run, unless it is known. After a restart caller is nil.
func (l *liveRuns) track(id string, w work, jobs []store.Job, caller environ.Env) *liveRun {
	l.mu.Lock()
	defer l.mu.Unlock()
	if run, ok := l.byID[id]; ok {
		return run
	}
	run := &liveRun{
		id: id, work: w, background: w.Background, jobs: map[string]jobControl{},
		callerKnown: make(chan struct{}), ended: make(chan struct{}),
	}
	for _, job := range jobs {
		ctx, cancel := context.WithCancelCause(l.ctx)
		run.jobs[job.ID] = jobControl{ctx, cancel}
	}
	if caller != nil {
		run.setCaller(caller)
	}
	l.byID[id] = run
	return run
}

// adopt returns the live state of a stored run, making it if need be.
func (l *liveRuns) adopt(ctx context.Context, db *store.Store, id string) (*liveRun, error) {
	if run := l.get(id); run != nil {
		return run, nil
	}
	var w work
	if err := db.Work(ctx, id, &w); err != nil {
		return nil, err
	}
	jobs, err := db.JobsOf(ctx, id)
	if err != nil {
		return nil, err
	}
	run := l.track(id, w, jobs, nil)
	run.detach()
	return run, nil
}

// untrack forgets a run and wakes those who wait for it.
func (l *liveRuns) untrack(id string, failure error) {
	l.mu.Lock()
	run := l.byID[id]
	delete(l.byID, id)
	l.mu.Unlock()
	if run != nil {
		run.cancel("", context.Canceled)
		run.failure = failure
		close(run.ended)
	}
	l.feed.Publish(id)
}

// get returns nil for a run that is not live.
func (l *liveRuns) get(id string) *liveRun {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byID[id]
}

func (l *liveRuns) all() []*liveRun {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.byID))
}

// depthOf tells how deep a request from inside the given job would nest.
func (l *liveRuns) depthOf(jobID string) int {
	for _, run := range l.all() {
		if _, ok := run.jobs[jobID]; ok {
			return run.work.Depth + 1
		}
	}
	return 0
}

// liveRun is the part of an unfinished run that exists only in memory.
type liveRun struct {
	id   string
	work work
	jobs map[string]jobControl // by id

	callerKnown chan struct{} // closed once caller is set
	ended       chan struct{} // closed once failure is set
	failure     error         // why its verdict could not be stored
	executing   atomic.Bool
	// predecessors are the runs that it has superseded. They leave it a warm workspace, and their finished units.
	predecessors []*liveRun // under Engine.admitting

	mu         sync.Mutex
	caller     environ.Env
	askers     []asker
	followers  int
	unanswered bool          // a request has yet to say whether it follows or detaches
	background bool          // no request needs its verdict
	detached   bool          // someone wants the verdict without following
	alarm      chan struct{} // closed and dropped at each failure
}

// nextFailure is closed once a job has shown a further failure.
func (r *liveRun) nextFailure() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.alarm == nil {
		r.alarm = make(chan struct{})
	}
	return r.alarm
}

func (r *liveRun) announceFailure() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.alarm != nil {
		close(r.alarm)
	}
	r.alarm = nil
}

type jobControl struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
}

// setCaller brings the environment, unless the run has one.
func (r *liveRun) setCaller(caller environ.Env) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.caller == nil {
		r.caller = caller
		close(r.callerKnown)
	}
}

// addSecrets completes the environment.
func (r *liveRun) addSecrets(secrets environ.Env) {
	r.setCaller(secrets)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.caller = r.caller.With(secrets)
}

// secrets returns those that memory holds.
func (r *liveRun) secrets() environ.Env {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.caller.Select(r.work.Secrets...)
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
