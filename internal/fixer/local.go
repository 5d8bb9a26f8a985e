package fixer

import (
	"context"

	"actiond/internal/api"
	"actiond/internal/finding"
	"actiond/internal/git"
	"actiond/internal/verdict"
)

// FixRun fixes what an ordinary run of the working tree in dir found. Starting
// from that run keeps an agent away from checks that fail only when confined.
func FixRun(ctx context.Context, request Request, dir string, run api.Run, apply bool) (result Result, err error) {
	switch run.Verification {
	case verdict.Pass:
		return Result{Outcome: NothingToFix, Reasons: []string{run.Summary}, Base: run.Tree}, nil
	case verdict.Unknown:
		return Result{Outcome: Unfixed, Unknown: true, Reasons: []string{"there is no failure to work from: " + run.Summary}, Base: run.Tree}, nil
	}
	repo, err := git.NewLibrary(request.Home.Repos()).Find(ctx, dir, request.Env)
	if err != nil {
		return result, err
	}
	defer repo.Close()
	request.Repo, request.Snapshot, request.Checks.Ref = repo.Location, git.Snapshot{Tree: run.Tree, Ref: run.Ref}, run.Ref
	if run.Commit != "" {
		if request.Snapshot.Commit, err = repo.Commit(ctx, run.Commit); err != nil {
			return result, err
		}
	}
	var failed []finding.Job
	for _, job := range run.Jobs {
		if job.Outcome == verdict.Failed && job.Diagnosis != nil {
			failed = append(failed, *job.Diagnosis)
		}
	}
	diagnosis := finding.NewDiagnosis(failed...)
	request.Diagnosis, request.SeenHere = &diagnosis, true
	if result, err = Fix(ctx, request); err == nil && apply && result.Outcome == Fixed {
		err = Apply(ctx, request.Home, request.Repo, request.Env, result)
		result.Applied = err == nil
	}
	return result, err
}
