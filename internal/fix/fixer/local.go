package fixer

import (
	"context"
	"slices"
	"sync"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/fix/agent"
	"actiond/internal/run/engine"
	"actiond/internal/sys/git"
)

// Order asks for a fix of what fails in a working tree.
type Order struct {
	Dir     string   `json:"dir"`                     // any folder of the repository
	Env     []string `json:"env,omitempty"`           // the caller's; empty means the daemon's
	Caller  string   `json:"caller,omitempty"`        // an id by which it can be interrupted
	Names   []string `json:"names,omitempty"`         // the checks that must pass; empty means all that apply
	Agent   string   `json:"agent,omitempty"`         // empty means the one in the settings
	Command string   `json:"agent_command,omitempty"` // in place of Agent
	Rounds  int      `json:"rounds,omitempty"`        // 0 means DefaultRounds
	Timeout float64  `json:"timeout,omitempty"`       // in seconds, for each round; 0 means DefaultAgentTimeout
	Apply   bool     `json:"apply,omitempty"`

	NoAgent         bool `json:"no_agent,omitempty"` // only the project's own tools
	NoSecondOpinion bool `json:"no_second_opinion,omitempty"`
}

// FixWorkingTree checks a working tree, fixes what fails, and applies a proved fix if asked. Starting
// from an ordinary run keeps an agent away from checks that fail only when confined.
func FixWorkingTree(
	ctx context.Context, e *engine.Engine, order Order, tell func(engine.Progress),
) (result Result, err error) {
	ctx, end := e.Operations.Begin(ctx, "a fix", order.Caller)
	defer end()
	tell(engine.Progress{})
	request, err := order.request(e)
	if err != nil {
		return Result{}, err
	}
	request.Progress = func(step string) { tell(engine.Progress{Step: step}) }
	repo, err := e.Host.Find(ctx, order.Dir, request.Env)
	if err != nil {
		return Result{}, err
	}
	defer repo.Close()
	request.record = startRecord(e.Host.Home, repo.Location, request.Env)
	defer func() { request.record.end(ctx, result, err) }()
	run, isKnown := justChecked(ctx, e, repo, order.Names)
	if !isKnown {
		if run, err = checkFirst(ctx, e, order, tell); err != nil {
			return Result{}, err
		}
	}
	request.record.startsFrom(run.RunID, run.Ref)
	result = Result{Outcome: NothingToFix, Reasons: []string{run.Summary}, Base: run.Tree}
	hasPassed := slices.ContainsFunc(run.Jobs, func(job verdict.Job) bool { return job.Outcome == verdict.Passed })
	switch {
	case run.Verification == verdict.Fail || len(run.Mendable())+len(run.ChangedFiles) > 0:
		result, err = fixRun(ctx, e, request, repo, run)
	case run.NothingApplied && hasPassed && len(order.Names) > 0:
		result.Reasons = []string{"nothing fails"}
	case run.Verification == verdict.Unknown:
		result.Outcome, result.Unknown, result.Reasons = Unfixed, true, []string{noFailure + run.Summary}
	}
	result.RunID = run.RunID
	if err == nil && order.Apply && result.Outcome == Fixed {
		err = apply(ctx, e.Host, order.Dir, request.Env, result)
		result.Applied = err == nil
	}
	return result, err
}

// request fails if an agent that was asked for could not run, so that this is known before any work.
func (o Order) request(e *engine.Engine) (Request, error) {
	if o.Rounds < 0 || o.Timeout < 0 {
		return Request{}, fault.New(fault.Usage, "rounds and timeout cannot be negative")
	}
	settings, err := e.Host.Settings()
	if err != nil {
		return Request{}, err
	}
	request := Request{
		Checks: check.Filter{Names: o.Names, Profile: settings.Profile}, SeenHere: true, Agent: settings.Agent,
		Rounds: o.Rounds, AgentTimeout: time.Duration(o.Timeout * float64(time.Second)),
		Env: agent.Anchored(e.Host.Env(o.Env), o.Dir),
	}
	if request.NoAgent = o.NoAgent; o.NoSecondOpinion {
		request.Agent.SecondOpinion = new(false)
	}
	if o.Agent+o.Command != "" {
		request.Agent = agent.Choose(request.Agent, o.Agent, o.Command)
		_, err = Preflight(request.Agent, request.Env)
	}
	return request, err
}

