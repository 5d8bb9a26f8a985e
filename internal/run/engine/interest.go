package engine

import (
	"slices"
	"time"

	"actiond/internal/run/schedule"
	"actiond/internal/sys/git"
)

// asker is a request that shares a run.
type asker struct {
	checkout   git.Location // zero when it asked about a commit
	snapshot   git.Snapshot
	at         time.Time
	background bool
}

func (a asker) interest() schedule.Interest {
	return schedule.Interest{Checkout: a.checkout.Root, Tree: a.snapshot.Files(), At: a.at}
}

// serve notes a request. Of those about one checkout, the latest stands for all.
func (r *liveRun) serve(request asker) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.askers, func(known asker) bool { return known.checkout == request.checkout }); i >= 0 {
		request.background = request.background && r.askers[i].background
		r.askers = slices.Delete(slices.Clone(r.askers), i, i+1)
	}
	r.askers = append(r.askers, request)
}

// checkouts returns the requests about working trees.
func (r *liveRun) checkouts() []asker {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.askers), func(a asker) bool { return a.checkout.Root == "" })
}

func (r *liveRun) detach() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.detached = true
}

// keep notes that the verdict is wanted whatever happens to any working tree.
func (r *liveRun) keep() {
	r.serve(asker{background: r.work.Background})
	r.detach()
}

// follow counts a follower until it leaves.
func (r *liveRun) follow() (leave func()) {
	count := func(change int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.followers, r.followed = r.followers+change, true
	}
	count(1)
	return func() { count(-1) }
}

// isShared reports whether anyone but one follower wants the verdict.
func (r *liveRun) isShared() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.detached || r.followers > 1
}

// isAwaited is also true of a run whose first follower is on its way. The caller holds the lock.
func (r *liveRun) isAwaited() bool { return r.followers > 0 || !r.followed && !r.detached }

func (r *liveRun) priority() schedule.Priority {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !slices.ContainsFunc(r.askers, func(a asker) bool { return !a.background }):
		return schedule.Background
	case r.isAwaited():
		return schedule.Awaited
	}
	return schedule.Queued
}

// isSupersededBy reports whether a newer request, with these checks, leaves no use for the run.
func (r *liveRun) isSupersededBy(newer asker, checks []string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	interests := make([]schedule.Interest, len(r.askers))
	for i, a := range r.askers {
		interests[i] = a.interest()
	}
	return !r.isAwaited() && newer.interest().Supersedes(checks, interests, r.work.Plan.Checks)
}

// Detach notes that someone wants the run's verdict without following it. A newer tree may supersede it.
func (e *Engine) Detach(runID string) {
	if live := e.live.get(runID); live != nil {
		live.detach()
	}
}

// Keep is Detach for a run that nothing supersedes.
func (e *Engine) Keep(runID string) {
	if live := e.live.get(runID); live != nil {
		live.keep()
	}
}
