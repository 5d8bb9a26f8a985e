package cycle

import (
	"context"
	"slices"

	"actiond/internal/core/verdict"
)

// remote is the only one that is ever pushed to.
const remote = "lgh"

// Push says whether the commit went to the remote named lgh.
type Push struct {
	Status  Status `json:"status"`
	Message string `json:"message"`
}

func (r repository) hasRemote(ctx context.Context) bool {
	_, err := r.git.Run(ctx, "config", "--get", "remote."+remote+".url")
	return err == nil
}

// push sends the commit that was judged, wherever its branch has gone since.
func (r *Runner) push(ctx context.Context, c *cycle, run verdict.Run) (*Push, error) {
	switch {
	case c.after.ref == "":
		return &Push{Status: Skipped, Message: "HEAD is on no branch"}, nil
	case slices.ContainsFunc(run.Jobs, func(job verdict.Job) bool { return job.Outcome == verdict.Cancelled }):
		return &Push{Status: Skipped, Message: "the run was cancelled"}, nil
	}
	_, _ = r.inbox.ExpectPush(ctx, run.RunID) // without it the push is only checked once more
	err := c.repo.withHooks(ctx, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", remote, c.after.head+":"+c.after.ref)
	return &Push{Status: Done, Message: "pushed to " + c.after.ref + " of " + remote}, err
}
