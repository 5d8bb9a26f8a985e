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
	r.askers = slices.DeleteFunc(r.askers, func(known asker) bool { return known.checkout == request.checkout })
	r.askers = append(r.askers, request)
	if !request.background {
		r.background, r.unanswered = false, true
	}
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
	r.detached, r.unanswered = !r.background, false
}

// follow counts a follower until it leaves.
func (r *liveRun) follow() (leave func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.followers, r.unanswered = r.followers+1, false
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.followers--
	}
}

// isShared reports whether anyone but one follower wants the verdict.
func (r *liveRun) isShared() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.detached || r.followers > 1
}

func (r *liveRun) priority() schedule.Priority {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.followers > 0 || r.unanswered:
		return schedule.Awaited
	case r.background:
		return schedule.Background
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
	isWanted := r.followers > 0 || r.unanswered || r.detached
	return !isWanted && newer.interest().Supersedes(checks, interests, r.work.Plan.Checks)
}

// Detach notes that someone wants the run's verdict without following it.
func (e *Engine) Detach(runID string) {
	if live := e.live.get(runID); live != nil {
		live.detach()
	}
}
