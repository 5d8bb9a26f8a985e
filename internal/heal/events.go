package heal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/usertext"
	"actiond/internal/forge/actions"
	"actiond/internal/forge/github"
	"actiond/internal/heal/chain"
	"actiond/internal/store"
)

// How an event was handled, in the words of the webhook's reply.
const (
	handledNew       = "new_chain"
	handledContinued = "continued"
	handledDone      = "done"
	handledExhausted = "exhausted"
	handledIgnored   = "ignored"
	handledOtherRepo = "ignored_repo"
	handledLater     = "queued"
)

const (
	eventBatch = 500
	// fixBranchPrefix starts the names of the branches behind our pull requests.
	fixBranchPrefix = "actiond/fix-"
)

func fixBranch(c chain.Chain, commit string) string {
	return fmt.Sprintf("%s%d-%.8s", fixBranchPrefix, c.ID, commit)
}

// drain handles the stored events. Those about one workflow on one branch share a look at GitHub.
func (r *repository) drain(ctx context.Context) error {
	for {
		runs, err := r.store.PendingRunEvents(ctx, r.name, eventBatch)
		if err != nil || len(runs) == 0 {
			r.inbox.behind.Store(false)
			return err
		}
		for len(runs) > 0 {
			var alike []github.Run
			first := runs[0]
			runs = slices.DeleteFunc(runs, func(run github.Run) bool {
				same := run.Path == first.Path && run.Branch == first.Branch && run.Fork == first.Fork && (!run.Fork || run.ID == first.ID)
				if same {
					alike = append(alike, run)
				}
				return same
			})
			if err := r.settle(ctx, alike); err != nil {
				return err
			}
		}
	}
}

func (r *repository) settle(ctx context.Context, runs []github.Run) error {
	handled, failure := r.handle(ctx, runs)
	if github.KindOf(failure) == github.NotFound { // the run or its workflow was deleted
		handled = handledIgnored
	} else if failure != nil {
		handled = ""
	}
	err := r.store.Write(ctx, func(tx store.Tx) (err error) {
		for _, run := range runs {
			err = errors.Join(err, tx.TriedRunEvent(ctx, r.name, run, handled))
		}
		return err
	})
	r.inbox.tell(runs, handled)
	return errors.Join(failure, err)
}

// handle takes ended runs of one workflow on one branch as a reason to look. What counts is what the look finds.
func (r *repository) handle(ctx context.Context, runs []github.Run) (handled string, err error) {
	run := runs[0]
	switch {
	case !strings.HasPrefix(run.Path, ".github/workflows/") || run.Branch == "" || strings.HasPrefix(run.Branch, "gh-readonly-queue/"):
		return handledIgnored, nil
	case run.Fork:
		return handledIgnored, r.diagnoseFork(ctx, run)
	}
	filter := store.ChainFilter{Repo: r.name, Workflow: run.Path, Branch: run.Branch, Traces: true}
	ours := strings.HasPrefix(run.Branch, fixBranchPrefix)
	if ours {
		filter.Branch, filter.Active = "", true
	}
	chains, err := r.outlines(ctx, filter)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(chains, func(c chain.Chain) bool { return !c.Ended() && (!ours || fixBranch(c, c.Last().Commit) == run.Branch) })
	switch {
	case i >= 0:
		after, err := r.refresh(ctx, chains[i], runs...)
		return wordFor(chains[i], after), err
	case ours:
		return handledIgnored, nil
	}
	return r.start(ctx, chain.Key{Repo: r.name, Workflow: run.Path, Branch: run.Branch}, chains, runs)
}

func wordFor(before, after chain.Chain) string {
	switch {
	case after.Turn == before.Turn:
		return handledIgnored
	case after.Step == chain.Done:
		return handledDone
	case after.Step == chain.Exhausted || after.Step == chain.Report:
		return handledExhausted
	}
	return handledContinued
}

// mayHaveFailed includes a cancelled run, which is how a job's timeout ends.
func mayHaveFailed(run github.Run) bool { return run.Failed() || run.Conclusion == github.Cancelled }

