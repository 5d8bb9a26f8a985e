package fixer

import (
	"context"
	"path/filepath"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/build"
	"actiond/internal/sys/config"
	"actiond/internal/sys/git"
)

// FixRun fixes what an ordinary run of the working tree in dir found. Starting
// from that run keeps an agent away from checks that fail only when confined.
func FixRun(ctx context.Context, request Request, settings config.Config, dir string, run verdict.Run, apply bool) (result Result, err error) {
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
	if now, err := repo.Snapshot(ctx); err == nil {
		request.Snapshot.View = now.View // of the run's tree or, after an edit, a model for it
	}
	folders := []string{filepath.Join(filepath.Dir(build.Current().Program), "plugins"), plugin.UserFolder(request.Env["HOME"])}
	machine := plugin.Machine{Found: new(plugin.Finder).Find(folders), Config: settings, ConfigPath: config.Path(request.Home, request.Env)}
	request.Installed, request.Checks.Profile = machine.For(repo.Project(), repo.Name()), settings.Profile
	if run.Commit != "" {
		if request.Snapshot.Commit, err = repo.Commit(ctx, run.Commit); err != nil {
			return result, err
		}
	}
	var failed []finding.Explanation
	for _, job := range run.Jobs {
		if job.Outcome == verdict.Failed && job.Diagnosis != nil {
			failed = append(failed, *job.Diagnosis)
		}
	}
	diagnosis := finding.NewDiagnosis(failed...)
	request.Diagnosis, request.SeenHere = &diagnosis, true
	if result, err = Fix(ctx, request); err != nil {
		return result, err
	}
	if result.accountFor(run); apply && result.Outcome == Fixed {
		err = Apply(ctx, request.Home, request.Repo, request.Env, result)
		result.Applied = err == nil
	}
	return result, err
}

// accountFor names the run's checks that a fix cannot run, such as gates and
// those with effects. While one of them does not pass, the tree is not fixed.
func (r *Result) accountFor(run verdict.Run) {
	for _, job := range run.Jobs {
		if job.Outcome == verdict.Skipped || r.Before.find(job.Name).Name != "" {
			continue
		}
		if job.Outcome == verdict.Passed {
			r.Reasons = append(r.Reasons, job.Name+" passed before, and is no part of the proof")
			continue
		}
		reason := job.Name + " did not pass, and a fix cannot run it"
		if r.Outcome == Fixed {
			r.Outcome, r.Unproved = NeedsReview, true
		} else if len(r.Rounds) == 0 && job.Outcome == verdict.Failed {
			r.Reasons, r.Flaky = nil, false
		}
		r.Reasons = append(r.Reasons, reason)
	}
}
