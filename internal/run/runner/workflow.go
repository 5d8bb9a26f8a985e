package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/forge/workflow"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/proc"
)

// runWorkflow runs the steps of a workflow's job. They are always confined.
func runWorkflow(ctx context.Context, procs *proc.Pool, task Task) verdict.Result {
	plan, err := workflow.Choose(*task.Workflow)
	if err != nil {
		return verdict.Errorf("%v", err)
	}
	temp, err := task.stepFolder()
	if err != nil {
		return verdict.Errorf("%v", err)
	}
	defer func() { _ = disk.RemoveAll(temp) }() // it lies in a folder that is removed too
	env := task.Env.In(task.Root)
	if _, err := task.launch(env, task.Root, nil); err != nil {
		return verdict.Errorf("%v", err)
	}
	limited, cancel := context.WithTimeout(ctx, task.Command.Timeout)
	defer cancel()

	output, obstacle := task.record(ctx), ""
	ran, err := plan.Run(limited, workflow.Host{
		Workspace: task.Root, Temp: temp, Env: env.List(), Log: output,
		Exec: func(ctx context.Context, step workflow.Command) (int, error) {
			last := &lastBytes{}
			argv := slices.Concat([]string{"/usr/bin/env", "--"}, step.Argv) // finds the shell on the step's PATH
			exit, err := task.exec(ctx, procs, proc.Command{Argv: argv, Dir: step.Dir, Env: step.Env, Stdout: io.MultiWriter(output, last), Hold: task.Lock})
			if n := len(last.kept); n > 0 && last.kept[n-1] != '\n' {
				fmt.Fprintln(output) // the lines that frame a step must start a line
			}
			if exit.Code != 0 && obstacle == "" {
				obstacle = obstacleIn(last, exit.Code)
			}
			return exit.Code, err
		},
	})
	err = errors.Join(err, output.stop())
	read, unstored := output.conclude(reading.Ending{})
	err = errors.Join(err, unstored)
	switch {
	case ctx.Err() != nil:
		return verdict.Interrupted(ctx)
	case limited.Err() != nil:
		return verdict.Result{Outcome: verdict.Failed, TimedOut: true, Reason: fmt.Sprintf("timed out after %s", task.Command.Timeout)}
	case err != nil:
		return verdict.Errorf("%v", err)
	}
	result := judgeWorkflow(ran, obstacle)
	for _, note := range ran.Notes {
		result.Notes = append(result.Notes, redact.Mask(note, task.Secrets))
	}
	result.Reason, result.Tests = redact.Mask(result.Reason, task.Secrets), read.Tests
	return result
}

// stepFolder makes a folder for the steps' scripts, in the one that confined commands get as TMPDIR.
func (t Task) stepFolder() (string, error) {
	if t.Confine == nil {
		return "", errors.New("a workflow's steps run only when they are confined")
	}
	confined, err := t.Confine(t.Root, proc.Command{Argv: []string{"/bin/sh"}, Dir: t.Root})
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(environ.Parse(confined.Env)["TMPDIR"], "steps-")
}

// obstacleIn says how this machine, and not the code, made a step fail, if its last output shows that.
func obstacleIn(last *lastBytes, exitCode int) string {
	said := strings.ToLower(string(last.kept))
	switch missing := last.missingProgram(); {
	case exitCode == exitNotFound && missing != "" && !strings.Contains(missing, "/"): // a path is the tree's own script
		return missing + " was not found on this machine"
	case strings.Contains(said, "read-only file system"), strings.Contains(said, `"no new privileges" flag`):
		return "a step needs to change this machine, which a confined one may not"
	}
	return ""
}

func judgeWorkflow(ran workflow.Result, obstacle string) verdict.Result {
	switch ran.Verification {
	case verdict.Pass:
		return verdict.Result{Outcome: verdict.Passed, ExitCode: &ran.ExitCode, Summary: ran.Summary}
	case verdict.Unknown:
		return verdict.Errorf("%s", ran.Summary)
	}
	result := verdict.Result{Outcome: verdict.Failed, ExitCode: &ran.ExitCode, TimedOut: ran.TimedOut, Reason: ran.Summary, FailedSteps: ran.FailedSteps()}
	if obstacle == "" && ran.Lacked != "" {
		obstacle = "a step failed without all that it has on GitHub"
	}
	if obstacle != "" { // later steps may have failed only for want of it
		result.Outcome, result.Reason = verdict.Error, obstacle+": "+ran.Summary
	}
	return result
}
