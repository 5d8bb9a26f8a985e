package runner

import (
	"context"
	"crypto/rand"
	"io"
	"path/filepath"

	"actiond/internal/core/testrun"
	"actiond/internal/core/unit"
	"actiond/internal/run/units"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/proc"
)

// Learn runs a runner's command for nothing but what it tells the task's units.
func Learn(ctx context.Context, procs *proc.Pool, task Task, command unit.Command, inIdleTime bool) error {
	launch, err := task.prepare(command.Dir, nil) // the command has the variables, but leaves what the check would
	if err != nil {
		return err
	}
	defer launch.Finish()
	env := environ.Parse(command.Env).With(environ.Env{unit.Variable: filepath.Join(task.Scratch, rand.Text())})
	deaf := units.Listener{Case: func(testrun.Case) {}, Failed: func() {}, Mask: func(string) string { return "" }}
	stop, err := task.Units.Serve(env[unit.Variable], deaf)
	if err != nil {
		return err
	}
	defer stop()
	limited, cancel := context.WithTimeout(ctx, task.Command.Timeout)
	defer cancel()
	_, err = task.exec(limited, procs, proc.Command{
		Argv: command.Argv, Dir: command.Dir, Env: env.List(), Stdout: io.Discard, Hold: task.Lock,
		Observer: task.Observer, Idle: inIdleTime,
	})
	return err
}
