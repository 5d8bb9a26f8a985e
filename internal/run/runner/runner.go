// Package runner runs one check or set-up in a workspace and says how it ended.
package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/proc"
	"actiond/internal/sys/world"
)

// exitNotFound is how sh reports a program that it cannot find.
const exitNotFound = 127

var errTimeout = errors.New("timed out")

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
	Generation string // of the results that its tool may reuse; empty for none
	Root       string
	Checkouts  []string // the user's own folders, which must not stand in for Root
	Lock       *os.File
	Env        environ.Env
	Limits     world.Limits
	Secrets    []string // values to mask
	OutputDir  string   // gets the log and the artifacts
	Confine    Confine  // nil runs the command as it is
}

// Run runs the task. The timeout starts here, after any wait for a slot.
func Run(ctx context.Context, procs *proc.Pool, task Task) verdict.Result {
	if task.Plugin != nil {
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
	launch, err := task.prepare(dir)
	if err != nil {
		return verdict.Errorf("cannot prepare the workspace: %v", err)
	}
	env := launch.Env
	for _, tool := range task.Command.Tools {
		if _, ok := env.LookPath(tool.Name, dir); !ok {
			return verdict.Errorf("%s is not installed; %s\nsearched PATH=%s", tool.Name, tool.Install, env["PATH"])
		}
	}
	for _, finish := range launch.Afterwards {
		defer finish()
	}
	limited, cancel := context.WithTimeoutCause(ctx, task.Command.Timeout, errTimeout)
	defer cancel()

	log := joblog.NewWriter(task.OutputDir, joblog.DefaultLimits())
	masked, last := redact.NewWriter(log, task.Secrets), &lastBytes{}
	doubted := &doubter{doubts: launch.Doubts}
	reader := ecosystem.NewReader(task.Reader, io.MultiWriter(masked, last, doubted))
	exit, err := task.exec(limited, procs, proc.Command{Argv: task.Command.Argv(), Dir: dir, Env: env.List(), Stdout: reader, Hold: task.Lock})
	if err := errors.Join(err, reader.Close(), masked.Close(), log.Close()); err != nil {
		return verdict.Errorf("%v", err)
	}
	if exit.Stopped && !errors.Is(context.Cause(limited), errTimeout) {
		return verdict.Interrupted(ctx)
	}
	artifacts, err := collect(task)
	if err != nil && exit.Code == 0 {
		return verdict.Errorf("cannot store its artifacts: %v", err)
	}
	end := reading.Ending{ExitCode: exit.Code, Dir: dir}
	for _, name := range artifacts {
		end.Artifacts = append(end.Artifacts, filepath.Join(task.Root, name))
	}
	read := reader.Conclude(end)
	result := judge(exit, read, task.Command, last.missingProgram(), env["PATH"])
	if result.Outcome == verdict.Passed && doubted.reason != "" {
		result.Outcome, result.Reason = verdict.Error, doubted.reason
	}
	result.Reason, result.Artifacts = redact.Mask(result.Reason, task.Secrets), artifacts
	read.Describe(task.Kind, &result)
	return result
}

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
		result.Reason = fmt.Sprintf("exit code %d", exit.Code)
	}
	return result
}
