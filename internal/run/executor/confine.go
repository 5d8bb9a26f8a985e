package executor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem"
	"actiond/internal/logs/redact"
	"actiond/internal/run/plugin"
	"actiond/internal/run/runner"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
	"actiond/internal/sys/proc"
	"actiond/internal/sys/sandbox"
)

// runsWorkflow reports whether the order needs what GitHub gives a job: a
// checkout that no earlier run has touched, and that no later one will use.
func (o Order) runsWorkflow() bool {
	return slices.ContainsFunc(o.Jobs, func(job Item) bool { return job.Check.Workflow != nil })
}

// confinementOf returns nil for a task that runs as it is.
func (x *execution) confinementOf(task runner.Task) runner.Confine {
	switch {
	case x.ConfineSetups != nil && task.Name == "":
		return x.ConfineSetups
	case x.Confine != nil:
		return x.Confine
	case x.cell != nil:
		return x.confineInCell
	case task.Workflow != nil:
		return x.confineWorkflow(task.Workflow)
	}
	return nil
}

func (x *execution) secretPlaces() []string {
	logins := func(env []string) []string { return ecosystem.Known().Sandbox.Credentials(env, redact.HoldsSecret) }
	remotes := filepath.Join(x.Repo.CommonDir, "config") // an address may hold a token
	state := []string{string(x.home), home.InPlainSight(string(x.home)), remotes}
	return slices.Concat(logins(os.Environ()), logins(x.Caller.List()), state)
}

// cell is where the commands of a confined plan run. They share no cache with any that run unconfined.
type cell struct {
	sandbox.Sandbox
	caches sandbox.CacheSet
	temp   string
	own    []string // the folders beside the tree that they may write
	hidden []string
}

func (x *execution) newCell(ctx context.Context) (_ *cell, err error) {
	// Both lie beside the tree, where a unit's key is the same for every workspace.
	kept := filepath.Join(x.workspace.Root, "..", check.CacheFolder)
	c := &cell{temp: x.workspace.Root + ".tmp", hidden: x.secretPlaces()}
	if c.Sandbox, err = sandbox.DetectObservable(); err != nil {
		return nil, err
	}
	// The checks run side by side, which layers over the user's caches would not allow.
	c.caches, err = sandbox.Sandbox{}.PrivateCaches(ctx, ecosystem.Known().Sandbox, x.Caller, kept, "")
	c.own = []string{c.temp, x.scratch(), kept}
	for _, folder := range c.own {
		err = errors.Join(err, os.MkdirAll(folder, 0o700))
	}
	return c, err
}

func (x *execution) confineInCell(root string, command proc.Command) (_ proc.Command, err error) {
	env := environ.Parse(command.Env).With(x.cell.caches.Env)
	policy := sandbox.Policy{
		Temp: x.cell.temp, Writable: append([]string{root}, x.cell.own...), Hidden: x.cell.hidden,
		Readable: slices.Concat(x.workspace.Borrowed(), x.cell.caches.Readable),
	}
	outputs := filepath.Clean(env[plugin.ArtifactVariable]) // which the tree's configuration could set too
	if slices.ContainsFunc(x.Jobs, func(job Item) bool { return filepath.Dir(outputs) == x.home.Job(job.ID) }) {
		policy.Writable = append(policy.Writable, outputs)
	}
	command.Argv, command.Env, err = x.cell.Wrap(policy, command.Argv, env.List())
	return command, err
}

// confineWorkflow is the confinement of a workflow's steps in an order that brings none.
func (x *execution) confineWorkflow(job *check.WorkflowJob) runner.Confine {
	return func(root string, command proc.Command) (proc.Command, error) {
		box, err := sandbox.Detect()
		if err != nil {
			return command, err
		}
		// By the caller's variables, since a step can set its own.
		places := ecosystem.Known().Sandbox
		caches, redirects := places.SharedCaches(x.Caller, x.workspace.Temp())
		env := environ.Parse(command.Env)
		for name, value := range redirects {
			if env[name] == x.Caller[name] {
				env[name] = value
			}
		}
		policy := sandbox.Policy{
			Temp:     x.workspace.Temp(),
			Writable: append(caches, root),
			Readable: x.workspace.Borrowed(),
			Hidden:   slices.Concat(job.Hidden, x.secretPlaces()),
		}
		if err := os.MkdirAll(policy.Temp, 0o700); err != nil {
			return command, err
		}
		command.Argv, command.Env, err = box.Wrap(policy, command.Argv, env.List())
		return command, err
	}
}
