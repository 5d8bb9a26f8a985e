package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/forge/github"
	"actiond/internal/sys/git"
)

// Commit asks about the runs of one commit. Asking by branch would find the previous commit's.
type Commit struct {
	SHA        string       // in full
	WorkflowID int64        // 0 for all workflows
	Branch     string       // if set, only its runs count, and no fork's
	Known      []github.Run // from webhooks, which can be ahead of GitHub's lists
}

// Judgement is what GitHub Actions says about a commit.
type Judgement struct {
	Verification verdict.Verification `json:"verification"`
	Summary      string               `json:"summary"`
	Pending      bool                 `json:"pending"` // asking again may give a verdict
	Runs         []github.Run         `json:"runs"`    // the one that stands for each workflow, event and ref
	Decisive     github.Run           `json:"-"`       // the one behind a fail, or one behind a pass
}

// JudgeCommit asks once. A commit that no run has tested is unknown, never a pass.
func JudgeCommit(ctx context.Context, client *github.Client, commit Commit) (Judgement, error) {
	return newCommitJudge(client, commit).ask(ctx)
}

// commitJudge remembers what cannot change between two looks at a commit.
type commitJudge struct {
	Commit
	client    *github.Client
	workflows map[string]purpose    // by path
	stepped   map[github.Run]weight // of passed runs whose file cannot be read
}

func newCommitJudge(client *github.Client, commit Commit) *commitJudge {
	return &commitJudge{
		Commit: commit, client: client, workflows: map[string]purpose{}, stepped: map[github.Run]weight{},
	}
}

func (j *commitJudge) ask(ctx context.Context) (Judgement, error) {
	if !git.IsObjectID(j.SHA) {
		return Judgement{}, fault.New(fault.Usage, "%q is not a full commit id, and GitHub finds runs by no other", j.SHA)
	}
	runs, err := j.runs(ctx)
	if err != nil {
		return Judgement{}, err
	}
	var results []result
	var unrelated []string
	for _, series := range seriesOf(runs) {
		weight, err := j.weigh(ctx, series[0])
		if err != nil {
			return Judgement{}, err
		}
		if weight == none {
			unrelated = append(unrelated, series[0].Name)
			continue
		}
		standing, err := standingOf(ctx, j.client, series)
		if err == nil && weight == bySteps && standing.Conclusion == github.Success {
			weight, err = j.weighSteps(ctx, standing.Run)
		}
		if err != nil {
			return Judgement{}, err
		}
		standing.weight = weight
		results = append(results, standing)
	}
	return conclude(results, unrelated), nil
}

// runs returns the latest that is known of each run of the commit, the oldest run first.
func (j *commitJudge) runs(ctx context.Context) ([]github.Run, error) {
	var found []github.Run
	for page, more := 1, true; more && page <= maxPages; page++ {
		listed, reply, err := j.client.Runs(ctx, github.RunQuery{SHA: j.SHA, WorkflowID: j.WorkflowID, Page: page})
		if err != nil {
			return nil, err
		}
		found, more = append(found, listed...), reply.More
	}
	latest := map[int64]github.Run{}
	for _, run := range append(found, j.Known...) {
		if run.SHA != j.SHA || j.Branch != "" && (run.Branch != j.Branch || run.Fork) {
			continue
		}
		other, seen := latest[run.ID]
		if !seen || run.Attempt > other.Attempt || run.Attempt == other.Attempt && !other.Done() {
			latest[run.ID] = run
		}
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b github.Run) int { return cmp.Compare(a.ID, b.ID) }), nil
}

func conclude(results []result, uncounted []string) Judgement {
	v := Judgement{Verification: verdict.Unknown, Runs: []github.Run{}}
	var failed, passed []github.Run
	var doubts []string
	for _, r := range results {
		v.Runs = append(v.Runs, r.Run)
		switch {
		case r.failed:
			failed = append(failed, r.Run)
		case !r.Done():
			v.Pending, doubts = true, append(doubts, r.Name+" has not finished")
		case r.Conclusion == github.Success && r.weight == full:
			passed = append(passed, r.Run)
		case r.Conclusion == github.Success || ranNothing(r.Run):
			uncounted = append(uncounted, r.Name)
		default:
			doubts = append(doubts, r.Name+" ended as "+r.Conclusion)
		}
	}
	slices.Sort(uncounted)
	aside := ""
	if len(uncounted) > 0 {
		aside = "; skipped, or not seen to test it: " + strings.Join(slices.Compact(uncounted), ", ")
	}
	switch {
	case len(failed) > 0:
		v.Verification, v.Pending, v.Decisive = verdict.Fail, false, failed[0]
		v.Summary = fmt.Sprintf("%s failed in run %d", failed[0].Name, failed[0].ID)
	case len(doubts) > 0:
		v.Summary = strings.Join(doubts, "; ")
	case len(passed) == 0:
		v.Pending, v.Summary = true, "no run has tested this commit"+aside
	default:
		v.Verification, v.Decisive, v.Summary = verdict.Pass, passed[0], phrase.Count(len(passed), "run")+" passed"+aside
	}
	return v
}

// AwaitCommit asks at each interval until there is a verdict, or else says
// unknown after the timeout. A pass must hold for one more interval, since the
// runs of a push appear one by one.
func AwaitCommit(ctx context.Context, client *github.Client, commit Commit, interval, timeout time.Duration) (Judgement, error) {
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	last := Judgement{Summary: "GitHub has not answered", Runs: []github.Run{}}
	for judge := newCommitJudge(client, commit); ; {
		v, err := judge.ask(waiting)
		wait := interval
		switch failure, known := errors.AsType[*github.Error](err); {
		case known && !failure.Permanent():
			last, wait = Judgement{Summary: failure.Error(), Runs: last.Runs}, max(wait, time.Until(failure.RetryAt))
		case err != nil && waiting.Err() == nil:
			return Judgement{}, err
		case err != nil:
		case v.Pending, v.Verification == verdict.Pass && (last.Verification != verdict.Pass || len(v.Runs) != len(last.Runs)):
			last = v
		default:
			return v, nil
		}
		if github.Pause(waiting, wait) != nil {
			summary := fmt.Sprintf("not confirmed by CI within %s: %s", timeout, last.Summary)
			return Judgement{Verification: verdict.Unknown, Summary: summary, Pending: true, Runs: last.Runs}, context.Cause(ctx)
		}
	}
}
