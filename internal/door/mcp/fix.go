package mcp

import (
	"context"
	"fmt"
	"strings"

	"actiond/internal/fix/fixer"
	"actiond/internal/run/engine"
)

type fixInput struct {
	located
	Checks []string `json:"checks,omitempty" jsonschema:"Default: all that fail"`
}

type fixResult struct {
	Outcome fixer.Outcome `json:"outcome"`
	Applied bool          `json:"applied"`
	Reasons []string      `json:"reasons"`
	Files   []string      `json:"files,omitempty"`
	guidance
}

func (c *call) fix(in fixInput) (any, error) {
	const mostFiles = 50
	return inRepository(c, in.located, func(where place) (fixResult, error) {
		// A client that has given up waiting must not find its files changed later.
		ctx, cancel := c.patience(timed{})
		defer cancel()
		order := fixer.Order{Dir: where.Path, Env: c.Env, Names: in.Checks, Apply: true, NoAgent: true}
		fixed, err := c.Client.Fix(ctx, order, func(progress engine.Progress) {
			if c.progress != nil && progress.Run != nil {
				c.progress(*progress.Run)
			}
		})
		if err != nil && ctx.Err() == context.DeadlineExceeded && !fixed.Applied {
			err = fmt.Errorf("the proof takes longer than %s, and nothing was changed; in a shell, run: actiond fix --apply --no-agent %s",
				c.wait, strings.Join(in.Checks, " "))
		}
		result := fixResult{Outcome: fixed.Outcome, Applied: fixed.Applied, Reasons: fixed.Reasons}
		if fixed.Applied {
			result.Files, result.Truncated = fixed.Files[:min(len(fixed.Files), mostFiles)], len(fixed.Files) > mostFiles
			result.Next = "read these files again before you edit them"
		}
		return result, err
	})
}
