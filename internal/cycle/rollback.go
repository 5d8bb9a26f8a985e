package cycle

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"actiond/internal/api"
	"actiond/internal/disk"
	"actiond/internal/git"
)

// keptRefs holds the commits that were rolled back. No plain `git push` sends them.
const keptRefs = "refs/actiond/rolled-back/"

// Rollback says whether a failing commit was taken off its branch.
type Rollback struct {
	FromCommit string `json:"from_commit"`
	ToCommit   string `json:"to_commit"`
	Status     Status `json:"status"`
	Ref        string `json:"ref,omitempty"` // keeps FromCommit
	Message    string `json:"message"`
}

func (c *cycle) rollBack(ctx context.Context) *Rollback {
	result := &Rollback{FromCommit: c.after.head, ToCommit: c.before.head}
	obstacle, err := c.obstacle(ctx)
	if ref := keptRefs + c.after.head[:12]; err == nil && obstacle == "" {
		if _, err = c.repo.git.Run(ctx, "update-ref", ref, c.after.head); err == nil {
			result.Ref = ref
			// Unlike --hard, this refuses to overwrite an edit made since we looked.
			err = c.repo.withHooks(ctx, "", "reset", "--quiet", "--keep", "--no-recurse-submodules", c.before.head)
		}
	}
	switch {
	case err != nil:
		result.Status, result.Message = Failed, "not rolled back, and not pushed: "+err.Error()
	case obstacle != "":
		result.Status, result.Message = Skipped, "not rolled back, and not pushed: "+obstacle
	default:
		result.Status = Done
		result.Message = fmt.Sprintf("rolled back to %s; `git merge --ff-only %s` brings the work back", api.ShortID(c.before.head), result.Ref)
	}
	return result
}

// obstacle says why a rollback could lose something.
func (c *cycle) obstacle(ctx context.Context) (string, error) {
	switch {
	case !c.committed():
		return "this call made no commit", nil
	case c.before.head == "":
		return "it is the first commit", nil
	}
	parent, err := c.repo.git.Line(ctx, "rev-parse", "--verify", "--quiet", c.after.head+"^")
	if err != nil && !git.ExitedWith(err, 1) {
		return "", err
	}
	now, err := c.repo.state(ctx)
	switch {
	case err != nil:
		return "", err
	case now.head != c.after.head || now.ref != c.before.ref:
		return "HEAD has moved since the commit", nil
	case parent != c.before.head:
		return "the branch gained more than this one commit", nil
	case len(now.changes) > 0:
		return "the working tree has changed since the commit", nil
	}
	return c.lossBy(ctx)
}

// lossBy names what a rollback would destroy although no commit holds it.
func (c *cycle) lossBy(ctx context.Context) (string, error) {
	differing := func(kinds string) (string, error) {
		return c.repo.git.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter="+kinds, c.after.head, c.before.head)
	}
	returning, err := differing("A")
	if err != nil {
		return "", err
	}
	// Git overwrites an ignored file without a word.
	for _, name := range git.Records(returning) {
		for place := name; place != "."; place = path.Dir(place) {
			if stamp := disk.LinkStampOf(filepath.Join(c.repo.Root, place)); stamp.Exists() && (place == name || !stamp.IsDir()) {
				return fmt.Sprintf("it would overwrite %q", place), nil
			}
		}
	}
	replaced, err := differing("a")
	if err != nil {
		return "", err
	}
	// A filter may commit less than the file holds, as one that strips a notebook's outputs does.
	filters, err := c.repo.git.Feed(ctx, replaced, "check-attr", "--stdin", "-z", "filter")
	for record := range slices.Chunk(git.Records(filters), 3) { // path, attribute, value
		if !slices.Contains([]string{"unspecified", "unset", "lfs"}, record[len(record)-1]) {
			return fmt.Sprintf("%q was committed through a filter, so the commit may not hold all of it", record[0]), nil
		}
	}
	return "", err
}
