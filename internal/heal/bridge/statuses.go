package bridge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/forge/lgh"
	"actiond/internal/history"
)

const (
	// gather lets a burst of changes become one round of posts, off the jobs' clock.
	gather = 20 * time.Millisecond
	// retryAfter is the wait for an LGH that is away, or that has started us before opening its port.
	retryAfter = time.Second
)

func (b *Bridge) wakeReporter() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// posted holds, for one event, what LGH has taken, by ref and name.
type posted map[[2]string]lgh.Status

// report keeps LGH's statuses in step with the runs of its events.
func (b *Bridge) report(ctx context.Context) {
	changes, unsubscribe := b.engine.Feed.Subscribe("")
	defer unsubscribe()
	known, failing := map[string]posted{}, false
	for {
		err := b.reportDue(ctx, known)
		if err != nil && !failing && ctx.Err() == nil {
			b.log.Warn("cannot post statuses to LGH; trying again until it answers", "error", err)
		}
		pause := retryAfter
		if failing = err != nil; !failing {
			pause = gather
			select {
			case <-ctx.Done():
			case <-changes:
			case <-b.wake:
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (b *Bridge) reportDue(ctx context.Context, known map[string]posted) error {
	for _, due := range b.journal.due() {
		event, err := b.history.Event(ctx, due.Event)
		if err != nil {
			return err
		}
		if known[due.Event] == nil {
			known[due.Event] = posted{}
		}
		running := false
		for _, run := range passesLast(event.Refs) {
			if err := b.post(ctx, due.Repo, run.Run, known[due.Event]); err != nil {
				return err
			}
			running = running || undecided(run.Run)
		}
		if !running {
			b.journal.close(due)
			delete(known, due.Event)
		}
	}
	return nil
}

// passesLast keeps a commit that several refs share from showing green before the others' verdicts arrive.
func passesLast(runs []history.Report) []history.Report {
	passes := slices.DeleteFunc(slices.Clone(runs), func(run history.Report) bool { return !run.Success })
	return append(slices.DeleteFunc(runs, func(run history.Report) bool { return run.Success }), passes...)
}

func (b *Bridge) post(ctx context.Context, repo string, run verdict.Run, known posted) error {
	for _, status := range statusesOf(run) {
		key := [2]string{run.Ref, status.Name}
		if known[key] == status {
			continue
		}
		if err := lgh.NewClient(b.env).Post(ctx, repo+".git", run.Commit, status); errors.Is(err, lgh.ErrRefused) {
			b.log.Warn("a status was not posted", "run_id", run.RunID, "plugin", status.Name, "error", err)
		} else if err != nil {
			return err
		}
		known[key] = status
	}
	return nil
}

// undecided also holds for a run that is not running because it waits for approval.
func undecided(run verdict.Run) bool {
	return run.Running || slices.ContainsFunc(run.Jobs, func(job verdict.Job) bool { return job.Outcome == "" })
}

// statusesOf lists a run's statuses in the order to post them. LGH shows green
// when all that it has are, so a verdict that is no pass goes first.
func statusesOf(run verdict.Run) (statuses []lgh.Status) {
	if run.Commit == "" || strings.HasPrefix(run.Ref, "refs/tags/") && run.NothingApplied {
		return nil // such a tag has no word on the commit, whose branch has
	}
	overall := lgh.Status{Name: run.VerdictName(), Status: lgh.Error, Summary: run.Summary}
	for _, job := range run.Jobs {
		statuses = append(statuses, statusOf(job))
	}
	switch {
	case undecided(run):
		overall.Status, overall.Summary = lgh.Pending, ""
	case run.Success:
		overall.Status = lgh.Success
		return append(statuses, overall)
	case run.Verification == verdict.Fail:
		overall.Status = lgh.Failure
	}
	return append([]lgh.Status{overall}, statuses...)
}

func statusOf(job verdict.Job) lgh.Status {
	reason, _, _ := strings.Cut(job.Reason, "\n")
	status := lgh.Status{Name: job.Name, Status: lgh.Error, Summary: cmp.Or(reason, string(job.Outcome))}
	switch job.Outcome {
	case "":
		status.Status, status.Summary = lgh.Pending, ""
	case verdict.Passed:
		status.Status = lgh.Success
	case verdict.Skipped:
		status.Status, status.Summary = lgh.Success, "skipped: "+reason
	case verdict.Failed:
		status.Status = lgh.Failure
	case verdict.Cancelled:
		status.Status = lgh.Cancelled
	}
	return status
}
