package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/store"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// maxDepth ends a check that calls `actiond check` on itself.
const maxDepth = 2

// submission is a request whose repository is open.
type submission struct {
	repo       *git.Repo
	snapshot   git.Snapshot
	working    workingTree // zero for a commit
	filter     check.Filter
	env        environ.Env
	force      bool
	unattended bool                 // env is the daemon's
	event      json.RawMessage      // as its source sent it; nil for a local request
	run        store.Run            // what the door knows; start fills in the rest
	retried    map[string]store.Job // by name
}

// Submit starts a run, joins an equal one, or answers from the cache.
func (e *Engine) Submit(ctx context.Context, request Request) (run verdict.Run, err error) {
	s := submission{env: e.callerEnv(request.Env), unattended: len(request.Env) == 0, force: request.Force}
	s.run.CreatedAt, s.run.Trigger = time.Now(), cmp.Or(request.Trigger, TriggerManual)
	if !filepath.IsAbs(request.Dir) {
		return verdict.Run{}, fault.New(fault.Usage, "dir must be the absolute path of a folder in the repository, not %q", request.Dir)
	}
	if s.repo, err = e.library.Find(ctx, request.Dir, s.env); err != nil {
		return verdict.Run{}, err
	}
	defer s.repo.Close()
	defer func() { e.trimAfter(run.RunID) }()
	defer s.repo.Hold()()
	s.filter = check.Filter{Names: request.Names, Profile: request.Profile, NoEffects: request.Trigger == TriggerHook}
	if s.filter.Workflow, err = s.workflowOf(ctx, request); err != nil {
		return verdict.Run{}, err
	}
	var guess *draft
	snapshot, err := takeSnapshot(ctx, s.repo, request, func() { guess = e.guess(ctx, s) })
	if err != nil {
		return e.refuse(ctx, s, err)
	}
	if request.Rev == "" {
		e.lastSnapshots.Add(s.repo.Root, snapshot)
		s.working = workingTree{s.repo.Location, snapshot}
	}
	if guess != nil && guess.snapshot == snapshot {
		guess.working = s.working
		return e.admitOne(ctx, guess)
	}
	return e.start(ctx, s.of(snapshot))
}

// guess plans the working tree as it last was, while git finds out how it is now. It may return nil.
func (e *Engine) guess(ctx context.Context, s submission) (d *draft) {
	if last, known := e.lastSnapshots.Get(s.repo.Root); known {
		d, _ = e.draft(ctx, s.of(last)) // planning the real snapshot reports the error
	}
	return d
}

// of returns the submission for a snapshot.
func (s submission) of(snapshot git.Snapshot) submission {
	s.snapshot, s.filter.Ref = snapshot, snapshot.Ref
	if strings.HasPrefix(snapshot.Ref, "refs/tags/") && !s.filter.NoEffects {
		s.filter.Event, s.filter.AlsoPush = check.OnTag, true // the verdict on a tag covers its code too
	}
	return s
}

func takeSnapshot(ctx context.Context, repo *git.Repo, request Request, meanwhile func()) (git.Snapshot, error) {
	if request.Rev == "" {
		return repo.SnapshotWhile(ctx, meanwhile)
	}
	snapshot, err := repo.Resolve(ctx, request.Rev)
	if snapshot.Ref = request.Ref; err == nil && snapshot.Ref == "" {
		snapshot.Ref = repo.RefOf(ctx, request.Rev)
	}
	return snapshot, err
}

func (e *Engine) start(ctx context.Context, s submission) (verdict.Run, error) {
	d, err := e.draft(ctx, s)
	if err != nil {
		return e.refuse(ctx, s, err)
	}
	return e.admitOne(ctx, d)
}

// draft plans a submission.
func (e *Engine) draft(ctx context.Context, s submission) (*draft, error) {
	d := &draft{submission: s, depth: e.depthOf(s.env[environ.JobVariable]), caller: plan.Caller(s.env, s.repo.Location)}
	if d.depth > maxDepth {
		return nil, fault.New(fault.Usage, "checks that call actiond are nested more than %d deep; does one of them start itself?", maxDepth)
	}
	var err error
	if d.config, err = e.settings(); err != nil {
		return nil, err
	}
	if d.snapshot, err = d.repo.WithView(ctx, d.snapshot); err != nil {
		return nil, err
	}
	d.filter.Profile = cmp.Or(d.filter.Profile, d.config.Profile)
	installed := e.machine(d.config).For(cmp.Or(s.run.Project, s.repo.Project()), cmp.Or(s.run.RepoName, s.repo.Name()))
	if d.filter.Workflow == nil { // whose steps are confined
		if d.snapshot, err = e.planner.Source(ctx, d.repo, d.snapshot, installed); err != nil {
			return nil, err
		}
	}
	d.run = e.newRun(d.submission)
	if d.plan, err = e.planner.Plan(ctx, d.repo, d.snapshot, installed, d.filter, d.caller); err != nil {
		return nil, err
	}
	d.run.Notes, d.run.Unchecked = slices.Concat(d.run.Notes, d.plan.Notes, installed.Problems), d.plan.Unchecked
	return d, nil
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
	if s.repo != nil {
		run.Location, run.RepoID, run.RepoName = s.repo.Location, s.repo.ID(), cmp.Or(run.RepoName, s.repo.Name())
		run.Project = cmp.Or(run.Project, s.repo.Project())
	}
	run.Commit, run.Tree, run.View, run.Ref = s.snapshot.Commit, s.snapshot.Tree, s.snapshot.View, s.snapshot.Ref
	run.Profile, run.On = cmp.Or(s.filter.Profile, check.DefaultProfile), cmp.Or(s.filter.Event, check.OnPush)
	run.Workflow = s.filter.Workflow
	run.Partial = len(s.filter.Names) > 0 || run.Workflow != nil || run.On != check.OnPush || run.View.Absent > 0
	run.Notes = append(run.Notes, snapshotNotes(s.snapshot)...)
	return run
}

// refuse answers a request whose tree could not be read. The caller's mistake
// is an error; any other cause is a verdict of "unknown" that names it.
func (e *Engine) refuse(ctx context.Context, s submission, cause error) (verdict.Run, error) {
	if fault.KindOf(cause) != fault.Internal || ctx.Err() != nil {
		return verdict.Run{}, cause
	}
	run, err := e.admitOne(ctx, e.refusal(s, cause))
	if err != nil {
		return verdict.Run{}, fmt.Errorf("%w; and then: %w", cause, err)
	}
	return run, nil
}

// snapshotJob stands in for the checks of a tree that could not be read.
const snapshotJob = "snapshot"

// refusal drafts a run whose one job says why nothing could be checked.
func (e *Engine) refusal(s submission, cause error) *draft {
	if s.repo != nil && fault.KindOf(cause) == fault.Internal {
		s.repo.Forget()
	}
	s.run = e.newRun(s)
	job := newJob(s.run, 0, snapshotJob, check.Report)
	job.End(verdict.Errorf("%v", cause), time.Now())
	return &draft{submission: s, jobs: []store.Job{job}}
}
