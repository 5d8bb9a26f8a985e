package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/door/route"
	"actiond/internal/forge/actions"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

func addRunFlags(command *cobra.Command, question *actions.Question) {
	flags := command.Flags()
	flags.StringVar(&question.Repo, "repo", "", "the repository on GitHub, as `OWNER/NAME` (default: this folder's remote)")
	flags.Int64Var(&question.RunID, "run", 0, "the `id` of a GitHub Actions run (default: the latest failure)")
	flags.StringVar(&question.Job, "job", "", "only the jobs with this `text` in their name")
	flags.StringVar(&question.Branch, "branch", "", "look for the latest failure on this branch (default: the current one; with --repo, any)")
	flags.StringVar(&question.Workflow, "workflow", "", "look for the latest failure of this workflow: its file, name or id")
}

// namesRun reports whether the arguments mean a run on GitHub, and not a log or a job of ours.
func namesRun(args []string) bool {
	return len(args) == 0 || (strings.Contains(args[0], "://") || strings.Contains(args[0], "/actions/runs/")) && !disk.StampOf(args[0]).Exists()
}

func (a *app) diagnoseRun(command *cobra.Command, args []string, options diagnoseOptions) error {
	if options.baseline != "" {
		return fault.New(fault.Usage, "--baseline is for log files: a run is compared with its workflow's last green one")
	}
	question := options.run
	question.URL, question.MaxChars = strings.Join(args, ""), options.maxChars
	if command.Flags().Changed("max-lines") { // otherwise config.json decides
		question.MaxLines = options.maxLines
	}
	caller, err := a.gitHubCaller(!options.noLedger)
	if err != nil {
		return err
	}
	answer, err := caller.Diagnose(command.Context(), question)
	if err != nil && len(args) == 0 && options.run == (actions.Question{}) {
		return fault.New(fault.KindOf(err), "%v\nThat was for GitHub Actions. For a log, name its file, - for standard input, or a job from `actiond list`.", err)
	} else if err != nil {
		return err
	}
	return a.report(answer, func(out *screen) { out.diagnosis(answer.Diagnosis) })
}

// gitHubCaller asks GitHub from this process. The daemon is started only to record a failure.
func (a *app) gitHubCaller(ledger bool) (caller actions.Caller, err error) {
	dir, err := home.Find(a.env)
	if err != nil {
		return caller, err
	}
	if caller.Dir, err = a.getwd(); err != nil {
		return caller, err
	}
	if ledger {
		caller.Record = func(ctx context.Context, report finding.Sighted) (finding.Explanation, error) {
			engine, err := a.client(ctx)
			if err != nil {
				return report.Job, err
			}
			return route.RecordFindings.Call(ctx, engine, report)
		}
	}
	caller.Env = a.env.List()
	caller.Settings, err = config.Load(config.Path(dir, dir.DaemonEnv(a.env)))
	return caller, err
}
