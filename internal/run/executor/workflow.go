package executor

import (
	"os"
	"path/filepath"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem"
	"actiond/internal/logs/redact"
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
			// A remote's address may hold a token.
			Hidden: slices.Concat(job.Hidden, places.Credentials(os.Environ(), redact.HoldsSecret), []string{
				string(x.home), home.InPlainSight(string(x.home)), filepath.Join(x.Repo.CommonDir, "config"),
			}),
		}
		if err := os.MkdirAll(policy.Temp, 0o700); err != nil {
			return command, err
		}
		command.Argv, command.Env, err = box.Wrap(policy, command.Argv, env.List())
		return command, err
	}
}
