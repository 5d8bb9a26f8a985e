// Package runner runs one check or set-up in a workspace and says how it ended.
package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/logs/redact"
	"actiond/internal/run/units"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/observe"
	"actiond/internal/sys/proc"
	"actiond/internal/sys/world"
)

// exitNotFound is how sh reports a program that it cannot find.
const exitNotFound = 127

// Task is one command in one workspace.
type Task struct {
	Name       string // of the check; empty for a set-up
	Kind       check.Kind
	Command    check.Command
	Workflow   *check.WorkflowJob // runs in place of Command.Run
	Plugin     *check.Plugin      // so does this
	Event      json.RawMessage    // for the plugin
	Reader     string
	Artifacts  []string
	Optional   bool   // see check.Check
	NamesTests bool   // see spec.Launch
	Generation string // of the results that its tool may reuse; empty for none
	Root       string
	Checkouts  []string // the user's own folders, which must not stand in for Root
	Lock       *os.File
	Env        environ.Env
	Limits     world.Limits
	Secrets    []string // values to mask
	OutputDir  string   // gets the log and the artifacts
	Confine    Confine  // nil runs the command as it is

	Observer *observe.Observer // nil for none
	Units    *units.Session    // nil has its runners run all units
	Scratch  string            // a folder for this run, out of the observer's sight
	// OnFailure, if not nil, is called while the command runs, once its log and tests show further failures.
	OnFailure func()
}

// ErrFailFast, as the cause for which a task is stopped, makes the failures that it has shown its result.
var ErrFailFast = errors.New("stopped at the run's first failure")

// Run runs the task. The timeout starts here, after any wait for a slot.
func Run(ctx context.Context, procs *proc.Pool, task Task) verdict.Result {
	if task.Plugin != nil && task.Command.Run == "" {
		return runPlugin(ctx, procs, task)
	}
	if task.Workflow != nil {
		return runWorkflow(ctx, procs, task)
	}
	dir := filepath.Join(task.Root, task.Command.Dir)
	if !disk.StampOf(dir).IsDir() {
		return verdict.Errorf("its folder %q is not in this tree", task.Command.Dir)
	}
	if !disk.LeadsWithin(dir, task.Root) {
		return verdict.Errorf("its folder %q is a link that leaves the tree, and nothing is run in your own folders",
			task.Command.Dir)
	}
	last, doubted := &lastBytes{}, &doubter{}
	output := task.record(ctx, last, doubted)
	exit, path, err := task.runCommand(ctx, procs, dir, output, doubted)
	end, artifacts := reading.Ending{ExitCode: exit.Code, Dir: dir}, []string(nil)
	interrupted := exit.Stopped && ctx.Err() != nil
	if err = errors.Join(err, output.stop()); err == nil && !interrupted {
		artifacts, err = collectAfter(task, exit)
	}
	for _, name := range artifacts {
		end.Artifacts = append(end.Artifacts, filepath.Join(task.Root, name))
	}
	read, unstored := output.conclude(end)
	if missing, lacksTool := errors.AsType[missingTool](err); lacksTool && task.Optional {
		return verdict.Uncovered(missing.Name + " is not installed")
	}
	if err := errors.Join(err, unstored); err != nil {
		return verdict.Errorf("%v", err)
	}
	result := judge(exit, read, task.Command, last.missingProgram(), path)
	switch {
	case interrupted && errors.Is(context.Cause(ctx), ErrFailFast) && output.hasFailed.Load():
		result = verdict.Result{Outcome: verdict.Failed, Reason: ErrFailFast.Error(), Tests: read.Tests}
	case interrupted:
		return verdict.Interrupted(ctx)
	case result.Outcome == verdict.Error && task.Optional:
		cause, _, _ := strings.Cut(result.Reason, "\n")
		result = verdict.Uncovered(cause)
	case result.TimedOut && !output.hasFailed.Load():
		result.Hints = []string{slowMachineHint(output.passedInTime.Load())}
	}
	if result.Outcome == verdict.Passed && doubted.reason != "" {
		result.Outcome, result.Reason = verdict.Error, doubted.reason
	}
	result.Reason, result.Artifacts = redact.Mask(result.Reason, task.Secrets), artifacts
	read.Describe(task.Kind, &result)
	return result
}

// slowMachineHint is for a check that ran out of time before anything had failed.
func slowMachineHint(passed int64) string {
	sofar := "No test had failed."
	if passed > 0 {
		sofar = phrase.Count(int(passed), "test") + " had passed, and none had failed."
	}
	return sofar + " If nothing hangs, cold caches or a busy machine may be the cause: " +
		"check again, or raise the check's `timeout` in .actiond.yml."
}

// runCommand returns how the command ended, and the PATH that it had.
func (t Task) runCommand(
	ctx context.Context, procs *proc.Pool, dir string, output *recording, doubted *doubter,
) (exit proc.Exit, path string, err error) {
	launch, err := t.prepare(dir, output)
	if err != nil {
		return exit, "", fmt.Errorf("cannot prepare the workspace: %w", err)
	}
	env := launch.Env
	for _, tool := range t.Command.Tools {
		if _, ok := env.LookPath(tool.Name, dir); !ok {
			return exit, "", missingTool{tool, env["PATH"]}
		}
	}
	defer launch.Finish()
	doubted.doubts = launch.Doubts
	limited, cancel := context.WithTimeout(ctx, t.Command.Timeout)
	defer cancel()
	output.limit.Store(&limited)
	command := proc.Command{
		Argv: t.Command.Argv(), Dir: dir, Env: env.List(), Stdout: output, Hold: t.Lock, Observer: t.Observer,
	}
	exit, err = t.exec(limited, procs, command)
	return exit, env["PATH"], err
}

type missingTool struct {
	check.Tool
	path string
}

func (m missingTool) Error() string {
	return fmt.Sprintf("%s is not installed; %s\nsearched PATH=%s", m.Name, m.Install, m.path)
}

// collectAfter stores the artifacts. After a failure, that matters more than one to store them.
func collectAfter(task Task, exit proc.Exit) ([]string, error) {
	artifacts, err := collect(task)
	if err != nil && exit.Code == 0 {
		return nil, fmt.Errorf("cannot store its artifacts: %w", err)
	}
	return artifacts, nil
}

// ExitReason is the reason of a failure of which only the exit code is known.
func ExitReason(code int) string { return fmt.Sprintf("exit code %d", code) }

func judge(exit proc.Exit, read reading.Reading, command check.Command, missing, path string) verdict.Result {
	result := verdict.Result{Outcome: verdict.Failed, ExitCode: &exit.Code, Tests: read.Tests}
	switch {
	case exit.Stopped:
		result.TimedOut, result.Reason = true, fmt.Sprintf("timed out after %s", command.Timeout)
	case read.Outcome != "":
		result.Outcome, result.Reason = read.Outcome, read.Reason
	case exit.Code == 0:
		result.Outcome = verdict.Passed
	case exit.Code == exitNotFound && missing != "":
		result.Outcome, result.Reason = verdict.Error, fmt.Sprintf("%s was not found; install it or correct the command\nsearched PATH=%s", missing, path)
	case exit.Signal != "":
		result.Reason = "ended by " + exit.Signal
	default:
		result.Reason = ExitReason(exit.Code)
	}
	return result
}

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
