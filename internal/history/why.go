package history

import (
	"cmp"
	"context"
	"slices"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/core/usertext"
	"actiond/internal/core/verdict"
	"actiond/internal/run/units"
	"actiond/internal/store"
)

// searchedJobs is how far back a checkout's last run is looked for.
const searchedJobs = 1000

// Question asks why the checks of a checkout's last run ran.
type Question struct {
	Dir   string   `json:"dir"`             // any folder of the checkout
	Check string   `json:"check,omitempty"` // for the last run that had this check
	Env   []string `json:"env,omitempty"`   // the caller's; empty means the daemon's
}

// Why says what made each check and each of its units run.
func (r *Reader) Why(ctx context.Context, question Question) (reasons verdict.Reasons, err error) {
	repo, err := r.engine.Host.Find(ctx, question.Dir, r.engine.Host.Env(question.Env))
	if err != nil {
		return reasons, err
	}
	defer repo.Close()
	all, err := r.store.Jobs(ctx, store.JobFilter{RunFilter: store.RunFilter{RepoID: repo.ID(), Limit: searchedJobs}})
	if err != nil {
		return reasons, err
	}
	var names []string
	for i, entry := range all {
		if entry.Run.Location.Root != repo.Root {
			continue
		}
		names = append(names, entry.Job.Name)
		if cmp.Or(question.Check, entry.Job.Name) == entry.Job.Name && cmp.Or(reasons.RunID, entry.Run.ID) == entry.Run.ID {
			reasons.RunID, reasons.Jobs = entry.Run.ID, slices.Insert(reasons.Jobs, 0, r.reasonOf(entry.Job, all[i+1:]))
		}
	}
	switch {
	case len(names) == 0:
		err = fault.New(fault.NotFound, "nothing has been checked here yet; `actiond check` does that")
	case len(reasons.Jobs) == 0:
		known := slices.Compact(slices.Sorted(slices.Values(names)))
		err = fault.New(fault.NotFound, "no recent run here has a check %q; %s", question.Check, usertext.Suggest(question.Check, known))
	}
	return reasons, err
}

// WhyRan says what made a job and each of its units run.
func (r *Reader) WhyRan(ctx context.Context, job Entry) (verdict.JobReason, error) {
	const searched = 20
	before := store.RunFilter{RepoName: job.Run.RepoName, RepoID: job.Run.RepoID, Before: job.Run.CreatedAt, Limit: searched}
	earlier, err := r.store.Jobs(ctx, store.JobFilter{RunFilter: before, Name: job.Name})
	return r.reasonOf(job.Job, earlier), err
}

func (r *Reader) reasonOf(job store.Job, earlier []store.Entry) verdict.JobReason {
	reason := verdict.JobReason{Name: job.Name, Ran: !job.StartedAt.IsZero(), Unseen: job.Unseen}
	switch {
	case job.SourceID != "":
		reason.Why = "its pass in run " + phrase.ShortID(job.SourceRun) + " still holds"
	case !reason.Ran:
		reason.Why = cmp.Or(job.Reason, job.Progress, "it has not started")
	default:
		reason.Why, reason.Counts = cmp.Or(job.Why, whyNoPass(job, earlier)), job.Units
		reason.Units, reason.Reused = units.Reasons(r.home.Job(job.ID))
	}
	return reason
}

// whyNoPass is for a job for which no pass was even worth comparing.
func whyNoPass(job store.Job, earlier []store.Entry) string {
	last := slices.IndexFunc(earlier, func(e store.Entry) bool { return e.Job.Name == job.Name && !e.Job.StartedAt.IsZero() })
	if last < 0 {
		return "it had not run before"
	}
	switch before := earlier[last].Job; {
	case before.Outcome != verdict.Passed || before.Narrowed:
		return "its last run was no pass of all its tests"
	case before.Unseen != "":
		return "its last pass held only for that tree: " + before.Unseen
	case !before.Recorded:
		return "the tree, the tools or its variables changed, and what it reads was not observed"
	}
	return "its definition, variables, inputs or set-up changed, or its pass was more than a day old"
}
