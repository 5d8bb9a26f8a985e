// Package executor carries out one run in one workspace: set-up, then the
// checks in parallel, each after those it needs. It stores nothing but logs.
package executor

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/redact"
	"actiond/internal/run/evidence"
	"actiond/internal/run/plan"
	"actiond/internal/run/plugin"
	"actiond/internal/run/runner"
	"actiond/internal/run/schedule"
	"actiond/internal/run/units"
	"actiond/internal/run/workspace"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
	"actiond/internal/sys/proc"
	"actiond/internal/sys/world"
)

// nestedWorkspaces keeps a check that calls actiond from waiting for the
// workspace that it runs in.
const nestedWorkspaces = 64

// Executor owns the machine's job slots and workspaces.
type Executor struct {
	home       home.Dir
	log        *slog.Logger
	slots      atomic.Int64
	lines      lines
	procs      proc.Pool
	workspaces *workspace.Pool
}

// New returns an executor that runs at most slots commands at once.
func New(dir home.Dir, slots int, log *slog.Logger) *Executor {
	e := &Executor{home: dir, log: log, workspaces: workspace.NewPool(log)}
	e.SetSlots(slots)
	return e
}

// SetSlots changes the limit. Commands that already run go on.
func (e *Executor) SetSlots(count int) { e.slots.Store(int64(count)) }

// Close waits for clean-up. Every Execute must have returned.
func (e *Executor) Close() {
	e.workspaces.Close() // whose spare work starts commands
	e.procs.Close()
}

// Order is the work of one run.
type Order struct {
	Repo     *git.Repo
	Snapshot git.Snapshot
	Plan     plan.Plan
	Caller   environ.Env
	Jobs     []Item // the checks to run now; they wait only for each other
	Force    bool
	FailFast bool
	Only     units.Selection
	Nested   bool // asked for by a running check, whose slot it borrows
	Origin   plugin.Origin
	Outputs  Outputs
	Priority func() schedule.Priority // asked whenever a place is free; nil means schedule.Queued
	IsTrial  bool                     // its Force is no doubt in what linters remember
	Team     Team                     // nil except on a worker
	Bench

	share *sharedPart // nil unless the order is for a share
}

// Bench is what a fix brings to an order. Any part may be nil.
type Bench struct {
	Confine       runner.Confine       // wraps every check
	ConfineSetups runner.Confine       // and this every set-up
	Workspace     *workspace.Workspace // which the caller holds and keeps, in place of one from the pool
	// Afterwards gets the workspace as the jobs have left it.
	Afterwards func(*workspace.Workspace)
}

// Outputs carries what checks have made from one order of a run to the next.
type Outputs struct {
	Dir           string
	Restore, Save bool
}

// Item is one check to run.
type Item struct {
	ID    string
	Check plan.Check
	Ctx   context.Context // ends when the job is cancelled

	FailedIn []string // the workspaces in which the check is known to fail on these inputs
}

// Observer hears of a run's progress, from several goroutines at once.
type Observer interface {
	Waiting(job Item, reason string)
	Started(job Item)
	// Failing says that a job which still runs has shown further failures.
	Failing(job Item, workspace string)
	Finished(job Item, result verdict.Result, workspace string)
}

// execution is the state of one order.
type execution struct {
	*Executor
	Order
	observer  Observer
	secrets   []string
	setupLogs string // empty puts each with the first job that needs it

	prepared       chan struct{} // once closed, the fields below are set
	workspace      *workspace.Workspace
	leaveWorkspace func()
	cell           *cell // nil unless the plan is confined
	failure        error
	setups         map[string]setupFailure
	events         map[string]json.RawMessage // by job id
	tree           *evidence.Tree
	ready          time.Time
	installs       map[string]install // by set-up

	ends   map[string]*ending // by check name
	stages map[string]check.Stage
	turns  lines // by Exclusive name
}

type ending struct {
	done         chan struct{}
	result       verdict.Result
	record       *evidence.Record // nil unless it was observed and has passed
	watch        *watch           // nil unless it was to be observed
	began, ended time.Time
	units        *units.Session // nil unless it had one
}

