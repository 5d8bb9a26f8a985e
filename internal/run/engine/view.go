package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/run/explain"
	"actiond/internal/run/units"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

// Run returns the run with the given id. Given a job's id, it returns the verdict on that job alone.
func (e *Engine) Run(ctx context.Context, id string) (verdict.Run, error) {
	_, run, jobs, err := e.store.Find(ctx, id)
	if err != nil {
		return verdict.Run{}, err
	}
	return ViewRun(run, jobs), nil
}

// Latest returns the last run on a tree since a time. Without one, its id is empty.
func (e *Engine) Latest(ctx context.Context, repo git.Location, tree string, since time.Time) (verdict.Run, error) {
	runs, err := e.store.Runs(ctx, store.RunFilter{RepoID: repo.ID(), Tree: tree, Since: since, Limit: 1})
	if len(runs) == 0 {
		return verdict.Run{}, err
	}
	return e.Run(ctx, runs[0].ID)
}

// ViewRun returns the verdict on a run, or how far it has come.
func ViewRun(run store.Run, jobs []store.Job) verdict.Run {
	view := verdict.Run{
		RunID: run.ID, Repo: run.RepoName, Ref: run.Ref, Commit: run.Commit.ID, Tree: run.Tree, Trial: run.Trial,
		Dirty: run.Snapshot().Dirty(), Partial: run.Partial, ChangedFiles: run.Changed, EditedFiles: run.Edited,
		CreatedAt: run.CreatedAt.UTC(), Duration: phrase.Duration(cmp.Or(run.EndedAt, time.Now()).Sub(run.CreatedAt)),
		Running: !run.Ended() && !run.Paused, NeedsApproval: run.Paused, Notes: run.Notes, Jobs: []verdict.Job{},
		Introduction: run.Introduction,
	}
	for _, job := range jobs {
		view.Notes = slices.Concat(view.Notes, job.Notes)
		if job.Ignored != nil {
			view.Notes = append([]string{explain.IgnoredAdvice(job.Name, job.Ignored)}, view.Notes...)
		}
		if job.Uncovered {
			view.NotCovered = append(view.NotCovered, verdict.Gap{Step: job.Name, Why: job.Reason})
		}
		if job.Kind != check.Record {
			view.Jobs = append(view.Jobs, viewJob(job))
		}
	}
	view.NotCovered, view.Rewrite = append(view.NotCovered, run.NotCovered...), run.Rewrite
	if run.Rewrite != nil && run.Rewrite.Harmless != nil {
		const note = "the checks rewrite %s, which none of them reads afterwards"
		view.Notes = append(slices.Clone(view.Notes), fmt.Sprintf(note, phrase.List(run.Rewrite.Harmless)))
	}
	judged := verdict.Judge(view.Jobs, run.Changed, run.Unchecked)
	held := slices.IndexFunc(jobs, func(job store.Job) bool { return job.State == store.Held })
	switch {
	case !run.Ended() && (judged.Verification == verdict.Pass || judged.NothingApplied):
		const summary = "not finished: the run has yet to confirm that the tree is unchanged"
		judged = verdict.Verdict{Verification: verdict.Unknown, Summary: summary}
	case run.Paused && held >= 0 && judged.Verification == verdict.Unknown:
		const summary = "%s needs approval; `actiond approve %s` lets it go on"
		judged.Summary = fmt.Sprintf(summary, jobs[held].Name, phrase.ShortID(jobs[held].ID))
	}
	view.Verification, view.Success = judged.Verification, judged.Verification == verdict.Pass
	view.Summary, view.NothingApplied = judged.Summary+leftOut(run.View)+narrowedTo(run.Only), judged.NothingApplied
	return view
}

func viewJob(job store.Job) verdict.Job {
	return verdict.Job{
		ID: job.ID, Name: job.Name, Status: job.Status(), Outcome: job.Outcome, Reason: cmp.Or(job.Reason, job.Progress),
		Cached: job.SourceID != "", CachedFrom: job.SourceRun, StartedAt: job.StartedAt, Duration: phrase.Duration(job.Duration()),
		Tests: job.Tests, Units: job.Units, Artifacts: job.Artifacts, Diagnosis: job.Diagnosis, Evidence: job.Kind.Evidence(), Blocked: job.Blocked,
		Mendable: job.Remedy != nil, Remedy: job.Remedy,
		HasTests: job.Kind.Is(check.Test, job.Name+" "+job.Subject.Command),
	}
}

// leftOut ends the summary of a run on part of a tree.
func leftOut(view git.View) string {
	if view.Absent == 0 {
		return ""
	}
	return fmt.Sprintf("; left out %s outside the sparse checkout, which this clone lacks: %s",
		phrase.Count(view.Absent, "file"), view.LeftOut)
}

// narrowedTo ends the summary of a run of some tests.
func narrowedTo(only string) string {
	ran := map[units.Selection]string{units.Failed: "what failed last", units.Affected: "the tests that the edits reach"}
	if only == "" {
		return ""
	}
	return "; partial: it ran only " + ran[units.Selection(only)] + ", so this is no pass of the tree"
}
