package history

import (
	"context"
	"slices"
	"time"

	"actiond/internal/store"
)

// Event is what became of a push.
type Event struct {
	Runs []Report // the oldest first
	Refs []Report // where each ref stands: its first run, with the latest job of each check
}

// Event returns an event's runs. An unknown event has none.
func (r *Reader) Event(ctx context.Context, eventID string) (Event, error) {
	runs, err := r.reports(ctx, store.RunFilter{EventID: eventID})
	if err != nil {
		return Event{}, err
	}
	slices.Reverse(runs)
	return Event{Runs: runs, Refs: r.mergeRetries(runs)}, nil
}

// AwaitEvent waits for an event's runs to appear and end. Running out of patience is no error.
func (r *Reader) AwaitEvent(ctx context.Context, eventID string, patience time.Duration) error {
	changes, unsubscribe := r.engine.Feed.Subscribe("")
	defer unsubscribe()
	for timeout := time.After(patience); ; {
		runs, err := r.store.Runs(ctx, store.RunFilter{EventID: eventID})
		ended := len(runs) > 0 && !slices.ContainsFunc(runs, func(run store.Run) bool { return !run.Ended() })
		if err != nil || ended {
			return err
		}
		select {
		case <-changes:
		case <-timeout:
			return nil
		case <-r.engine.Interrupted():
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// EventRuns lists the runs that events started since the given time, the newest first and without retries.
func (r *Reader) EventRuns(ctx context.Context, filter Filter, since time.Time) ([]store.Run, error) {
	page, err := r.page(ctx, filter)
	if err != nil {
		return nil, err
	}
	page.ByEvents, page.Since = true, since
	return r.store.Runs(ctx, page)
}

func (r *Reader) mergeRetries(runs []Report) (refs []Report) {
	for i, first := range runs {
		if first.Stored.RetryOf != "" { // even if its first run was deleted: a part cannot speak for the whole
			continue
		}
		if slices.ContainsFunc(refs, func(ref Report) bool { return ref.Ref == first.Ref }) {
			continue
		}
		merged := first.Stored
		var jobs []store.Job
		for _, run := range runs[i:] {
			if run.Ref != first.Ref {
				continue
			}
			if !run.Stored.Ended() {
				merged.EndedAt = time.Time{}
			} else if run.RunID != first.RunID {
				merged.Changed = slices.Concat(merged.Changed, run.Stored.Changed)
			}
			for _, entry := range run.Entries {
				jobs = slices.DeleteFunc(jobs, func(earlier store.Job) bool { return earlier.Name == entry.Name })
				jobs = append(jobs, entry.Job)
			}
		}
		refs = append(refs, r.report(merged, jobs))
	}
	return refs
}