// SpareWork counts the workspaces in which something is being learned in idle time.
func (e *Executor) SpareWork() int { return e.workspaces.SpareWork() }

// Execute finishes every job of the order, and returns the tracked files that
// they changed. An error means that this is not known.
func (e *Executor) Execute(ctx context.Context, order Order, observer Observer) (changed []string, err error) {
	if order.Workspace == nil && order.runsWorkflow() {
		if order.Workspace, err = workspace.Fresh(order.Repo); err != nil {
			return nil, err
		}
		defer order.Workspace.Discard()
	}
	x := e.newExecution(order, observer)
	preparing, abandon := context.WithCancelCause(world.WithCaller(ctx, order.Plan.Limits))
	go x.prepare(preparing)
	var jobs sync.WaitGroup
	for _, job := range order.Jobs {
		jobs.Go(func() { x.finish(job, x.run(job)) })
	}
	jobs.Wait()
	abandon(errors.New("no job is left"))
	<-x.prepared
	if x.leaveWorkspace != nil {
		defer x.leaveWorkspace()
	}
	if x.workspace == nil {
		return nil, nil
	}
	var spareWork func(context.Context)
	if order.Workspace == nil {
		defer func() { e.workspaces.Release(x.workspace, spareWork) }()
	}
	if x.failure != nil {
		return nil, nil
	}
	if !x.workspace.Intact() {
		x.retract()
		return nil, nil
	}
	if x.Afterwards != nil {
		x.Afterwards(x.workspace)
	}
	changed, err = x.workspace.Changed(ctx)
	spareWork = x.keepUnits(err == nil && len(changed) == 0)
	if changed = x.judgeRewrites(ctx, changed); err == nil && order.Outputs.Save {
		err = x.workspace.SetAside(ctx, order.Outputs.Dir)
	}
	return changed, err
}

func (e *Executor) newExecution(order Order, observer Observer) *execution {
	x := &execution{Executor: e, Order: order, observer: observer, prepared: make(chan struct{})}
	x.ends, x.secrets = map[string]*ending{}, redact.SecretValues(order.Plan.Used(order.Caller))
	x.secrets = append(x.secrets, includedSecrets(order)...)
	for _, job := range order.Jobs {
		x.ends[job.Check.Name] = &ending{done: make(chan struct{})}
		x.secrets = append(x.secrets, redact.SecretValues(job.Check.Env)...)
	}
	x.stages = stagesOf(order.Jobs)
	if x.Priority == nil {
		x.Priority = func() schedule.Priority { return schedule.Queued }
	}
	return x
}

func (x *execution) prepare(ctx context.Context) {
	defer close(x.prepared)
	defer func() { x.ready = time.Now() }()
	x.tree = evidence.NewTree(context.WithoutCancel(ctx), x.Repo, x.Snapshot)
	if x.workspace, x.failure = x.acquire(ctx); x.failure != nil {
		return
	}
	if x.failure = x.workspace.Sync(ctx, x.Snapshot, x.Plan.Retained); x.failure == nil && x.Plan.Confined {
		x.cell, x.failure = x.newCell(ctx)
	}
	if x.failure == nil {
		x.failure = errors.Join(x.setUp(ctx), x.workspace.Seal(context.WithoutCancel(ctx)))
	}
	if x.failure == nil {
		x.failure = x.bringIncluded()
	}
	if x.failure == nil && x.Outputs.Restore {
		x.failure = x.workspace.BringBack(x.Outputs.Dir)
	}
	if x.failure == nil {
		x.events, x.failure = x.pluginEvents(ctx)
	}
}

// acquire waits for a workspace. A repository has as many as the machine has slots.
func (x *execution) acquire(ctx context.Context) (*workspace.Workspace, error) {
	size, series := int(x.slots.Load()), workspace.Ordinary
	if x.Plan.Confined {
		series = workspace.Confined
	}
	switch {
	case x.Workspace != nil:
		return x.Workspace, nil
	case x.Nested:
		return x.workspaces.Acquire(ctx, x.Repo, series, size+nestedWorkspaces)
	}
	x.leaveWorkspace = x.lines.await(ctx, x.Repo.Dir(), size, x.Repo.Dir(), x.Priority)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return x.workspaces.Acquire(ctx, x.Repo, series, size)
}

