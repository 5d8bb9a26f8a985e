package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"

	"actiond/internal/api"
	"actiond/internal/check"
	"actiond/internal/environ"
	"actiond/internal/fault"
	"actiond/internal/git"
	"actiond/internal/memo"
	"actiond/internal/plan"
	"actiond/internal/store"
	"actiond/internal/verdict"
)

const (
	passLifetime = 24 * time.Hour
	// maxDepth ends a check that calls `actiond check` on itself.
	maxDepth = 2
)

// submission is a request whose repository is open.
type submission struct {
	repo     *git.Repo
	snapshot git.Snapshot
	filter   check.Filter
	env      environ.Env
	force    bool
	run      store.Run            // what the door knows; start fills in the rest
	retried  map[string]store.Job // by name
}

// Submit starts a run, joins an equal one, or answers from the cache.
func (e *Engine) Submit(ctx context.Context, request api.CheckRequest) (api.Run, error) {
	s := submission{env: e.callerEnv(request.Env), force: request.Force}
	s.run.CreatedAt, s.run.Trigger = time.Now(), cmp.Or(request.Trigger, api.TriggerManual)
	if _, err := e.settings(); err != nil {
		return api.Run{}, err
	}
	if !filepath.IsAbs(request.Dir) {
		return api.Run{}, fault.New(fault.Usage, "dir must be the absolute path of a folder in the repository, not %q", request.Dir)
	}
	var err error
	if s.repo, err = e.library.Find(ctx, request.Dir, s.env); err != nil {
		return api.Run{}, err
	}
	defer s.repo.Close()
	if s.snapshot, err = takeSnapshot(ctx, s.repo, request); err != nil {
		return e.refuse(ctx, s, err)
	}
	s.filter = check.Filter{Names: request.Names, Profile: request.Profile, Ref: s.snapshot.Ref, NoEffects: request.Trigger == api.TriggerHook}
	return e.start(ctx, s)
}

func takeSnapshot(ctx context.Context, repo *git.Repo, request api.CheckRequest) (git.Snapshot, error) {
	if request.Rev == "" {
		return repo.Snapshot(ctx)
	}
	snapshot, err := repo.Resolve(ctx, request.Rev)
	if snapshot.Ref = request.Ref; err == nil && snapshot.Ref == "" {
		snapshot.Ref = repo.RefOf(ctx, request.Rev)
	}
	return snapshot, err
}

func (e *Engine) start(ctx context.Context, s submission) (api.Run, error) {
	depth := e.depthOf(s.env[environ.JobVariable])
	if depth > maxDepth {
		return api.Run{}, fault.New(fault.Usage, "checks that call actiond are nested more than %d deep; does one of them start itself?", maxDepth)
	}
	caller := plan.Caller(s.env, s.repo.Location)
	planned, err := e.planner.Plan(ctx, s.repo, s.snapshot, s.filter, caller)
	if err != nil {
		return e.refuse(ctx, s, err)
	}
	run := e.newRun(s)
	run.Notes = append(run.Notes, planned.Notes...)
	keys := make([]string, len(planned.Checks))
	for i, c := range planned.Checks {
		keys[i] = c.Key
	}
	requestKey := memo.Key(run.RepoID, run.Commit.ID, run.Tree, run.Profile, run.EventID, keys, s.force, depth)

	e.admitting.Lock()
	defer e.admitting.Unlock()
	for _, live := range e.liveRuns() {
		if live.work.RequestKey == requestKey && live.intact() && depth == 0 {
			live.setCaller(caller)
			return e.view(ctx, store.Target{RunID: live.id})
		}
	}
	if s.force {
		keys = nil
	}
	passes, err := e.store.Passes(ctx, keys, time.Now().Add(-passLifetime))
	if err != nil {
		return api.Run{}, err
	}
	jobs := newJobs(run, planned, passes, s.retried)
	if !slices.ContainsFunc(jobs, unfinished) {
		return e.storeEnded(ctx, run, jobs)
	}
	w := newWork(planned, caller)
	w.Force, w.Depth, w.RequestKey = s.force, depth, requestKey
	live := e.track(run.ID, w, jobs, caller)
	err = e.store.Write(ctx, func(tx store.Tx) error {
		if err := tx.InsertRun(ctx, run, jobs, w); err != nil {
			return err
		}
		return e.dispatch.enqueue(ctx, tx, live)
	})
	if err != nil {
		e.untrack(run.ID, err)
		return api.Run{}, err
	}
	e.dispatch.release(live)
	e.changes.publish(run.ID)
	return viewRun(run, jobs), nil
}

