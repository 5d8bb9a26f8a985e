package git

import (
	"context"
	"fmt"
	"strings"

	"actiond/internal/core/fault"
)

// Refs lists branches and tags in the format of a packed-refs file.
func (r *Repo) Refs(ctx context.Context) (string, error) {
	return r.user.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
}

// Resolve returns the snapshot of the commit that rev names.
func (r *Repo) Resolve(ctx context.Context, rev string) (Snapshot, error) {
	if strings.HasPrefix(rev, "-") {
		return Snapshot{}, fault.New(fault.Usage, "%q is not a revision", rev)
	}
	out, err := r.user.Line(ctx, "rev-parse", "--verify", "--quiet", rev+"^{commit}")
	if ExitedWith(err, 1) || ExitedWith(err, 128) || strings.HasPrefix(out, "^") {
		return Snapshot{}, fault.New(fault.NotFound, "%s has no commit %q; `git log --oneline --all` lists them", r.Name(), rev)
	}
	if err != nil {
		return Snapshot{}, err
	}
	commit, err := r.Commit(ctx, out)
	if err != nil {
		return Snapshot{}, fmt.Errorf("reading %s: %w", rev, err)
	}
	return Snapshot{Commit: commit, Tree: commit.Tree}, nil
}

// RefOf returns the full name of the branch or tag that rev names, if any.
func (r *Repo) RefOf(ctx context.Context, rev string) string {
	ref, err := r.user.Line(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", rev)
	if err != nil || !strings.HasPrefix(ref, "refs/") {
		return ""
	}
	return ref
}

// Bases returns the commits that a snapshot's work started from, the most
// telling first: where it left the default branch, its own commit, its parent.
func (r *Repo) Bases(ctx context.Context, snapshot Snapshot) (bases []Commit) {
	if snapshot.Commit.ID == "" {
		return nil
	}
	fork := ""
	for _, trunk := range []string{"refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"} {
		if fork, _ = r.user.Line(ctx, "merge-base", snapshot.Commit.ID, trunk); fork != "" { // most lack one or two of these
			break
		}
	}
	for _, id := range []string{fork, snapshot.Commit.ID, snapshot.Commit.Parent} {
		if id == "" {
			continue
		}
		if commit, err := r.Commit(ctx, id); err == nil && commit.Tree != snapshot.Tree {
			bases = append(bases, commit)
		}
	}
	return bases
}

// Patch returns the difference between two trees, in the form that `git apply`
// takes. It runs none of the user's diff drivers.
func (r *Repo) Patch(ctx context.Context, from, to string) (string, error) {
	return r.private.Run(ctx, "diff-tree", "-r", "-p", "--binary", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv", from, to)
}

// RefChange is one ref that a push has moved.
type RefChange struct {
	Ref string `json:"ref"`
	Old string `json:"old"` // all zeros for a new ref
	New string `json:"new"` // all zeros for a deleted one
}

// Deleted reports whether the ref is gone.
func (c RefChange) Deleted() bool { return strings.Trim(c.New, "0") == "" }

// IsTag reports whether the ref is a tag.
func (c RefChange) IsTag() bool { return strings.HasPrefix(c.Ref, "refs/tags/") }

// HasCode is false for deletions and notes, which have nothing to check.
func (c RefChange) HasCode() bool { return !c.Deleted() && !strings.HasPrefix(c.Ref, "refs/notes/") }
