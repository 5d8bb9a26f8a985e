package heal

import (
	"context"
	"fmt"
	"strings"

	"actiond/internal/forge/github"
	"actiond/internal/heal/chain"
)

// pullOf returns the open pull request whose merge commit a run has tested. Without one its number is 0.
func (r *repository) pullOf(ctx context.Context, run github.Run) (github.Pull, error) {
	if run.Event != "pull_request" {
		return github.Pull{}, nil
	}
	pull, err := r.github.PullFrom(ctx, run.Branch)
	if github.KindOf(err) == github.NoAccess || err == nil && (pull.Closed || pull.Head != run.SHA || pull.Merge == "") {
		return github.Pull{}, nil
	}
	return pull, err
}

// mergeOf fetches that commit. GitHub makes it anew when either side moves, so it counts only if it still has the run's own.
func (r *repository) mergeOf(ctx context.Context, run github.Run) (chain.Merge, error) {
	pull, err := r.pullOf(ctx, run)
	if err != nil || pull.Number == 0 {
		return chain.Merge{}, err
	}
	commits, err := r.mirror.fetchMerge(ctx, pull.Number)
	if err != nil || len(commits) != 3 || commits[2] != run.SHA {
		return chain.Merge{}, err
	}
	return chain.Merge{SHA: commits[0], Base: pull.Base, BaseSHA: commits[1]}, nil
}

// fetchMerge returns a pull request's merge commit and its parents, or nothing if it has none.
func (m *mirror) fetchMerge(ctx context.Context, number int) ([]string, error) {
	if err := m.fetch(ctx); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// A pattern may match nothing, where a name would be an error.
	refspec := fmt.Sprintf("+refs/pull/%d/merge*:refs/pull/%[1]d/merge*", number)
	if _, err := m.transfer(ctx, []string{"fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head"}, refspec); err != nil {
		return nil, err
	}
	listed, err := m.git.Line(ctx, "for-each-ref", "--format=%(objectname) %(parent)", fmt.Sprintf("refs/pull/%d/merge", number))
	return strings.Fields(listed), err
}