// depthOf tells how deep a request from inside the given job would nest.
func (e *Engine) depthOf(jobID string) int {
	for _, live := range e.liveRuns() {
		if _, ok := live.jobs[jobID]; ok {
			return live.work.Depth + 1
		}
	}
	return 0
}

func (e *Engine) newRun(s submission) store.Run {
	run := s.run
	run.ID, run.Owner, run.Verification = uuid.NewString(), e.dispatch.owner(), verdict.Unknown
	run.Location, run.RepoID, run.RepoName = s.repo.Location, s.repo.ID(), s.repo.Name()
	run.Commit, run.Tree, run.Ref = s.snapshot.Commit, s.snapshot.Tree, s.snapshot.Ref
	run.Profile = cmp.Or(s.filter.Profile, check.DefaultProfile)
	if s.snapshot.Conflicts > 0 {
		run.Notes = append(run.Notes, fmt.Sprintf("a merge has left %s unresolved; the files were checked as they stand", verdict.Count(s.snapshot.Conflicts, "path")))
	}
	return run
}

func newJob(run store.Run, position int, name string, kind check.Kind) store.Job {
	job := store.Job{ID: uuid.NewString(), RunID: run.ID, Name: name, Status: verdict.StatusPending}
	// Distinct times keep the plan's order, and let a time serve as a page cursor.
	job.Kind, job.CreatedAt = kind, run.CreatedAt.Add(time.Duration(position)*time.Microsecond)
	return job
}

func newJobs(run store.Run, planned plan.Plan, passes map[string]store.Job, retried map[string]store.Job) []store.Job {
	reused := reusable(planned.Checks, passes)
	jobs := make([]store.Job, len(planned.Checks))
	for i, c := range planned.Checks {
		job := newJob(run, i, c.Name, c.Kind)
		job.Key, job.Needs = c.Key, c.Needs
		if earlier, ok := retried[c.Name]; ok {
			job.RetryOf, job.Retries = earlier.ID, earlier.Retries+1
		}
		if pass := passes[c.Key]; c.Skip != "" {
			job.End(verdict.Result{Outcome: verdict.Skipped, Reason: c.Skip}, job.CreatedAt)
		} else if reused[c.Name] {
			job.SourceID, job.SourceRun, job.Saved = pass.ID, pass.RunID, pass.Duration()
			job.End(pass.Result, job.CreatedAt)
		}
		jobs[i] = job
	}
	return jobs
}

// reusable names the checks that need not run. A pass stands only while those
// of its needs do, and a check that runs needs their outputs made afresh.
func reusable(checks []plan.Check, passes map[string]store.Job) map[string]bool {
	reused := map[string]bool{}
	for _, c := range checks {
		_, passed := passes[c.Key]
		stale := slices.ContainsFunc(c.Needs, func(need string) bool { return !reused[need] })
		reused[c.Name] = c.Skip != "" || passed && c.Cacheable() && !stale
	}
	for _, c := range slices.Backward(checks) {
		for _, need := range c.Needs {
			reused[need] = reused[need] && reused[c.Name]
		}
	}
	return reused
}

func unfinished(job store.Job) bool { return job.Outcome == "" }

// refuse answers a request whose tree could not be read. The caller's mistake
// is an error; any other cause is a verdict of "unknown" that names it.
func (e *Engine) refuse(ctx context.Context, s submission, cause error) (api.Run, error) {
	if fault.KindOf(cause) != fault.Internal || ctx.Err() != nil {
		return api.Run{}, cause
	}
	s.repo.Forget()
	run := e.newRun(s)
	job := newJob(run, 0, snapshotJob, check.Report)
	job.End(verdict.Errorf("%v", cause), time.Now())
	result, err := e.storeEnded(ctx, run, []store.Job{job})
	if err != nil {
		return api.Run{}, fmt.Errorf("%w; and then: %w", cause, err)
	}
	return result, nil
}

// snapshotJob stands in for the checks of a tree that could not be read.
const snapshotJob = "snapshot"

func (e *Engine) storeEnded(ctx context.Context, run store.Run, jobs []store.Job) (api.Run, error) {
	run.Verification, run.EndedAt = judge(run, jobs).Verification, time.Now()
	if err := e.store.Write(ctx, func(tx store.Tx) error { return tx.InsertRun(ctx, run, jobs, nil) }); err != nil {
		return api.Run{}, err
	}
	e.changes.publish(run.ID)
	return viewRun(run, jobs), nil
}
