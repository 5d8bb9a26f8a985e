package heal

import (
	"context"

	"actiond/internal/forge/github"
	"actiond/internal/heal/chain"
)

// publish pushes the latest attempt's commit, or proposes it. The commit is stored
// with the attempt and names its branch, so a second try finds what the first one did.
func (r *repository) publish(ctx context.Context, c chain.Chain) (chain.Event, error) {
	attempt, result := c.Last(), chain.Published{Turn: c.Turn}
	from := fixBranch(c, attempt.Commit)
	if err := r.withdrawPulls(ctx, c); err != nil {
		return nil, err
	}
	pull, err := r.github.PullFrom(ctx, from)
	if result.PullRequest, result.PullRequestURL = pull.Number, pull.URL; err != nil || pull.Number != 0 {
		return result, err
	}
	trunk, err := r.github.DefaultBranch(ctx)
	if err != nil {
		return nil, err
	}
	branch, err := r.github.Branch(ctx, c.Branch)
	if result.Moved = branch.Head == ""; err != nil || result.Moved {
		return result, err
	}
	if chain.MayPush(attempt, r.setup.PushAgentFixes) && c.Branch != trunk && !branch.Protected {
		var refused bool
		if result.Moved, refused, err = r.fastForward(ctx, c, branch.Head); !refused {
			return result, err
		}
	}
	if refused, err := r.mirror.push(ctx, attempt.Commit, from); refused {
		return nil, hopeless{err}
	} else if err != nil {
		return nil, err
	}
	pull, err = r.github.OpenPull(ctx, from, c.Branch, title("Fix", c), r.setup.mask(pullBody(c)))
	result.PullRequest, result.PullRequestURL = pull.Number, pull.URL
	return result, err
}

// fastForward pushes only onto the very commit that the fix was proved on.
func (r *repository) fastForward(ctx context.Context, c chain.Chain, head string) (moved, refused bool, err error) {
	attempt := c.Last()
	var pushErr error
	if head == attempt.BaseSHA {
		if refused, pushErr = r.mirror.push(ctx, attempt.Commit, c.Branch); pushErr == nil {
			return false, false, nil
		}
	}
	// Git knows best what came of this push, or of one before a crash.
	if err := r.mirror.fetch(ctx); err != nil {
		return false, false, err
	}
	switch {
	case r.mirror.contains(ctx, c.Branch, attempt.Commit):
		return false, false, nil
	case pushErr == nil || r.mirror.head(ctx, c.Branch) != attempt.BaseSHA:
		return true, false, ctx.Err()
	}
	return false, refused, pushErr
}

// withdrawPulls closes the chain's pull requests that failed or were replaced, unless a person has added to them.
func (r *repository) withdrawPulls(ctx context.Context, c chain.Chain) error {
	for _, attempt := range c.Attempts {
		if !attempt.IsToWithdraw() {
			continue
		}
		pull, err := r.github.PullFrom(ctx, fixBranch(c, attempt.Commit))
		if err == nil && !pull.Closed && pull.Head == attempt.Commit {
			err = r.github.ClosePull(ctx, pull.Number)
		}
		if err != nil && github.KindOf(err) != github.Refused {
			return err
		}
	}
	return nil
}
