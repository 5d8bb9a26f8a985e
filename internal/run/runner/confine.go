package runner

import (
	"context"

	"actiond/internal/sys/proc"
)

// Confine rewrites a command, so that it runs confined in the workspace at root.
type Confine func(root string, command proc.Command) (proc.Command, error)

// exec is the only way in which a task may start a process.
func (t Task) exec(ctx context.Context, procs *proc.Pool, command proc.Command) (exit proc.Exit, err error) {
	if t.Confine != nil {
		if command, err = t.Confine(t.Root, command); err != nil {
			return exit, err
		}
	}
	command.Limits = t.Limits
	return procs.Run(ctx, command)
}
