package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"actiond/internal/core/verdict"
	"actiond/internal/logs/joblog"
	"actiond/internal/run/plan"
	"actiond/internal/run/runner"
	"actiond/internal/sys/world"
)

var errSetupFailed = errors.New("set-up failed")

type setupFailure struct {
	result    verdict.Result
	outputDir string
}

// SetUp makes the order's own workspace ready for all the checks of its plan, and runs none of them.
// The logs go into that folder. A set-up that fails is no error.
func (e *Executor) SetUp(ctx context.Context, order Order, logs string) error {
	all := Item{}
	for _, c := range order.Plan.Checks {
		all.Check.Setups = append(all.Check.Setups, c.Setups...)
	}
	order.Jobs = []Item{all}
	x := e.newExecution(order, unobserved{})
	x.setupLogs = logs
	x.prepare(world.WithCaller(ctx, order.Plan.Limits))
	return cmp.Or(context.Cause(ctx), x.failure)
}

type unobserved struct{ Observer } // set-ups tell only of waiting

func (unobserved) Waiting(Item, string) {}

// setUp runs the set-ups that the jobs need and the workspace lacks. They run
// one at a time and before any check, so that each one's outputs are known.
func (x *execution) setUp(ctx context.Context) error {
	x.setups, x.installs = map[string]setupFailure{}, map[string]install{}
	if err := x.workspace.DropSetups(ctx, x.Plan.SetupNames); err != nil {
		return err
	}
	for i, setup := range x.Plan.Setups {
		users := slices.DeleteFunc(slices.Clone(x.Jobs), func(job Item) bool {
			return !slices.Contains(job.Check.Setups, setup.Name) || x.failedSetup(job) != ""
		})
		if len(users) == 0 || x.isInstalled(setup) {
			continue
		}
		announce := func() {
			for _, job := range users {
				x.observer.Waiting(job, verdict.WaitingForSetup(setup.Name))
			}
		}
		outputDir := filepath.Join(cmp.Or(x.setupLogs, x.home.Job(users[0].ID)), fmt.Sprintf("setup-%d", i+1))
		run := func(task runner.Task) verdict.Result { return x.runTask(ctx, users[0].ID, announce, task) }
		var result verdict.Result
		err := x.workspace.SetUp(ctx, setup.Setup, setup.Key, func() error {
			if err := x.bringIncluded(); err != nil {
				return err
			}
			task := runner.Task{Command: setup.Command, Env: plan.SetupEnv(setup.Command, x.Caller), OutputDir: outputDir}
			if result = x.install(setup, task, run); result.Outcome != verdict.Passed {
				return errSetupFailed
			}
			return nil
		})
		if err != nil && !x.workspace.Intact() {
			return errors.New(workspaceLost().Reason)
		}
		if errors.Is(err, errSetupFailed) {
			x.setups[setup.Name] = setupFailure{result: result, outputDir: outputDir}
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) failedSetup(job Item) string {
	for _, name := range job.Check.Setups {
		if _, failed := x.setups[name]; failed {
			return name
		}
	}
	return ""
}

// setupResult gives a job whose set-up failed that set-up's log as its own.
func (x *execution) setupResult(job Item) (verdict.Result, bool) {
	name := x.failedSetup(job)
	if name == "" {
		return verdict.Result{}, false
	}
	failure, dir := x.setups[name], x.home.Job(job.ID)
	if os.MkdirAll(dir, 0o700) == nil {
		_ = os.Link(joblog.Path(failure.outputDir), joblog.Path(dir)) // it may have printed nothing
	}
	result := failure.result
	result.Outcome, result.FailedSetup = verdict.Error, name
	result.Reason = fmt.Sprintf("%s failed before the check: %s", name, result.Reason)
	return result, true
}
