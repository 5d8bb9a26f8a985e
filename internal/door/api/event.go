package api

import (
	"cmp"
	"fmt"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/history"
	"actiond/internal/store"
)

// EchoCheck is ActionD's plugin that records every event. It never runs here, and its switch has no effect.
func EchoCheck() check.Check {
	return check.Check{Name: "echo", Kind: check.Record, On: []string{check.OnPush, check.OnTag}}
}

// An echo's id is its run's with another UUID version, so it needs no storing and is no other job's.
const versionAt, runVersion, echoVersion = 14, "4", "8"

func withVersion(id, version string) string { return id[:versionAt] + version + id[versionAt+1:] }

// RunOfEcho returns the id of an echo's run. Any other id comes back as it is.
func RunOfEcho(id string) (runID string, isEcho bool) {
	if len(id) <= versionAt || id[versionAt:versionAt+1] != echoVersion {
		return id, false
	}
	return withVersion(id, runVersion), true
}

// HasEcho reports whether an event started the run.
func HasEcho(run store.Run) bool { return run.EventID != "" && run.RetryOf == "" }

// EchoOf returns the job by which ActionD's clients see that an event has arrived.
func EchoOf(run store.Run) history.Entry {
	echo := EchoCheck()
	job := store.Job{ID: withVersion(run.ID, echoVersion), RunID: run.ID, Name: echo.Name, CreatedAt: run.CreatedAt}
	summary := fmt.Sprintf("%s: %s at %s in %s, event %s",
		run.Trigger, cmp.Or(run.Ref, "HEAD"), cmp.Or(phrase.ShortID(run.Commit.ID), "no commit"), run.RepoName, run.EventID)
	job.End(verdict.Result{Outcome: verdict.Passed, Summary: summary}, run.CreatedAt)
	return history.Entry{Job: job, Run: run}
}

// ActionsOfEvent lists an event's jobs, the oldest first. `lgh up` reads only their statuses, and takes a list of done
// jobs for a pass. So a ref whose jobs would mislead it also gets an entry for its verdict.
func ActionsOfEvent(event history.Event) []Action {
	var jobs []history.Entry
	for _, run := range event.Runs {
		jobs = append(jobs, run.Entries...)
		if HasEcho(run.Stored) {
			jobs = append(jobs, EchoOf(run.Stored))
		}
	}
	actions := ActionsOf(jobs)
	for _, ref := range event.Refs {
		if jobsMislead(ref) {
			actions = append(actions, verdictOf(ref))
		}
	}
	return actions
}

// jobsMislead reports whether the jobs look finished before the verdict is stored, or green although it is no pass.
func jobsMislead(ref history.Report) bool {
	if !ref.Stored.Ended() {
		return !slices.ContainsFunc(ref.Entries, history.Entry.Unfinished)
	}
	notDone := func(job history.Entry) bool { return job.Status() != verdict.StatusDone }
	return !ref.Success && !slices.ContainsFunc(ref.Entries, notDone)
}

// verdictOf shows a verdict that is no pass, or none yet, as a job with the run's id.
func verdictOf(ref history.Report) Action {
	job := store.Job{ID: ref.RunID, Name: ref.VerdictName(), State: store.Running, CreatedAt: ref.Stored.CreatedAt}
	job.Reason = ref.Summary
	if ref.Stored.Ended() {
		job.End(verdict.Errorf("%s", ref.Summary), ref.Stored.EndedAt)
	}
	action := ActionOf(history.Entry{Job: job, Run: ref.Stored})
	action.Result, action.Outcome = nil, ""
	return action
}
