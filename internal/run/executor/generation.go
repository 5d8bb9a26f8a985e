package executor

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
)

// generation names the results that a job's tool may reuse, or is "" for none. A new one begins, for all
// workspaces of the repository, whenever a failure could stand against a pass that the tool remembers.
func (x *execution) generation(job Item) string {
	if !job.Check.Mentions(check.ResultsVariable) || !job.Check.Cacheable() || x.Workspace != nil {
		return ""
	}
	file := filepath.Join(x.Repo.Dir(), "generation-"+memo.Key(job.Check.Name)[:12])
	current, err := os.ReadFile(file)
	failedElsewhere := slices.ContainsFunc(job.FailedIn, func(root string) bool { return root != x.workspace.Root })
	if err != nil || x.Force && !x.IsTrial || failedElsewhere {
		current = []byte(rand.Text())
		if disk.Replace(file, current, 0o600) != nil {
			_ = os.Remove(file) // which begins a new one too
			return ""
		}
	}
	return memo.Key(current, job.Check.Outside)[:12]
}
