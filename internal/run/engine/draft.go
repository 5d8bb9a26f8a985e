package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/core/verdict"
	"actiond/internal/run/host"
	"actiond/internal/run/plan"
	"actiond/internal/run/schedule"
	"actiond/internal/run/units"
	"actiond/internal/store"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/world"
)

// maxDepth ends a check that calls `actiond check` on itself.
const maxDepth = 2

// snapshotJob stands in for the checks of a tree that could not be read.
const snapshotJob = "snapshot"

// draft is a run that is not stored yet.
type draft struct {
	asker
	repo       *git.Repo
	filter     check.Filter
	env        environ.Env
	depth      int // how many running checks it is called from
	force      bool
	failFast   bool
	introduces bool
	only       units.Selection
	unattended bool            // env is the daemon's
	event      json.RawMessage // as its source sent it; nil for a local request
	run        store.Run       // what the door knows; describe fills in the rest

	// A retry sets these.
	retryID string               // of the run or job
	retried map[string]store.Job // by name
	earlier []store.Job          // all of that run

	// Planning sets these.
	plan     plan.Plan
	caller   environ.Env
	patience time.Duration // for an approval
	jobs     *schedule.Run

	// Admission sets these.
	joined string   // the equal run that answers for it
	live   *liveRun // nil when nothing is left to run
}

// newDraft begins a run for the caller with this environment, which is empty if there is none.
func (e *Engine) newDraft(trigger string, env []string) draft {
	d := draft{env: e.Host.Env(env), unattended: len(env) == 0}
	d.at, d.depth = time.Now(), e.live.depthOf(d.env[environ.JobVariable])
	d.run = store.Run{ID: uuid.NewString(), Owner: e.dispatch.owner(), Verification: verdict.Unknown, CreatedAt: d.at}
	d.run.Trigger = trigger
	return d
}

// of returns the draft for a snapshot.
func (d draft) of(snapshot git.Snapshot) draft {
	d.snapshot, d.filter.Ref = snapshot, snapshot.Ref
	if strings.HasPrefix(snapshot.Ref, "refs/tags/") && !d.filter.NoEffects {
		d.filter.Event, d.filter.AlsoPush = check.OnTag, true // the verdict on a tag covers its code too
	}
	return d
}

// planned returns the draft with its plan and its jobs.
func (d draft) planned(ctx context.Context, h *host.Host) (*draft, error) {
	if d.depth > maxDepth {
		const text = "checks that call actiond are nested more than %d deep; does one of them start itself?"
		return nil, fault.New(fault.Usage, text, maxDepth)
	}
	settings, err := h.Settings()
	if err != nil {
		return nil, err
	}
	d.force = d.force || strings.HasPrefix(d.filter.Ref, "refs/tags/") // a release rests on no earlier run
	d.caller, d.patience = plan.Caller(d.env, d.repo.Location), settings.ApprovalPatience()
	d.filter.Profile = cmp.Or(d.filter.Profile, settings.Profile)
	snapshot, err := d.repo.WithView(ctx, d.snapshot)
	if err != nil {
		return nil, err
	}
	installed := h.Plugins(settings).For(cmp.Or(d.run.Project, d.repo.Project()), cmp.Or(d.run.RepoName, d.repo.Name()))
	if d.filter.Workflow == nil { // whose steps are confined
		if snapshot, err = h.Planner.Source(ctx, d.repo, snapshot, installed, d.caller); err != nil {
			return nil, err
		}
	}
	if d.plan, err = h.Planner.Plan(ctx, d.repo, snapshot, installed, d.filter, d.caller); err != nil {
		return nil, err
	}
	d.describe(snapshot)
	d.run.Notes, d.run.Unchecked = slices.Concat(d.run.Notes, d.plan.Notes, installed.Problems), d.plan.Unchecked
	d.run.NotCovered = d.plan.NotCovered
	if d.introduces {
		d.run.Introduction = d.plan.Introduction()
	}
	return &d, d.requireGiven()
}

