package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/door/client"
	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/run/engine"
)

func (a *app) checkCommand() *cobra.Command {
	var request engine.Request
	var base string
	var watch bool
	command := &cobra.Command{
		Use:   "check [NAME...]",
		Short: "Give a verdict on the working tree, exactly as it is",
		Long: `Runs the repository's checks on a snapshot of the working tree: tracked and untracked
files, but not ignored ones. Your files, index and refs are never touched. A check that
has passed runs again only when something that it read has changed, and then only the
packages or test files that this can affect. ` + "`actiond why`" + ` says which and why.
The first check in a repository also says what it found and what to do next, on stderr.

Exit codes: 0 pass, 1 fail, 2 wrong usage or configuration, 3 unknown.`,
		Example: `  actiond check                    # everything that applies
  actiond check go-lint --force    # one check, whatever the cache holds
  actiond check --fail-fast        # stop at the first failure
  actiond check --base main        # fail only for what main does not have
  actiond check --watch            # again after each edit
  actiond check --rev origin/main  # a commit instead of the working tree`,
		RunE: func(command *cobra.Command, names []string) error {
			request.Names = names
			switch {
			case command.Flags().Changed("base") && (base == "" || request.FailFast || request.Workflow != ""):
				return fault.New(fault.Usage, "--base takes a revision, and compares all failures; leave out --fail-fast and --workflow")
			case watch && request.Rev != "":
				return fault.New(fault.Usage, "--watch follows the working tree; leave out --rev")
			case watch:
				return a.checkEachEdit(command.Context(), request, base)
			}
			if !a.json {
				request.Introduce, a.welcome = true, &welcome{to: a.stderr}
			}
			run, err := a.check(command.Context(), request, base)
			defer a.suggest(run.NextSteps())
			return a.reportRun(run, err)
		},
	}
	command.Flags().StringVar(&request.Rev, "rev", "", "check this commit instead of the working tree")
	command.Flags().StringVar(&base, "base", "", "fail only for the failures that this `revision` does not have")
	command.Flags().BoolVar(&watch, "watch", false, "check again after each edit, until interrupted")
	command.Flags().StringVar(&request.Profile, "profile", "", "the checks of this profile: fast, full or release")
	command.Flags().BoolVar(&request.Force, "force", false, "run the checks even where a pass is cached")
	command.Flags().BoolVar(&request.FailFast, "fail-fast", false, "stop at the first failed test or check")
	command.Flags().BoolVar(&request.Failed, "failed", false, "run only what failed last; no verdict on the tree")
	command.Flags().BoolVar(&request.Affected, "affected", false, "run only the tests that your edits reach; no verdict on the tree")
	command.Flags().StringVar(&request.Workflow, "workflow", "", "run the commands of a job in this GitHub Actions `file`, confined, instead of the checks")
	command.Flags().StringVar(&request.Job, "job", "", "the `id` of that job, or its name on GitHub, if the workflow has several")
	command.Flags().StringToStringVar(&request.Matrix, "matrix", nil, "choose its matrix entry by `KEY=VALUE`; may be repeated")
	command.Flags().StringVar(&request.Event, "event", "",
		"run it for this `trigger`, such as pull_request (default push)")
	return command
}

func (a *app) check(ctx context.Context, request engine.Request, base string) (_ verdict.Run, err error) {
	if request.Dir, err = a.getwd(); err != nil {
		return verdict.Run{}, err
	}
	a.showsLate = base != "" // only the comparison tells which failures matter
	return follow(ctx, a, request, base == "",
		func(via *client.Client, ctx context.Context, request engine.Request, how client.Follow) (verdict.Run, error) {
			how.Base = base
			return via.Check(ctx, request, how)
		})
}

// builtinCommand is how a built-in check reaches its Go code.
func (a *app) builtinCommand() *cobra.Command {
	return &cobra.Command{
		Use: "builtin NAME [ARG...]", Hidden: true, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			err := ecosystem.RunHelper(command.Context(), ".", a.stdout.WriteCloser, args[0], args[1:])
			if errors.Is(err, helper.ErrFailed) {
				return exitFail
			}
			return err
		},
	}
}
