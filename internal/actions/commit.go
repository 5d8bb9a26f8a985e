package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"actiond/internal/fault"
	"actiond/internal/github"
	"actiond/internal/verdict"
)

// Commit asks about the runs of one commit. Asking by branch would find the previous commit's.
type Commit struct {
	SHA        string       // in full
	WorkflowID int64        // 0 for all workflows
	Branch     string       // if set, only its runs count, and no fork's
	Known      []github.Run // from webhooks, which can be ahead of GitHub's lists
}

// CommitVerdict is what GitHub Actions says about a commit.
type CommitVerdict struct {
	Verification verdict.Verification `json:"verification"`
	Summary      string               `json:"summary"`
	Pending      bool                 `json:"pending"` // asking again may give a verdict
	Runs         []github.Run         `json:"runs"`    // the newest of each workflow and event
	Failed       github.Run           `json:"-"`       // the one behind a fail
}

// JudgeCommit asks once. A commit without runs is unknown, never a pass.
func JudgeCommit(ctx context.Context, client *github.Client, commit Commit) (CommitVerdict, error) {
	if !isCommitID(commit.SHA) {
		return CommitVerdict{}, fault.New(fault.Usage, "%q is not a full commit id, and GitHub finds runs by no other", commit.SHA)
	}
	runs := []github.Run{}
	for page, more := 1, true; more && page <= maxPages; page++ {
		found, reply, err := client.Runs(ctx, github.RunQuery{SHA: commit.SHA, WorkflowID: commit.WorkflowID, Page: page})
		if err != nil {
			return CommitVerdict{}, err
		}
		runs = commit.newest(runs, found)
		more = reply.More
	}
	return judge(ctx, client, commit.newest(runs, commit.Known))
}

// newest adds found to runs, keeping the newest of each workflow and event.
func (c Commit) newest(runs, found []github.Run) []github.Run {
	for _, run := range found {
		if run.SHA != c.SHA || c.Branch != "" && (run.Branch != c.Branch || run.Fork) {
			continue
		}
		i := slices.IndexFunc(runs, func(r github.Run) bool { return r.WorkflowID == run.WorkflowID && r.Event == run.Event })
		if i < 0 {
			runs = append(runs, run)
		} else if order := cmp.Or(cmp.Compare(run.ID, runs[i].ID), run.Attempt-runs[i].Attempt); order > 0 || order == 0 && !runs[i].Done() {
			runs[i] = run
		}
	}
	return runs
}

func isCommitID(text string) bool {
	return len(text) >= 40 && strings.Trim(text, "0123456789abcdef") == ""
}

func judge(ctx context.Context, client *github.Client, runs []github.Run) (CommitVerdict, error) {
	v := CommitVerdict{Verification: verdict.Unknown, Runs: runs}
	passed := 0
	var doubts []string
	for _, run := range runs {
		failed := run.Failed()
		if run.Conclusion == github.Cancelled {
			var err error
			if failed, err = hasFailedJob(ctx, client, run); err != nil {
				return CommitVerdict{}, err
			}
		}
		switch {
		case failed:
			return CommitVerdict{Verification: verdict.Fail, Summary: fmt.Sprintf("%s failed in run %d", run.Name, run.ID), Runs: runs, Failed: run}, nil
		case !run.Done():
			v.Pending, doubts = true, append(doubts, run.Name+" has not finished")
		case run.Conclusion == github.Success:
			passed++
		case run.Conclusion != github.Skipped && run.Conclusion != github.Neutral:
			doubts = append(doubts, run.Name+" ended as "+run.Conclusion)
		}
	}
	switch {
	case len(doubts) > 0:
		v.Summary = strings.Join(doubts, "; ")
	case passed == 0:
		v.Pending, v.Summary = true, "no run has tested this commit"
	default:
		v.Verification, v.Summary = verdict.Pass, verdict.Count(passed, "run")+" passed"
	}
	return v, nil
}

// AwaitCommit asks at each interval until there is a verdict, or else says
// unknown after the timeout. A pass must hold for one more interval, since the
// runs of a push appear one by one.
func AwaitCommit(ctx context.Context, client *github.Client, commit Commit, interval, timeout time.Duration) (CommitVerdict, error) {
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	last := CommitVerdict{Summary: "GitHub has not answered", Runs: []github.Run{}}
	for {
		v, err := JudgeCommit(waiting, client, commit)
		wait := interval
		switch failure, known := errors.AsType[*github.Error](err); {
		case known && !failure.Permanent():
			last, wait = CommitVerdict{Summary: failure.Error(), Runs: last.Runs}, max(wait, time.Until(failure.RetryAt))
		case err != nil && waiting.Err() == nil:
			return CommitVerdict{}, err
		case err != nil:
		case v.Pending, v.Verification == verdict.Pass && (last.Verification != verdict.Pass || len(v.Runs) != len(last.Runs)):
			last = v
		default:
			return v, nil
		}
		if github.Pause(waiting, wait) != nil {
			summary := fmt.Sprintf("not confirmed by CI within %s: %s", timeout, last.Summary)
			return CommitVerdict{Verification: verdict.Unknown, Summary: summary, Pending: true, Runs: last.Runs}, context.Cause(ctx)
		}
	}
}