// refused returns the draft with one job, which says why nothing could be checked.
func (d draft) refused(cause error) *draft {
	if d.repo != nil && fault.KindOf(cause) == fault.Internal {
		d.repo.Forget()
	}
	refusal := check.Check{Name: snapshotJob, Kind: check.Report, Refusal: cause.Error()}
	d.plan = plan.Plan{Checks: []plan.Check{{Check: refusal}}}
	d.describe(d.snapshot)
	return &d
}

// describe completes the run's record, and gives it a job for each check of the plan.
func (d *draft) describe(snapshot git.Snapshot) {
	run := &d.run
	if d.repo != nil {
		run.Location, run.RepoID = d.repo.Location, d.repo.ID()
		run.RepoName, run.Project = cmp.Or(run.RepoName, d.repo.Name()), cmp.Or(run.Project, d.repo.Project())
	}
	run.Commit, run.Tree, run.View, run.Ref = snapshot.Commit, snapshot.Tree, snapshot.View, snapshot.Ref
	run.Profile, run.On = cmp.Or(d.filter.Profile, check.DefaultProfile), cmp.Or(d.filter.Event, check.OnPush)
	run.Workflow, run.Notes = d.filter.Workflow, slices.Concat(run.Notes, snapshotNotes(snapshot))
	run.Partial = len(d.filter.Names) > 0 || run.Workflow != nil || run.On != check.OnPush || run.View.Absent > 0 ||
		d.only != units.Everything
	run.Only, run.OfCheckout = string(d.only), d.checkout.Root != ""
	d.jobs = &schedule.Run{}
	for position, c := range d.plan.Checks {
		job := store.Job{ID: uuid.NewString(), RunID: run.ID, Name: c.Name, State: store.Pending, Key: c.Key}
		// Distinct times keep the plan's order, and let a time serve as a page cursor.
		job.Kind, job.Needs, job.CreatedAt = c.Kind, c.Needs, run.CreatedAt.Add(time.Duration(position)*time.Microsecond)
		if job.Narrowed = d.only != units.Everything; job.Narrowed {
			job.Key = memo.Key(c.Key, d.only) // its pass and a whole run's failure make no flaky test
		}
		job.Given = d.plan.Given(c, d.caller)
		if c.Plugin != nil {
			job.Version = c.Plugin.Version
		}
		if earlier, ok := d.retried[c.Name]; ok {
			job.RetryOf, job.Original, job.Retries = earlier.ID, cmp.Or(earlier.Original, earlier.ID), earlier.Retries+1
		}
		d.jobs.Jobs = append(d.jobs.Jobs, &schedule.Planned{Job: job, Check: c})
	}
}

func (d *draft) keys() []string {
	keys := make([]string, len(d.plan.Checks))
	for i, c := range d.plan.Checks {
		keys[i] = c.Key
	}
	return keys
}

// requestKey is the same for requests that may share a run.
func (d *draft) requestKey() string {
	run, ref := d.run, ""
	if run.EventID != "" || slices.ContainsFunc(d.plan.Checks, plan.Check.HasEffects) {
		ref = run.Ref // two tags of one commit are two releases
	}
	return memo.Key(run.RepoID, run.Commit.ID, run.Tree, run.Profile, run.EventID, ref, d.keys(),
		d.force, d.failFast, d.only, d.depth)
}

// work returns what executing the run takes.
func (d *draft) work() work {
	w := newWork(d.plan, d.caller)
	w.Force, w.Depth, w.RequestKey, w.Unattended, w.Background = d.force, d.depth, d.requestKey(), d.unattended, d.background
	w.FailFast, w.Only = d.failFast, d.only
	if d.run.Trial != "" { // nobody joins it, and its agent may not follow a hint to pass a variable on
		w.RequestKey, w.Withheld = "", nil
	}
	if !d.unattended {
		w.Place = world.Recognisable()
	}
	return w
}
