package engine

import (
	"cmp"
	"context"
	"time"

	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/store"
)

func (e *Engine) view(ctx context.Context, target store.Target) (verdict.Run, error) {
	run, jobs, err := e.store.Load(ctx, target)
	return ViewRun(run, jobs), err
}

// Run returns the run with the given id. Given a job's id, it returns the
// verdict on that job alone.
func (e *Engine) Run(ctx context.Context, id string) (verdict.Run, error) {
	target, err := e.store.Resolve(ctx, id)
	if err != nil {
		return verdict.Run{}, err
	}
	return e.view(ctx, target)
}

// ViewRun returns the verdict on a run, or how far it has come.
func ViewRun(run store.Run, jobs []store.Job) verdict.Run {
	result, end := judge(run, jobs), run.EndedAt
	if !run.Ended() {
		end = time.Now()
		if result.Verification == verdict.Pass || result.NothingApplied {
			result = verdict.Verdict{Verification: verdict.Unknown, Summary: "not finished: the run has yet to confirm that the tree is unchanged"}
		}
	}
	view := verdict.Run{
		RunID: run.ID, Success: result.Verification == verdict.Pass, Verification: result.Verification, Summary: result.Summary,
		Commit: run.Commit.ID, Tree: run.Tree, Duration: phrase.Duration(end.Sub(run.CreatedAt)), Running: !run.Ended() && !run.Paused, NeedsApproval: run.Paused,
		Jobs: make([]verdict.Job, len(jobs)), Repo: run.RepoName, Ref: run.Ref, Dirty: run.Snapshot().Dirty(), CreatedAt: run.CreatedAt.UTC(),
		NothingApplied: result.NothingApplied, ChangedFiles: run.Changed, EditedFiles: run.Edited, Notes: run.Notes, Partial: run.Partial,
	}
	for i, job := range jobs {
		view.Jobs[i] = verdict.Job{
			ID: job.ID, Name: job.Name, Status: job.Status, Outcome: job.Outcome, Cached: job.SourceID != "", CachedFrom: job.SourceRun,
			Duration: phrase.Duration(job.Duration()), StartedAt: job.StartedAt, Reason: cmp.Or(job.Reason, job.Progress),
			Tests: job.Tests, Artifacts: job.Artifacts, Diagnosis: job.Diagnosis,
		}
	}
	return view
}
