package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/run/evidence"
	"actiond/internal/run/plan"
	"actiond/internal/run/schedule"
	"actiond/internal/store"
)

var errSuperseded = errors.New("superseded by a check of the working tree after an edit")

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
	if err != nil {
		for _, d := range fresh {
			e.live.untrack(d.run.ID, err)
		}
		return nil, err
	}
	runs := make([]verdict.Run, len(drafts))
	for i, d := range drafts {
		e.supersede(d)
		if d.joined != "" {
			var unread error
			runs[i], unread = e.Run(ctx, d.joined)
			err = errors.Join(err, unread)
			continue
		}
		jobs := d.jobs.Records()
		runs[i] = ViewRun(d.run, jobs)
		e.Feed.announce(d.run, jobs)
		if d.live != nil && d.run.Trial == "" {
			e.dispatch.release(d.live)
		}
		e.Feed.Publish(d.run.ID)
	}
	return runs, err
}

// settle decides what a draft reuses and what it must run.
func (e *Engine) settle(ctx context.Context, d *draft) (err error) {
	if d.joined, err = e.equalRun(ctx, d); err != nil || d.joined != "" {
		return err
	}
	var passes map[string]store.Job
	var misses map[string]string
	if !d.force && d.repo != nil {
		if passes, misses, err = e.cache.Find(ctx, d.plan, evidence.NewTree(ctx, d.repo, d.run.Snapshot())); err != nil {
			return err
		}
	}
	d.jobs.Open(passes)
	d.jobs.Explain(passes, misses)
	d.jobs.Advance(schedule.Moment{Now: time.Now(), Patience: d.patience})
	if err := keepDecisions(e.Host.Home, d.jobs.Changes()); err != nil {
		return err
	}
	if d.jobs.Phase() == schedule.Finished {
		d.run = concluded(d.run, d.jobs.Records())
		return nil
	}
	d.live = e.live.track(d.run.ID, d.work(), d.jobs.Records(), d.caller)
	d.live.serve(d.asker)
	return nil
}

// equalRun returns the id of an unfinished run that the draft may share.
func (e *Engine) equalRun(ctx context.Context, d *draft) (string, error) {
	if d.run.Trial != "" {
		return "", nil
	}
	requestKey := d.requestKey()
	for _, live := range e.live.all() {
		if live.work.RequestKey == requestKey && live.intact() && d.depth == 0 {
			live.setCaller(d.caller)
			live.serve(d.asker)
			return live.id, nil
		}
	}
	if !slices.ContainsFunc(d.plan.Checks, func(c plan.Check) bool { return c.Approval }) {
		return "", nil
	}
	return equalPausedRun(ctx, e.store, d.run, requestKey)
}

// equalPausedRun keeps a repeated request from asking for the same approval twice.
func equalPausedRun(ctx context.Context, db *store.Store, like store.Run, requestKey string) (string, error) {
	spoilt := func(job store.Job) bool {
		return job.IsOverdue(time.Now()) || !job.Unfinished() && job.Status() != verdict.StatusDone
	}
	runs, err := db.Runs(ctx, store.RunFilter{RepoID: like.RepoID, Tree: like.Tree, Unfinished: true})
	for _, run := range runs {
		var w work
		if err := db.Work(ctx, run.ID, &w); err != nil {
			return "", err
		}
		jobs, err := db.JobsOf(ctx, run.ID)
		if err != nil || run.Paused && w.RequestKey == requestKey && !slices.ContainsFunc(jobs, spoilt) {
			return run.ID, err
		}
	}
	return "", err
}

func (e *Engine) insert(ctx context.Context, tx store.Tx, drafts []*draft) error {
	for _, d := range drafts {
		var w *work
		if d.live != nil && d.run.Trial == "" { // which no other process takes up
			w = &d.live.work
		}
		err := tx.InsertRun(ctx, d.run, d.jobs.Records(), w)
		if err == nil && len(d.event) > 0 {
			err = tx.KeepEvent(ctx, d.run.ID, d.event)
		}
		if err == nil && w != nil {
			err = e.dispatch.enqueue(ctx, tx, d.live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// supersede cancels the runs that the draft has made pointless. The passes that they have earned are kept.
func (e *Engine) supersede(d *draft) {
	var checks []string
	for _, c := range d.plan.Checks {
		checks = append(checks, c.Name)
	}
	for _, live := range e.live.all() {
		if live.isSupersededBy(d.asker, checks) {
			if live.cancel("", errSuperseded); d.live != nil && live.executing.Load() {
				d.live.predecessors = append(d.live.predecessors, live)
			}
		}
	}
}

// DeleteRuns deletes ended runs, but not between a request's reading of a pass and its storing of the job that reuses it.
func (e *Engine) DeleteRuns(ctx context.Context, ids []string) error {
	e.admitting.Lock()
	defer e.admitting.Unlock()
	return e.store.Write(ctx, func(tx store.Tx) error { return tx.DeleteRuns(ctx, ids) })
}
