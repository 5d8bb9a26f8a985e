package runreport

import (
	"cmp"
	"context"
	"slices"

	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/store"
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
	Checks      []Standing           `json:"verdicts,omitempty"` // failures first

	tier   Tier   // of the most thorough run that passed whole, if Status is a pass
	intent string // as the commit's own jobs carry it
}

// Standing is the latest word of one check.
type Standing struct {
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

func (r *Reporter) verify(ctx context.Context, commit git.Commit) (Verification, error) {
	const mostJobs = 1000
	entries, err := r.store.Jobs(ctx, store.JobFilter{RunFilter: store.RunFilter{Tree: commit.Tree, Limit: mostJobs}})
	return judge(commit.ID, entries), err
}

// judge takes the jobs of one tree, the newest first. A pass needs a run of a
// whole profile that passed, and no check whose latest word is another.
func judge(commit string, entries []store.Entry) Verification {
	v := Verification{Status: verdict.Unknown, tier: NoTier}
	whole := NoTier
	for _, entry := range entries {
		if entry.Run.Verification == verdict.Pass && !entry.Run.Partial && whole != Full {
			whole = tierOf(entry.Run.Profile)
		}
		if entry.Run.Commit.ID == commit {
			v.intent = entry.Run.Intent()
		}
	}
	for _, entry := range latest(entries) {
		v.add(commit, entry.Job, entry.Run)
	}
	order := []verdict.Verification{verdict.Fail, verdict.Unknown, verdict.Pass}
	slices.SortStableFunc(v.Checks, func(a, b Standing) int {
		return slices.Index(order, a.Status) - slices.Index(order, b.Status)
	})
	switch {
	case v.JobsFailed > 0:
		v.Status, v.Detail = verdict.Fail, phrase.Count(v.JobsFailed, "check")+" failed on this commit's tree"
	case len(entries) == 0:
		v.Detail = "no check has run on this commit's tree"
	case v.JobsUnknown > 0:
		v.Detail = phrase.Count(v.JobsUnknown, "check") + " on this commit's tree gave no verdict"
	case whole == NoTier:
		v.Detail = "no run of all the checks has passed on this commit's tree"
	default:
		v.Status, v.tier, v.Detail = verdict.Pass, whole, phrase.Count(v.JobsPassed, "check")+" passed on this commit's tree"
	}
	for i := range v.Checks {
		v.Checks[i].PromotionAllowed = v.tier == Full && v.Checks[i].Tier == Full
	}
	return v
}

// latest returns each check's newest job that judged the code or, with none, its newest.
func latest(entries []store.Entry) (chosen []store.Entry) {
	judged := func(job store.Job) bool { return job.Outcome == verdict.Passed || job.Outcome == verdict.Failed }
	for _, entry := range entries {
		i := slices.IndexFunc(chosen, func(newer store.Entry) bool { return newer.Job.Name == entry.Job.Name })
		switch {
		case entry.Job.Outcome == verdict.Skipped:
		case i < 0:
			chosen = append(chosen, entry)
		case !judged(chosen[i].Job) && judged(entry.Job):
			chosen[i] = entry
		}
	}
	slices.Reverse(chosen)
	return chosen
}

func (v *Verification) add(commit string, job store.Job, run store.Run) {
	entry := Standing{
		JobID: job.ID, Name: job.Name, CommitSHA: commit, Status: verdict.Unknown, Intent: v.intent,
		DurationMS: job.Duration().Milliseconds(), Tier: tierOf(run.Profile), Cause: plain(job.Cause()),
		VerifierID: job.Name, VerifierVersion: job.Version,
	}
	switch {
	case job.Outcome == verdict.Failed:
		entry.Status = verdict.Fail
		v.JobsFailed++
	case job.Outcome == verdict.Passed && run.Ended() && len(run.Changed) == 0:
		entry.Status = verdict.Pass
		v.JobsPassed++
	default:
		v.JobsUnknown++
	}
	v.JobsTotal++
	v.Checks = append(v.Checks, entry)
}