// justChecked returns the run that has advised this fix, if there is one. Its failures need not be found again:
// what the tools make of them is proved anyway.
func justChecked(ctx context.Context, e *engine.Engine, repo *git.Repo, names []string) (verdict.Run, bool) {
	const recent = 10 * time.Minute
	now, err := repo.Snapshot(ctx)
	if err != nil {
		return verdict.Run{}, false // the check will say why
	}
	run, _ := e.Latest(ctx, repo.Location, now.Tree, time.Now().Add(-recent))
	mendable := run.Mendable()
	isOpen := func(job verdict.Job) bool {
		isWanted := len(names) == 0 || slices.Contains(names, job.Name)
		return job.Outcome == "" || job.Outcome == verdict.Cancelled || isWanted && job.Status == verdict.StatusFailed && !job.Mendable
	}
	lacks := func(name string) bool { return !slices.Contains(mendable, name) }
	covers := !slices.ContainsFunc(names, lacks) && (len(names) > 0 || !run.Partial)
	return run, len(mendable) > 0 && covers && run.Commit == now.Commit.ID && !slices.ContainsFunc(run.Jobs, isOpen)
}

// checkFirst returns an ordinary verdict. The end of ctx cancels the run, unless someone else waits for it.
func checkFirst(ctx context.Context, e *engine.Engine, order Order, tell func(engine.Progress)) (verdict.Run, error) {
	started, err := e.Submit(ctx, engine.Request{Dir: order.Dir, Names: order.Names, Env: order.Env})
	if err != nil {
		return started, err
	}
	following, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer leave()
	heedInterrupt := sync.OnceFunc(func() { // only a follower may abandon a run
		context.AfterFunc(ctx, func() {
			_, _ = e.Abandon(ctx, started.RunID) // which, as ctx has ended, does not wait
			leave()
		})
	})
	run, err := e.Follow(following, started.RunID, nil, func(run verdict.Run) bool {
		heedInterrupt()
		tell(engine.Progress{Run: &run})
		return true
	})
	if ctx.Err() != nil {
		return run, context.Cause(ctx)
	}
	return run, err
}

// fixRun fixes the failures of a run of the working tree.
func fixRun(ctx context.Context, e *engine.Engine, request Request, repo *git.Repo, run verdict.Run) (result Result, err error) {
	request.Repo, request.Checks.Ref = repo.Location, run.Ref
	request.Snapshot = git.Snapshot{Tree: run.Tree, Ref: run.Ref}
	if now, err := repo.Snapshot(ctx); err == nil {
		request.Snapshot.View = now.View // of the run's tree or, after an edit, a model for it
	}
	if run.Commit != "" {
		if request.Snapshot.Commit, err = repo.Commit(ctx, run.Commit); err != nil {
			return Result{}, err
		}
	}
	request.Checked = &run
	result, err = Fix(ctx, e, request)
	if err == nil {
		result.accountFor(run)
	}
	return result, err
}

// accountFor names the run's checks that a fix cannot run, such as gates and
// those with effects. While one of them does not pass, the tree is not fixed.
func (r *Result) accountFor(run verdict.Run) {
	for _, job := range run.Jobs {
		if job.Outcome == verdict.Skipped && !job.Blocked || r.Before.find(job.Name).Name != "" {
			continue
		}
		if job.Blocked {
			r.Reasons = append(r.Reasons, job.Name+" has not run, and is no part of the proof")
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
