package engine

import (
	"context"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/store"
	"actiond/internal/sys/config"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/world"
)

// draft is a run that is planned but not yet stored.
type draft struct {
	submission
	config config.Config
	plan   plan.Plan
	caller environ.Env
	depth  int

	jobs   []store.Job // given beforehand only for a refusal
	joined string      // the equal run that answers for it
	live   *liveRun    // nil when nothing is left to run
}

func (e *Engine) admitOne(ctx context.Context, d *draft) (verdict.Run, error) {
	runs, err := e.admit(ctx, []*draft{d})
	if err != nil {
		return verdict.Run{}, err
	}
	return runs[0], nil
}

// admit joins, answers or starts each draft. One transaction stores them all.
func (e *Engine) admit(ctx context.Context, drafts []*draft) ([]verdict.Run, error) {
	e.admitting.Lock()
	defer e.admitting.Unlock()
	var err error
	for i := 0; i < len(drafts) && err == nil; i++ {
		err = e.settle(ctx, drafts[i])
	}
	fresh := slices.DeleteFunc(slices.Clone(drafts), func(d *draft) bool { return d.joined != "" })
	if err == nil && len(fresh) > 0 {
		err = e.store.Write(ctx, func(tx store.Tx) error { return e.insert(ctx, tx, fresh) })
	}
	for _, d := range fresh {
		if err != nil {
			e.untrack(d.run.ID, err)
			continue
		}
		e.announce(d.run, d.jobs)
		if d.live != nil {
			e.dispatch.release(d.live)
		}
		e.changes.publish(d.run.ID)
	}
	runs := make([]verdict.Run, len(drafts))
	for i := 0; i < len(drafts) && err == nil; i++ {
		if d := drafts[i]; d.joined != "" {
			runs[i], err = e.view(ctx, store.Target{RunID: d.joined})
		} else {
			runs[i] = ViewRun(d.run, d.jobs)
		}
	}
	return runs, err
}

// settle decides what a draft reuses and what it must run.
func (e *Engine) settle(ctx context.Context, d *draft) error {
	requestKey := d.requestKey()
	if d.jobs == nil {
		var err error
		if d.joined, err = e.equalRun(ctx, d, requestKey); err != nil || d.joined != "" {
			return err
		}
		var keys []string
		if !d.force {
			keys = d.keys()
		}
		passes, err := e.store.Passes(ctx, keys, time.Now().Add(-check.PassLifetime))
		if err != nil {
			return err
		}
		d.jobs = newJobs(d.run, d.plan, passes, d.retried)
		e.advance(d.plan.Checks, d.jobs, false, d.config.ApprovalPatience())
	}
	if !slices.ContainsFunc(d.jobs, store.Job.Unfinished) {
		d.run.Verification, d.run.EndedAt = judge(d.run, d.jobs).Verification, time.Now()
		return nil
	}
	w := newWork(d.plan, d.caller)
	w.Force, w.Depth, w.RequestKey = d.force, d.depth, requestKey
	if w.Unattended = d.unattended; !d.unattended {
		w.Place = world.Recognisable()
	}
	d.live = e.track(d.run.ID, w, d.jobs, d.caller)
	d.live.watch(d.working)
	return nil
}

// equalRun returns the id of an unfinished run that the draft may share.
func (e *Engine) equalRun(ctx context.Context, d *draft, requestKey string) (string, error) {
	for _, live := range e.liveRuns() {
		if live.work.RequestKey == requestKey && live.intact() && d.depth == 0 {
			live.setCaller(d.caller)
			live.watch(d.working)
			return live.id, nil
		}
	}
	if !slices.ContainsFunc(d.plan.Checks, func(c plan.Check) bool { return c.Approval }) {
		return "", nil
	}
	return e.equalPausedRun(ctx, d.run, requestKey)
}

func (d *draft) keys() []string {
	keys := make([]string, len(d.plan.Checks))
	for i, c := range d.plan.Checks {
		keys[i] = c.Key
	}
	return keys
}

// requestKey is the same for requests that may share a run.
func (d *draft) requestKey() string {
	ref := ""
	if d.run.EventID != "" || slices.ContainsFunc(d.plan.Checks, plan.Check.HasEffects) {
		ref = d.run.Ref // two tags of one commit are two releases
	}
	return memo.Key(d.run.RepoID, d.run.Commit.ID, d.run.Tree, d.run.Profile, d.run.EventID, ref, d.keys(), d.force, d.depth)
}

func (e *Engine) insert(ctx context.Context, tx store.Tx, drafts []*draft) error {
	for _, d := range drafts {
		var w *work
		if d.live != nil {
			w = &d.live.work
		}
		err := tx.InsertRun(ctx, d.run, d.jobs, w)
		if err == nil && len(d.event) > 0 {
			err = tx.KeepEvent(ctx, d.run.ID, d.event)
		}
		if err == nil && d.live != nil {
			err = e.dispatch.enqueue(ctx, tx, d.live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// DeleteRuns deletes ended runs, but not between a request's reading of a pass and its storing of the job that reuses it.
func (e *Engine) DeleteRuns(ctx context.Context, ids []string) error {
	e.admitting.Lock()
	defer e.admitting.Unlock()
	return e.store.Write(ctx, func(tx store.Tx) error { return tx.DeleteRuns(ctx, ids) })
}
