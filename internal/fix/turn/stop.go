package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/fix/guard"
	"actiond/internal/run/engine"
	"actiond/internal/sys/git"
)

const (
	// maxTries is how often an agent is sent back for one failure.
	maxTries = 3
	// maxRounds is how often in all. Claude Code ignores a ninth time, and tells nobody.
	maxRounds = 6
	// maxInspected is how many changed files are searched for weakened tests.
	maxInspected = 500
)

// Stop judges the agent's work. An error means that nothing was checked.
func (s *Service) Stop(ctx context.Context, event Event) (reply Reply, _ error) {
	if event.Wait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(event.Wait*float64(time.Second)))
		defer cancel()
	}
	location, now, err := s.engine.Host.Snapshot(ctx, event.Dir, s.engine.Host.Env(event.Env))
	if err != nil {
		return reply, err
	}
	path := s.recordPath(event, location)
	r, err := s.update(path, func(*record) {})
	if err != nil {
		return reply, err
	}
	base := baseOf(r, now)
	decide := (*record).decideUnchanged
	runID := ""
	if base.Tree != now.Tree {
		run, err := s.judge(ctx, event, r, now)
		if errors.Is(err, engine.ErrShutdown) || errors.Is(err, context.Canceled) {
			return reply, err // the turn is not over
		}
		var weakened []guard.Finding
		if err == nil && run.Base.Result == verdict.NoWorse {
			weakened, err = s.weakenedTests(ctx, event, r, base, now)
		}
		runID = run.RunID
		decide = func(r *record) (Decision, Reply) { return r.decide(run, weakened) }
		if err != nil {
			decide = func(*record) (Decision, Reply) { return Unverified, Reply{ToUser: unchecked(run, err, event)} }
		}
	}
	var decision Decision
	_, err = s.update(path, func(r *record) {
		decision, reply = decide(r)
		r.IsAtWork, r.AheadRun = true, "" // the next stop checks anew
		if reply.ToAgent == "" {
			*r = record{Base: &now}
		}
	})
	if err == nil && decision != "" {
		s.keep(event, location, Answer{Decision: decision, RunID: runID, Reply: reply})
	}
	return reply, err
}

// judge returns the compared run or, with an error, as much of it as is known.
func (s *Service) judge(ctx context.Context, event Event, r record, now git.Snapshot) (run verdict.Run, err error) {
	if r.AheadRun != "" {
		run, _ = s.engine.Run(ctx, r.AheadRun) // retention may have taken it
	}
	// A failure stands for the first stop. A pass is asked for again, which costs nothing while it holds.
	if run.Tree != now.Tree || run.Running || run.Verification != verdict.Fail {
		if run, err = s.engine.Submit(ctx, event.request()); err != nil {
			return run, err
		}
	}
	id := run.RunID
	if run, err = s.engine.Follow(ctx, id, event.Env, nil); err != nil {
		run.RunID = id
		s.engine.Detach(id)
		return run, err
	}
	compared, err := s.engine.Compare(ctx, id, engine.Baseline{Snapshot: baseOf(r, now), Env: event.Env})
	if err != nil {
		return run, err
	}
	return compared, nil
}

// weakenedTests returns the tests that were removed or skipped, and the changes to those that had failed.
func (s *Service) weakenedTests(
	ctx context.Context, event Event, r record, base, now git.Snapshot,
) ([]guard.Finding, error) {
	if base.Tree == "" {
		return nil, nil
	}
	repo, err := s.engine.Host.Find(ctx, event.Dir, s.engine.Host.Env(event.Env))
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	before, beforeErr := repo.Tree(ctx, base.Tree)
	after, afterErr := repo.Tree(ctx, now.Tree)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	input, err := guard.InputOf(ctx, before, after, maxInspected)
	if err != nil {
		return nil, err
	}
	input.Changes = input.Changes[:min(len(input.Changes), maxInspected)]
	findings := slices.DeleteFunc(guard.InspectTests(input).Findings, func(f guard.Finding) bool {
		return f.Ruling != guard.Reject && !slices.Contains(r.Failing, f.Path)
	})
	for _, change := range input.Changes {
		if len(r.Failing) > 0 && slices.Contains(check.FileNames(), change.Path) {
			findings = append(findings, guard.Finding{Path: change.Path, Message: "it changes which checks run, or how"})
		}
	}
	return findings, nil
}

// decide counts the stop, and says what comes of it.
func (r *record) decide(run verdict.Run, weakened []guard.Finding) (Decision, Reply) {
	failures := failuresOf(run)
	r.see(failures)
	hasTries := func(f failure) bool { return r.SentBack[f.key()] < maxTries }
	switch {
	case slices.ContainsFunc(failures, hasTries) && r.Rounds < maxRounds:
		r.count(failures)
		return SentBack, Reply{ToAgent: sendBack(run, failures)}
	case len(failures) > 0:
		const text = "actiond: the agent was sent back %s, and its changes still fail. %s `actiond show %s` has more."
		said := fmt.Sprintf(text, phrase.Count(r.Rounds, "time"), failures[0].line(), phrase.ShortID(run.RunID))
		return OutOfAttempts, Reply{ToUser: said}
	case len(weakened) > 0 && !r.Warned:
		r.Warned = true
		return AskedAbout, Reply{ToAgent: askAbout(weakened)}
	}
	return decisionOn(run), Reply{ToUser: remarks(run, weakened)}
}

// decideUnchanged is for a stop on the tree that the turn began with. As a rule there is nothing to decide.
func (r *record) decideUnchanged() (Decision, Reply) {
	if r.Rounds > 0 || r.Warned {
		return TookBack, Reply{}
	}
	return "", Reply{}
}

// decisionOn is for a run without a new failure.
func decisionOn(run verdict.Run) Decision {
	switch {
	case run.Base.Result == verdict.Undecided:
		return Unverified
	case run.Verification == verdict.Pass:
		return Passed
	}
	return NoWorse
}

func (r *record) count(failures []failure) {
	if r.Rounds++; r.SentBack == nil {
		r.SentBack = map[string]int{}
	}
	counted := map[string]bool{}
	for _, f := range failures {
		if !counted[f.key()] {
			r.SentBack[f.key()]++
		}
		counted[f.key()] = true
	}
}
