package executor

import (
	"cmp"
	"context"
	"sync"

	"actiond/internal/run/schedule"
)

// slotLine names the line for the machine's job slots. That for a repository's workspaces has its folder's name.
const slotLine = "slots"

// lines has goroutines wait for places, in the order that package schedule gives.
type lines struct {
	mu     sync.Mutex
	byName map[string]*line
}

type line struct {
	schedule.Line
	waiters map[*schedule.Claim]waiter
}

type waiter struct {
	priority func() schedule.Priority
	admitted chan struct{}
}

// await waits for one of the size places of a line, or for ctx to end. It returns how to give the place back.
func (all *lines) await(
	ctx context.Context, name string, size int, repo string, priority func() schedule.Priority,
) (leave func()) {
	claim, admitted := &schedule.Claim{Repo: repo}, make(chan struct{})
	all.update(name, func(l *line) {
		l.Size, l.waiters[claim] = size, waiter{priority, admitted}
		l.Join(claim)
	})
	await(ctx, admitted)
	return func() {
		all.update(name, func(l *line) {
			delete(l.waiters, claim)
			l.Leave(claim)
		})
	}
}

// update changes a line, and wakes those who then have a place.
func (all *lines) update(name string, change func(*line)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byName == nil {
		all.byName = map[string]*line{}
	}
	l := cmp.Or(all.byName[name], &line{waiters: map[*schedule.Claim]waiter{}})
	all.byName[name] = l
	change(l)
	for claim, w := range l.waiters {
		claim.Priority = w.priority()
	}
	for _, claim := range l.Admit() {
		close(l.waiters[claim].admitted)
		delete(l.waiters, claim)
	}
	if l.IsEmpty() {
		delete(all.byName, name)
	}
}
