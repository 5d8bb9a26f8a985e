package runreport

import (
	"cmp"
	"context"
	"slices"

	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/history"
	"actiond/internal/sys/git"
)

// Tier is how thorough a profile is.
type Tier string

// The tiers.
const (
	Fast   Tier = "FAST"
	Full   Tier = "FULL"
	NoTier Tier = "unknown"
)

func tierOf(profile string) Tier {
	return cmp.Or(map[string]Tier{"fast": Fast, "full": Full, "release": Full}[profile], NoTier)
}

// Verification is what the jobs on one commit's tree show.
type Verification struct {
	Status      verdict.Verification `json:"status"`
	JobsTotal   int                  `json:"jobs_total"`
	JobsPassed  int                  `json:"jobs_passed"`
	JobsFailed  int                  `json:"jobs_failed"`
	JobsUnknown int                  `json:"jobs_unknown"`
	Detail      string               `json:"detail"`
	Verdicts    []Verdict            `json:"verdicts,omitempty"` // failures first

	tier   Tier   // of the most thorough run that passed whole, if Status is a pass
	intent string // as the commit's own jobs carry it
}

// Verdict is the latest word of one check.
type Verdict struct {
	JobID            string               `json:"job_id"`
	Name             string               `json:"plugin"`
	CommitSHA        string               `json:"commit_sha"`
	Status           verdict.Verification `json:"status"`
	DurationMS       int64                `json:"duration_ms"`
	Tier             Tier                 `json:"tier"`
	VerifierID       string               `json:"verifier_id"`
	VerifierVersion  string               `json:"verifier_version,omitempty"`
	Intent           string               `json:"intent,omitempty"`
	PromotionAllowed bool                 `json:"promotion_allowed"`
	Cause            string               `json:"cause,omitempty"` // of a failure
}

func (s Source) verify(ctx context.Context, commit git.Commit) (Verification, error) {
	const longestPage = 1000
	filter := history.Filter{Tree: commit.Tree, Limit: longestPage}
	// Runs come first: a job that ends in between then counts as unconfirmed.
	runs, err := route.ListRuns.Call(ctx, s.Engine, filter)
	var jobs []api.Action
	if err == nil && len(runs) > 0 {
		jobs, err = route.ListJobs.Call(ctx, s.Engine, filter)
	}
	return judge(commit.ID, runs, jobs), err
}

// judge takes the runs and jobs of one tree, the newest first. A pass needs a
// run of a whole profile that passed, and no check whose latest word is another.
func judge(commit string, runs []verdict.Run, jobs []api.Action) Verification {
	v := Verification{Status: verdict.Unknown, tier: NoTier}
	byID := map[string]verdict.Run{}
	for _, run := range runs {
		byID[run.RunID] = run
	}
	whole := NoTier
	for _, job := range jobs {
		if run := byID[job.RunID]; run.Success && !run.Partial && whole != Full {
			whole = tierOf(job.Profile)
		}
		if job.CommitSHA == commit {
			v.intent = job.Intent
		}
	}
	for _, job := range latest(jobs) {
		v.add(commit, job, byID[job.RunID])
	}
	order := []verdict.Verification{verdict.Fail, verdict.Unknown, verdict.Pass}
	slices.SortStableFunc(v.Verdicts, func(a, b Verdict) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) })
	switch {
	case v.JobsFailed > 0:
		v.Status, v.Detail = verdict.Fail, phrase.Count(v.JobsFailed, "check")+" failed on this commit's tree"
	case len(runs) == 0:
		v.Detail = "no check has run on this commit's tree"
	case v.JobsUnknown > 0:
		v.Detail = phrase.Count(v.JobsUnknown, "check") + " on this commit's tree gave no verdict"
	case whole == NoTier:
		v.Detail = "no run of all the checks has passed on this commit's tree"
	default:
		v.Status, v.tier, v.Detail = verdict.Pass, whole, phrase.Count(v.JobsPassed, "check")+" passed on this commit's tree"
	}
	for i := range v.Verdicts {
		v.Verdicts[i].PromotionAllowed = v.tier == Full && v.Verdicts[i].Tier == Full
	}
	return v
}

// latest returns each check's newest job that judged the code or, with none, its newest.
func latest(jobs []api.Action) (chosen []api.Action) {
	judged := func(job api.Action) bool { return job.Outcome == verdict.Passed || job.Outcome == verdict.Failed }
	for _, job := range jobs {
		switch i := slices.IndexFunc(chosen, func(newer api.Action) bool { return newer.Name == job.Name }); {
		case job.Outcome == verdict.Skipped:
		case i < 0:
			chosen = append(chosen, job)
		case !judged(chosen[i]) && judged(job):
			chosen[i] = job
		}
	}
	slices.Reverse(chosen)
	return chosen
}

func (v *Verification) add(commit string, job api.Action, run verdict.Run) {
	entry := Verdict{
		JobID: job.ID, Name: job.Name, CommitSHA: commit, Status: verdict.Unknown, DurationMS: job.DurationMS,
		Tier: tierOf(job.Profile), VerifierID: job.Name, VerifierVersion: job.PluginVersion, Intent: v.intent, Cause: plain(job.ErrorSummary),
	}
	switch confirmed := run.RunID != "" && !run.Running && !run.NeedsApproval && len(run.ChangedFiles) == 0; {
	case job.Outcome == verdict.Failed:
		entry.Status = verdict.Fail
		v.JobsFailed++
	case job.Outcome == verdict.Passed && confirmed:
		entry.Status = verdict.Pass
		v.JobsPassed++
	default:
		v.JobsUnknown++
	}
	v.JobsTotal++
	v.Verdicts = append(v.Verdicts, entry)
}
