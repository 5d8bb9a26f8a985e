package heal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/logline"
	"actiond/internal/ecosystem"
	"actiond/internal/fix/fixer"
	"actiond/internal/fix/guard"
	"actiond/internal/forge/workflow"
	"actiond/internal/heal/chain"
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/sys/git"
)

const (
	capWindow = 24 * time.Hour
	// The most, in characters, that a chain stores of a patch and of a reason.
	maxStoredPatch = 200_000
	maxReason      = 1000
	maxReasons     = 20
)

// fix begins an attempt and has the fixer make it.
func (r *repository) fix(ctx context.Context, c chain.Chain) (chain.Event, error) {
	select {
	case r.agents <- struct{}{}:
		defer func() { <-r.agents }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	// All that may fail for a passing reason comes before the attempt is counted.
	if now, err := r.refresh(ctx, c); err != nil || now.Turn != c.Turn {
		return nil, err
	}
	repo, request, unread, err := r.request(ctx, c)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.fixes.Store(c.ID, cancel)
	defer r.fixes.Delete(c.ID)
	agent, toolsCan, noAgent := r.setup.agent()
	if c, err = r.begin(ctx, c, toolsCan, noAgent); err != nil || c.Step != chain.Fixing {
		return nil, err
	}
	request.Agent, request.NoAgent, request.Rounds = agent, noAgent != nil, c.Last().AgentRuns

	result, err := fixer.Fix(ctx, r.engine, request)
	if noAgent != nil && result.Outcome == fixer.Unfixed {
		result.Reasons = append(result.Reasons, noAgent.Error())
	}
	if result.Reasons = append(result.Reasons, unread...); len(unread) > 0 && result.Tree != "" {
		result.Outcome, result.Unproved = fixer.NeedsReview, true
	}
	attempt := r.describe(c.Last(), result)
	if err == nil && attempt.Outcome == chain.AttemptReady {
		err = r.commit(context.WithoutCancel(ctx), c, &attempt, repo.Objects(), result)
	}
	if err != nil {
		attempt.Outcome = chain.AttemptError
		if ctx.Err() != nil || errors.Is(err, engine.ErrShutdown) {
			attempt.Reasons = []string{interrupted}
		}
	}
	isFinal := err == nil && (noAgent != nil || result.Answer != "")
	return chain.Fixed{Turn: c.Turn, Attempt: attempt, IsFinal: isFinal, Flaky: result.Flaky, Offered: request.Refused}, nil
}

// commit puts a patch on the branch's own commit or, if it needs the base's changes, on their merge.
func (r *repository) commit(ctx context.Context, c chain.Chain, a *chain.Attempt, objects string, result fixer.Result) (err error) {
	tree, parent := cmp.Or(result.HeadTree, result.Tree), c.Run.SHA
	if a.BringsBase = c.Merge.SHA != "" && result.HeadTree == ""; a.BringsBase {
		parent = c.Merge.SHA
	}
	const message = "Fix a failing workflow\n\n%s wrote this change for actiond, in attempt %d of chain %d,\nafter run %d failed.\n"
	a.Commit, err = r.mirror.commit(ctx, objects, tree, parent, fmt.Sprintf(message, authorOf(*a), a.Number, c.ID, c.Run.ID))
	if err != nil {
		a.Reasons = []string{r.setup.mask(err.Error())}
	}
	return err
}

const interrupted = "the service stopped while the agent worked"

// begin takes the attempt's agent runs from the daily cap, in one turn with storing it.
func (r *repository) begin(ctx context.Context, c chain.Chain, toolsCan bool, noAgent error) (chain.Chain, error) {
	began := chain.Began{Turn: c.Turn, NoAgent: noAgent != nil}
	if !toolsCan {
		began.Obstacle = noAgent.Error()
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	left, lifts, err := r.agentRunsLeft(ctx)
	if err != nil {
		return c, err
	}
	began.AgentRuns, began.CapLifts = min(left, fixer.DefaultRounds), lifts
	return r.applyLocked(ctx, c.ID, began)
}

// agentRunsLeft also says when it is next worth asking.
func (h *Healer) agentRunsLeft(ctx context.Context) (left int, again time.Time, err error) {
	now := time.Now()
	recent, err := h.outlines(ctx, store.ChainFilter{UpdatedSince: now.Add(-capWindow)})
	left, again = h.setup.Load().MaxAgentRunsPerDay, now.Add(time.Hour) // a restart may raise the cap
	for _, c := range recent {
		for _, attempt := range c.Attempts {
			expires := attempt.StartedAt.Add(capWindow)
			if attempt.AgentRuns == 0 || !expires.After(now) {
				continue
			}
			if attempt.Outcome == chain.AttemptStarted {
				expires = now.Add(time.Minute) // it may use fewer than it holds
			}
			if left -= attempt.AgentRuns; expires.Before(again) {
				again = expires
			}
		}
	}
	return max(0, left), again, err
}

// request also names the failed jobs that the fix will not run.
func (r *repository) request(ctx context.Context, c chain.Chain) (_ *git.Repo, _ fixer.Request, unread []string, _ error) {
	env := r.setup.env
	request := fixer.Request{Env: env, Diagnosis: c.Diagnosis, AgentTimeout: duration(r.setup.FixTimeoutS)}
	for _, attempt := range c.Attempts {
		// A patch that the branch moved away from was never found wanting.
		if attempt.PatchID != "" && (attempt.Outcome != chain.AttemptSuperseded || attempt.Published) {
			request.Earlier = append(request.Earlier, fixer.Attempt{PatchID: attempt.PatchID, Patch: attempt.PatchFile, Result: strings.Join(attempt.Reasons, "; ")})
		}
	}
	others, err := r.outlines(ctx, store.ChainFilter{Repo: c.Repo, Branch: c.Branch, Traces: true})
	if err != nil {
		return nil, request, nil, err
	}
	for _, other := range others {
		for _, attempt := range other.Attempts {
			if attempt.Published {
				request.Refused = append(request.Refused, attempt.PatchID)
			}
		}
	}
	jobs, unread, err := r.failedJobs(ctx, c)
	if err != nil {
		return nil, request, nil, err
	}
	if request.Checks.Ref = "refs/heads/" + c.Branch; len(jobs) > 0 { // else the tree's own checks stand in
		request.Checks.Workflow, request.MoreJobs = &jobs[0], jobs[1:]
	}
	if request.Repo, err = r.mirror.holding(ctx, c.Tested()); err != nil {
		return nil, request, nil, err
	}
	repo, err := r.engine.Host.Library.Open(request.Repo, ecosystem.Standard(env))
	if err != nil {
		return nil, request, nil, err
	}
	if request.Snapshot, err = repo.Resolve(ctx, c.Tested()); err != nil {
		repo.Close()
		return nil, request, nil, err
	}
	request.Snapshot.Ref = request.Checks.Ref
	if c.Merge.SHA != "" {
		request.Head = c.Run.SHA
	}
	if _, request.Fork, err = r.baseOf(ctx, c); err != nil {
		repo.Close()
		return nil, request, nil, err
	}
	return repo, request, unread, nil
}

// failedJobs names, for each cause, a failed job that the workflow's file defines. unread says which it cannot find there.
func (r *repository) failedJobs(ctx context.Context, c chain.Chain) (jobs []check.Workflow, unread []string, err error) {
	content, _, err := r.workflow(ctx, c.Workflow, c.Tested())
	if err != nil {
		return nil, nil, err
	}
	read := func(name string) ([]byte, error) { return r.github.File(ctx, name, c.Tested()) }
	for _, job := range c.Diagnosis.Jobs {
		var best check.Workflow
		var gaps int
		var problem error
		for _, name := range append([]string{job.Name}, job.SameCause...) {
			wanted := check.Workflow{File: c.Workflow, Job: name, Repository: c.Repo, Event: c.Run.Event}
			// Of a matrix that fails alike, the entry for this system has the fewest gaps.
			plan, err := workflow.ChooseFrom(check.WorkflowJob{Workflow: wanted, Content: content}, read)
			if problem = cmp.Or(problem, err); err == nil && (best.Job == "" || len(plan.NotCovered) < gaps) {
				best, gaps = wanted, len(plan.NotCovered)
			}
		}
		if best.Job == "" {
			unread = append(unread, fmt.Sprintf("the failed job %q is no part of the proof: %v", job.Name, problem))
		} else if !slices.ContainsFunc(jobs, func(w check.Workflow) bool { return w.Job == best.Job }) {
			jobs = append(jobs, best)
		}
	}
	return jobs, unread, nil
}

// describe fills an attempt in from the fixer's result.
func (r *repository) describe(attempt chain.Attempt, result fixer.Result) chain.Attempt {
	attempt.Outcome = chain.AttemptUnfixed
	switch result.Outcome {
	case fixer.Fixed, fixer.NeedsReview:
		attempt.Outcome, attempt.Proved, attempt.NeedsReview = chain.AttemptReady, !result.Unproved, result.Outcome == fixer.NeedsReview
	case fixer.Rejected:
		attempt.Outcome = chain.AttemptRejected
	}
	for _, reason := range result.Reasons[:min(len(result.Reasons), maxReasons)] {
		attempt.Reasons = append(attempt.Reasons, logline.Shorten(r.setup.mask(reason), maxReason))
	}
	if o := result.Opinion; o != nil && o.Result == fixer.Objects {
		tests, _ := os.ReadFile(o.Tests) // the reasons name the one that fails
		attempt.Reasons = append(attempt.Reasons, logline.Shorten(r.setup.mask("the tests of the second opinion:\n"+string(tests)), maxShownPatch/2))
	}
	patch, _ := os.ReadFile(result.Patch) // there may be none
	attempt.Patch, attempt.PatchFile, attempt.PatchID = logline.Shorten(r.setup.mask(string(patch)), maxStoredPatch), result.Patch, result.PatchID
	if i := slices.IndexFunc(result.Rounds, func(round fixer.Round) bool { return round.Guard != nil && round.PatchID == result.PatchID }); i >= 0 {
		round := result.Rounds[i]
		attempt.Guard = map[guard.Ruling]string{guard.Accept: "passed", guard.Review: "needs_review", guard.Reject: "rejected"}[round.Guard.Ruling]
	}
	if result.Proof != nil && result.Before != nil {
		attempt.Proof = r.setup.mask(fmt.Sprintf("without the patch: %s; with it: %s", result.Before.Summary, result.Proof.Summary))
	}
	attempt.Seconds, attempt.AgentRuns, attempt.Evidence = float64(result.Millis)/1000, result.AgentRuns(), string(result.Evidence)
	attempt.Usage = result.Usage
	return attempt
}