func (x *execution) run(job Item) verdict.Result {
	if !await(job.Ctx, x.prepared) {
		return verdict.Interrupted(job.Ctx)
	}
	if x.failure != nil {
		return verdict.Errorf("%v", x.failure)
	}
	if result, failed := x.setupResult(job); failed {
		return result
	}
	for _, need := range job.Check.Needs {
		end, inOrder := x.ends[need]
		if !inOrder {
			continue
		}
		if !await(job.Ctx, end.done) {
			return verdict.Interrupted(job.Ctx)
		}
		if end.result.Outcome != verdict.Passed {
			return verdict.Blocked(need, end.result)
		}
	}
	if !x.awaitStage(job) {
		return verdict.Interrupted(job.Ctx)
	}
	if job.Check.Exclusive != "" { // before the slot, which another job can use meanwhile
		defer x.turns.await(job.Ctx, job.Check.Exclusive, 1, x.Repo.Dir(), x.Priority)()
	}
	command := job.Check.Command
	x.ends[job.Check.Name].began = time.Now()
	return x.runCheck(job, runner.Task{
		Name: job.Check.Name, Kind: job.Check.Kind, Command: command, Reader: job.Check.Reader, Artifacts: job.Check.Artifacts,
		Env: plan.CheckEnv(command, x.Caller), OutputDir: x.home.Job(job.ID), Workflow: job.Check.Workflow,
		Plugin: job.Check.Plugin, Event: x.events[job.ID], Generation: x.generation(job), Optional: job.Check.Optional,
		OnFailure: func() { x.observer.Failing(job, x.workspace.Root) },
	})
}

// runTask waits for a slot, then runs the task on behalf of a job.
func (x *execution) runTask(ctx context.Context, jobID string, started func(), task runner.Task) verdict.Result {
	if !x.Nested {
		defer x.lines.await(ctx, slotLine, int(x.slots.Load()), x.Repo.Dir(), x.Priority)()
	}
	if ctx.Err() != nil {
		return verdict.Interrupted(ctx)
	}
	if started(); ctx.Err() != nil { // what could not be recorded must not begin
		return verdict.Interrupted(ctx)
	}
	task.Root, task.Lock, task.Secrets = x.workspace.Root, x.workspace.Lock, x.secrets
	task.Confine = x.confinementOf(task)
	task.NamesTests = x.Confine != nil // a fix compares the tests before and after its patch
	task.Checkouts, task.Limits = x.Repo.Checkouts(), x.Plan.Limits
	task.Env = environ.Env{environ.JobVariable: jobID, home.Variable: string(x.home)}.With(task.Env)
	result := runner.Run(ctx, &x.procs, task)
	if result.Outcome != verdict.Cancelled && !x.workspace.Intact() {
		return workspaceLost()
	}
	return result
}

func workspaceLost() verdict.Result {
	return verdict.Errorf("its workspace was deleted during the run; check again")
}

// retract takes back what the jobs have found, since the workspace may have been half gone by then.
func (x *execution) retract() {
	for _, job := range x.Jobs {
		outcome := x.ends[job.Check.Name].result.Outcome
		if outcome == verdict.Passed || outcome == verdict.Failed || x.share != nil {
			x.observer.Finished(job, workspaceLost(), "")
		}
	}
}

func (x *execution) finish(job Item, result verdict.Result) {
	root := ""
	if result.Outcome != verdict.Cancelled && x.workspace != nil {
		root = x.workspace.Root
	}
	x.observer.Finished(job, result, root)
	end := x.ends[job.Check.Name]
	end.result, end.ended = result, time.Now()
	close(end.done)
}

// await reports whether done closed while ctx lived.
func await(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
