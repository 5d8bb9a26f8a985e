package heal

import (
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
	"actiond/internal/sys/config"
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
	repo, request, err := r.request(ctx, c)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.fixes.Store(c.ID, cancel)
	defer r.fixes.Delete(c.ID)
	if c, request.Agent, err = r.begin(ctx, c); err != nil || c.Step != chain.Fixing {
		return nil, err
	}
	request.Rounds = c.Last().AgentRuns

	result, err := fixer.Fix(ctx, r.engine, request)
	attempt := r.describe(c.Last(), result)
	if err == nil && attempt.Outcome == chain.AttemptReady {
		message := fmt.Sprintf("Fix a failing workflow\n\nAn agent wrote this change for actiond, in attempt %d of chain %d,\nafter run %d failed.\n", attempt.Number, c.ID, c.Run.ID)
		if attempt.Commit, err = r.mirror.commit(context.WithoutCancel(ctx), repo.Objects(), result.Tree, c.Run.SHA, message); err != nil {
			attempt.Reasons = []string{r.setup.mask(err.Error())}
		}
	}
	if err != nil {
		attempt.Outcome = chain.AttemptError
		if ctx.Err() != nil || errors.Is(err, engine.ErrShutdown) {
			attempt.Reasons = []string{interrupted}
		}
	}
	return chain.Fixed{Turn: c.Turn, Attempt: attempt, Flaky: result.Flaky, Offered: request.Refused}, nil
}

const interrupted = "the service stopped while the agent worked"

// begin takes the attempt's agent runs from the daily cap, in one turn with storing it.
func (r *repository) begin(ctx context.Context, c chain.Chain) (_ chain.Chain, settings config.Agent, err error) {
	began := chain.Began{Turn: c.Turn}
	if settings, err = r.setup.agent(); err != nil {
		began.Obstacle = err.Error()
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	left, lifts, err := r.agentRunsLeft(ctx)
	if err != nil {
		return c, settings, err
	}
	began.AgentRuns, began.CapLifts = min(left, fixer.DefaultRounds), lifts
	c, err = r.applyLocked(ctx, c.ID, began)
	return c, settings, err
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

func (r *repository) request(ctx context.Context, c chain.Chain) (*git.Repo, fixer.Request, error) {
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
		return nil, request, err
	}
	for _, other := range others {
		for _, attempt := range other.Attempts {
			if attempt.Published {
				request.Refused = append(request.Refused, attempt.PatchID)
			}
		}
	}
	jobs, err := r.failedJobs(ctx, c)
	if err != nil {
		return nil, request, err
	}
	if request.Checks.Ref = "refs/heads/" + c.Branch; len(jobs) > 0 { // else the tree's own checks stand in
		request.Checks.Workflow, request.MoreJobs = &jobs[0], jobs[1:]
	}
	if request.Repo, err = r.mirror.holding(ctx, c.Run.SHA); err != nil {
		return nil, request, err
	}
	repo, err := r.engine.Host.Library.Open(request.Repo, ecosystem.Standard(env))
	if err != nil {
		return nil, request, err
	}
	if request.Snapshot, err = repo.Resolve(ctx, c.Run.SHA); err != nil {
		repo.Close()
		return nil, request, err
	}
	request.Snapshot.Ref = request.Checks.Ref
	return repo, request, nil
}

// failedJobs names, for each cause, a failed job that the workflow's file defines.
func (r *repository) failedJobs(ctx context.Context, c chain.Chain) (jobs []check.Workflow, err error) {
	content, _, err := r.workflow(ctx, c.Workflow, c.Run.SHA)
	if err != nil {
		return nil, err
	}
	read := func(name string) ([]byte, error) { return r.github.File(ctx, name, c.Run.SHA) }
	for _, job := range c.Diagnosis.Jobs {
		var best check.Workflow
		var gaps int
		for _, name := range append([]string{job.Name}, job.SameCause...) {
			wanted := check.Workflow{File: c.Workflow, Job: name, Repository: c.Repo, Event: c.Run.Event}
			// Of a matrix that fails alike, the entry for this system has the fewest gaps.
			plan, err := workflow.ChooseFrom(check.WorkflowJob{Workflow: wanted, Content: content}, read)
			if err == nil && (best.Job == "" || len(plan.NotCovered) < gaps) {
				best, gaps = wanted, len(plan.NotCovered)
			}
		}
		if best.Job != "" && !slices.ContainsFunc(jobs, func(w check.Workflow) bool { return w.Job == best.Job }) {
			jobs = append(jobs, best)
		}
	}
	return jobs, nil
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
	patch, _ := os.ReadFile(result.Patch) // there may be none
	attempt.Patch, attempt.PatchFile, attempt.PatchID = logline.Shorten(r.setup.mask(string(patch)), maxStoredPatch), result.Patch, result.PatchID
	if i := slices.IndexFunc(result.Rounds, func(round fixer.Round) bool { return round.Guard != nil && round.PatchID == result.PatchID }); i >= 0 {
		round := result.Rounds[i]
		attempt.Guard = map[guard.Ruling]string{guard.Accept: "passed", guard.Review: "needs_review", guard.Reject: "rejected"}[round.Guard.Ruling]
		if round.Proof != nil && result.Before != nil {
			attempt.Proof = r.setup.mask(fmt.Sprintf("without the patch: %s; with it: %s", result.Before.Summary, round.Proof.Summary))
		}
	}
	attempt.Seconds, attempt.AgentRuns = float64(result.Millis)/1000, len(result.Rounds)
	attempt.Usage = result.Usage
	return attempt
}
