// Package heal carries out the chains that package chain decides on: it hears of
// runs by webhook and by polling, calls the fixer, and alone writes to GitHub.
package heal

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/heal/chain"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/store/queue"
	"actiond/internal/sys/config"
	"actiond/internal/sys/home"
)

// Task is the kind of the chains' timers, which Work handles.
const Task queue.Kind = "chain"

const (
	// concurrentAgents leaves the machine to its user; further fixes wait their turn.
	concurrentAgents = 2
	// timerSlack keeps a timer, which the database rounds, from firing before its step is due.
	timerSlack = 10 * time.Millisecond
)

// Healer owns the chains. Until Use it only shows and edits the stored ones.
type Healer struct {
	home   home.Dir
	store  *store.Store
	engine *engine.Engine
	log    *slog.Logger
	tasks  *queue.Queue
	setup  atomic.Pointer[Setup]
	agents chan struct{}

	changing sync.Mutex // held from reading a chain to storing it
	stepping sync.Map   // a chain's id to the *sync.Mutex that is held during its steps
	fixes    sync.Map   // a chain's id to the context.CancelFunc of its agent
}

// New returns a healer that heals nothing yet.
func New(e *engine.Engine, db *store.Store, log *slog.Logger) *Healer {
	h := &Healer{home: e.Host.Home, store: db, engine: e, log: log, agents: make(chan struct{}, concurrentAgents)}
	h.setup.Store(&Setup{settings: settings{config.Defaults().Healing}})
	return h
}

// UseQueue must be called before Use.
func (h *Healer) UseQueue(tasks *queue.Queue) { h.tasks = tasks }

// Fixing counts the agents at work.
func (h *Healer) Fixing() int { return len(h.agents) }

func (h *Healer) settings(ctx context.Context) (settings, error) {
	overrides, err := h.store.ChainOverrides(ctx)
	if err != nil {
		return settings{}, err
	}
	return h.setup.Load().overridden(overrides)
}

func (h *Healer) load(ctx context.Context, id int64) (c chain.Chain, err error) {
	err = h.store.ChainDetail(ctx, id, &c)
	return c, err
}

// outlines returns chains without their evidence.
func (h *Healer) outlines(ctx context.Context, filter store.ChainFilter) ([]chain.Chain, error) {
	return store.Chains[chain.Chain](ctx, h.store.Queries, filter)
}

// refusal is a command that the chain's state does not allow.
type refusal struct{ error }

// apply stores what the event makes of a chain, together with the timer for its next step.
func (h *Healer) apply(ctx context.Context, id int64, event chain.Event) (chain.Chain, error) {
	h.changing.Lock()
	defer h.changing.Unlock()
	return h.applyLocked(ctx, id, event)
}

func (h *Healer) applyLocked(ctx context.Context, id int64, event chain.Event) (chain.Chain, error) {
	ctx = context.WithoutCancel(ctx) // what has happened must be recorded
	current, err := h.settings(ctx)
	if err != nil {
		return chain.Chain{}, err
	}
	before, err := h.load(ctx, id)
	if err != nil {
		return before, err
	}
	after, err := chain.Apply(before, event, current.policy(), time.Now())
	if err != nil {
		return before, refusal{err}
	}
	return h.save(ctx, before, after)
}

func (h *Healer) save(ctx context.Context, before, after chain.Chain) (chain.Chain, error) {
	rescheduled := after.Turn != before.Turn || !after.Due.Equal(before.Due) || before.Paused
	wakes := rescheduled && after.Acts() && after.Step != chain.Fixing && h.tasks != nil
	err := h.store.Write(ctx, func(tx store.Tx) (err error) {
		if before.ID == 0 {
			if after.ID, err = tx.NextChainID(ctx); err != nil {
				return err
			}
		}
		err = tx.PutChain(ctx, store.Chain{
			ID: after.ID, Repo: after.Repo, Workflow: after.Workflow, Branch: after.Branch, State: string(after.State()),
			UpdatedAt: after.UpdatedAt, Outline: after.WithoutEvidence(), Detail: after,
		})
		if err == nil && wakes {
			err = h.addTimer(ctx, tx, after.ID, after.Due)
		}
		return err
	})
	if err != nil {
		return before, err
	}
	if wakes {
		h.tasks.Wake(Task)
	}
	if cancel, fixing := h.fixes.Load(after.ID); fixing && after.Ended() {
		cancel.(context.CancelFunc)()
	}
	if after.Summary != before.Summary || after.LastError != before.LastError {
		h.log.Info("chain: "+after.Summary, "chain", after.ID, "repo", after.Repo, "branch", after.Branch,
			"state", after.State(), "last_error", after.LastError)
	}
	return after, nil
}

func (h *Healer) addTimer(ctx context.Context, tx store.Tx, id int64, due time.Time) error {
	var at time.Time
	if time.Until(due) > 0 {
		at = due.Add(timerSlack)
	}
	return h.tasks.Add(ctx, tx.SQL, Task, strconv.FormatInt(id, 10), at)
}

func (h *Healer) stepLock(id int64) *sync.Mutex {
	lock, _ := h.stepping.LoadOrStore(id, new(sync.Mutex))
	return lock.(*sync.Mutex)
}

func isDue(c chain.Chain) bool { return c.Acts() && time.Until(c.Due) <= 0 }

// remind queues a due chain that nobody works on. Its timer fired while the daemon was not the service.
func (h *Healer) remind(ctx context.Context, c chain.Chain) error {
	lock := h.stepLock(c.ID)
	if !isDue(c) || !lock.TryLock() {
		return nil
	}
	lock.Unlock()
	defer h.tasks.Wake(Task)
	return h.store.Write(ctx, func(tx store.Tx) error { return h.addTimer(ctx, tx, c.ID, c.Due) })
}

// Work takes a chain's steps for as long as one is due.
func (h *Healer) Work(ctx context.Context, task string) error {
	id, err := strconv.ParseInt(task, 10, 64)
	if err != nil {
		return err
	}
	lock := h.stepLock(id)
	lock.Lock()
	defer lock.Unlock()
	for ctx.Err() == nil {
		c, err := h.load(ctx, id)
		if fault.KindOf(err) == fault.NotFound {
			return nil // the timer has outlived its chain
		}
		repo := h.setup.Load().repository(c.Repo)
		if err != nil || repo == nil || !isDue(c) {
			return err
		}
		if err := repo.step(ctx, c); err != nil {
			return err
		}
	}
	return nil
}
