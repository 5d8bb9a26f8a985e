package cycle

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/phrase"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

// keptRefs holds the commits that were rolled back. No plain `git push` sends them.
const keptRefs = "refs/actiond/rolled-back/"

// Rollback says whether a failing commit was taken off its branch.
type Rollback struct {
	FromCommit string `json:"from_commit"`
	ToCommit   string `json:"to_commit"`
	Status     Status `json:"status"`
	Ref        string `json:"ref,omitempty"`        // keeps FromCommit
	StagedRef  string `json:"staged_ref,omitempty"` // keeps what was staged before, where the files had changed since
	Message    string `json:"message"`
}

// edit is what the commit did to one path.
type edit struct {
	path          string
	before, after entry
}

type entry struct{ mode, id string }

func (e entry) exists() bool    { return e.mode != "000000" }
func (e entry) isRegular() bool { return strings.HasPrefix(e.mode, "100") }

func (c *cycle) rollBack(ctx context.Context) *Rollback {
	result := &Rollback{FromCommit: c.after.head, ToCommit: c.before.head}
	obstacle, err := c.tryRollBack(ctx, result)
	switch {
	case err != nil:
		result.Status, result.Message = Failed, "not rolled back, and not pushed: "+err.Error()
	case obstacle != "":
		result.Status, result.Message = Skipped, "not rolled back, and not pushed: "+obstacle
	default:
		result.Status = Done
		result.Message = fmt.Sprintf("rolled back to %s; `git merge --ff-only %s` brings the work back",
			phrase.ShortID(c.before.head), result.Ref)
	}
	return result
}

func (c *cycle) tryRollBack(ctx context.Context, result *Rollback) (obstacle string, err error) {
	if obstacle, err = c.obstacle(ctx); obstacle != "" || err != nil {
		return obstacle, err
	}
	edits, err := c.edits(ctx)
	if err != nil {
		return "", err
	}
	if obstacle, err = c.repo.harmOfUndoing(ctx, edits); obstacle != "" || err != nil {
		return obstacle, err
	}
	files, err := c.filesToLeave(ctx, edits)
	if err != nil {
		return "", err
	}
	if err := c.keep(ctx, result); err != nil {
		return "", err
	}
	for _, step := range [][]string{
		{"update-index", "-q", "--refresh"},
		// Unlike `reset --hard`, this refuses to overwrite an edit made since we looked.
		{"read-tree", "-m", "-u", "--no-recurse-submodules", c.after.head, files},
		{"reset", "--quiet", "--no-recurse-submodules", c.before.head},
	} {
		if err := c.repo.withHooks(ctx, step...); err != nil {
			return "", err
		}
	}
	return "", nil
}

// obstacle says why the branch is not as this cycle's commit left it.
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
	return "", nil
}

// edits lists what the commit changed, sorted by path.
func (c *cycle) edits(ctx context.Context) (edits []edit, err error) {
	listing, err := c.repo.git.Run(ctx, "diff-tree", "-r", "-z", "--no-renames", c.before.head, c.after.head)
	if err != nil {
		return nil, err
	}
	for record := range slices.Chunk(git.Records(listing), 2) { // ":mode mode id id status", path
		fields := strings.Fields(record[0][1:])
		edits = append(edits, edit{path: record[1], before: entry{fields[0], fields[2]}, after: entry{fields[1], fields[3]}})
	}
	slices.SortFunc(edits, func(a, b edit) int { return strings.Compare(a.path, b.path) })
	return edits, nil
}

// harmOfUndoing names what a rollback would destroy or expose although no commit holds it.
func (r repository) harmOfUndoing(ctx context.Context, edits []edit) (string, error) {
	if name := r.overwrittenBy(edits); name != "" {
		return fmt.Sprintf("it would overwrite %q", name), nil
	}
	if name := r.editedExcludes(ctx, edits); name != "" {
		return fmt.Sprintf("it would change %q, which says what git ignores", name), nil
	}
	exposed, err := r.exposedBy(ctx, edits)
	if exposed != "" || err != nil {
		return fmt.Sprintf("it would take back the rule that ignores %q", exposed), err
	}
	// A filter may commit less than the file holds, as one that strips a notebook's outputs does.
	replaced := slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return !e.after.exists() })
	filters, err := git.Filters(ctx, r.git, pathsOf(replaced))
	for _, e := range replaced {
		if filter := filters[e.path]; filter != "" && filter != "lfs" {
			return fmt.Sprintf("%q was committed through a filter, so the commit may not hold all of it", e.path), nil
		}
	}
	return "", err
}

// overwrittenBy returns what stands where a deleted file would return. Git overwrites an ignored file without a word.
func (r repository) overwrittenBy(edits []edit) string {
	for _, e := range edits {
		for place := e.path; place != "." && !e.after.exists(); place = path.Dir(place) {
			stamp := disk.LinkStampOf(filepath.Join(r.Root, place))
			if stamp.Exists() && (place == e.path || !stamp.IsDir()) {
				return place
			}
		}
	}
	return ""
}

// filesToLeave returns the tree that the working tree is to hold: the earlier commit's, and beside it the new files
// that its rules ignore. Those are the user's own, which the commit took in by dropping a rule or by `git add -f`.
func (c *cycle) filesToLeave(ctx context.Context, edits []edit) (tree string, err error) {
	added := slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return e.before.exists() })
	ignored, err := c.repo.ignoredWithout(ctx, edits, pathsOf(added))
	if err != nil || len(ignored) == 0 {
		return c.before.head, err
	}
	var entries strings.Builder
	for _, e := range added {
		if ignored[e.path] {
			fmt.Fprintf(&entries, "%s %s\t%s\x00", e.after.mode, e.after.id, e.path)
		}
	}
	draft, discard, err := c.repo.draft()
	if err != nil {
		return "", err
	}
	defer discard()
	if _, err := draft.git.Isolated().Run(ctx, "read-tree", c.before.head); err != nil {
		return "", err
	}
	if _, err := draft.git.Isolated().Feed(ctx, entries.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return draft.git.Isolated().Line(ctx, "write-tree", "--missing-ok")
}

// keep gives refs to what the rollback takes away.
func (c *cycle) keep(ctx context.Context, result *Rollback) error {
	ref := keptRefs + c.after.head[:12]
	if _, err := c.repo.git.Run(ctx, "update-ref", ref, c.after.head); err != nil {
		return err
	}
	result.Ref = ref
	if c.after.replacedIndex == "" {
		return nil
	}
	staged, err := c.repo.git.Line(ctx,
		"commit-tree", "--no-gpg-sign", "-p", c.before.head, "-m", "What was staged", c.after.replacedIndex)
	if err != nil {
		return err
	}
	if _, err := c.repo.git.Run(ctx, "update-ref", ref+"-staged", staged); err != nil {
		return err
	}
	result.StagedRef = ref + "-staged"
	return nil
}

func pathsOf(edits []edit) []string {
	paths := make([]string, len(edits))
	for i, e := range edits {
		paths[i] = e.path
	}
	return paths
}