func (r *repository) start(ctx context.Context, key chain.Key, past []chain.Chain, runs []github.Run) (string, error) {
	if !slices.ContainsFunc(runs, mayHaveFailed) {
		return handledIgnored, nil
	}
	seen := chain.Seen{At: time.Now()}
	branch, err := r.github.Branch(ctx, key.Branch)
	failed := slices.IndexFunc(runs, func(run github.Run) bool { return run.SHA == branch.Head && mayHaveFailed(run) })
	if err != nil || failed < 0 {
		return handledIgnored, err
	}
	pull, err := r.pullOf(ctx, runs[failed])
	if err != nil {
		return "", err
	}
	if _, optsIn, err := r.workflow(ctx, key.Workflow, cmp.Or(pull.Merge, branch.Head)); err != nil {
		return "", err
	} else if !optsIn {
		r.log.Info("a run failed, and is not healed: its workflow lacks the marker", "url", runs[0].URL, "workflow", key.Workflow, "marker", r.setup.Marker)
		return handledIgnored, nil
	}
	seen.Head = branch.Head
	if seen.CI, err = r.judge(ctx, runs[0].WorkflowID, key.Branch, seen.Head, runs...); err != nil {
		return "", err
	}
	c, starts := chain.Start(key, past, seen, time.Now())
	if !starts {
		return handledIgnored, nil
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	_, err = r.save(ctx, chain.Chain{}, c)
	return handledNew, err
}

// workflow reads a workflow's file at a commit or, without one, on the default branch.
func (r *repository) workflow(ctx context.Context, path, commit string) (content []byte, optsIn bool, err error) {
	if content, err = r.github.File(ctx, path, commit); err != nil {
		return nil, false, err
	}
	text, _ := usertext.Decode(content) // what cannot be decoded has no marker
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	marker := strings.Fields(r.setup.Marker)
	return content, slices.ContainsFunc(lines, func(line string) bool { return slices.Equal(strings.Fields(line), marker) }), nil
}

// diagnoseFork only reads: a stranger's code is never fetched. The default branch says whether the workflow opts in.
func (r *repository) diagnoseFork(ctx context.Context, run github.Run) error {
	if !run.Failed() {
		return nil
	}
	if _, optsIn, err := r.workflow(ctx, run.Path, ""); err != nil || !optsIn {
		return err
	}
	_, err := r.diagnose(ctx, run)
	if err == nil {
		r.log.Info("a fork's run failed, and is diagnosed only", "repo", r.name, "url", run.URL)
	}
	return err
}

// refresh looks at a chain's branch and pull request, and applies what it sees.
func (r *repository) refresh(ctx context.Context, c chain.Chain, known ...github.Run) (chain.Chain, error) {
	seen := chain.Seen{At: time.Now()}
	// The pull request comes first: once it shows as merged, the branch has moved.
	if last := c.Last(); c.Step == chain.Review {
		from := fixBranch(c, last.Commit)
		pull, err := r.github.PullFrom(ctx, from)
		if err != nil {
			return c, err
		}
		seen.Pull = &chain.Pull{Number: pull.Number, Merged: pull.Merged, Closed: pull.Closed}
		if pull.Head != last.Commit {
			seen.Pull.Started = true // a person has taken it over
		} else if seen.Pull.CI, err = r.judge(ctx, c.Run.WorkflowID, from, last.Commit, known...); err != nil {
			return c, err
		}
	}
	branch, err := r.github.Branch(ctx, c.Branch)
	if seen.Head = branch.Head; seen.Head != "" {
		seen.CI, err = r.judge(ctx, c.Run.WorkflowID, c.Branch, seen.Head, known...)
	}
	if err != nil {
		return c, err
	}
	return r.apply(ctx, c.ID, seen)
}

// judge says what CI makes of a commit, by the runs on one branch of the workflow with this id.
func (r *repository) judge(ctx context.Context, id int64, branch, sha string, known ...github.Run) (chain.CI, error) {
	commit := actions.Commit{SHA: sha, WorkflowID: id, Branch: branch, Known: known}
	judged, err := actions.JudgeCommit(ctx, r.github.Client, commit)
	return chain.CI{
		Verification: judged.Verification, Run: judged.Decisive, Started: len(judged.Runs) > 0,
		Pending: slices.ContainsFunc(judged.Runs, func(run github.Run) bool { return !run.Done() }),
	}, err
}
