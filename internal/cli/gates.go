package cli

import (
	"context"

	"github.com/spf13/cobra"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
)

func (a *app) profileCommand() *cobra.Command {
	return &cobra.Command{
		Use: "profile [fast|full|release]", Short: "Show or set the default profile", Args: cobra.MaximumNArgs(1), ValidArgs: check.Profiles(),
		Long: "Shows or sets the profile of every run that names none. For one run, use `actiond check --profile`.",
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, args []string) (err error) {
			var profile api.Profile
			if len(args) == 0 {
				profile, err = route.GetProfile.Call(ctx, engine, nil)
			} else {
				profile, err = route.SetProfile.Call(ctx, engine, api.Profile{Profile: args[0]})
			}
			if err != nil {
				return err
			}
			return a.report(profile, func(out *screen) { out.printf("%s: %s\n", out.paint(bold, profile.Profile), profile.Description) })
		}),
	}
}

func (a *app) approveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "approve ID", Short: "Let a job that needs approval go on, and wait for the verdict", Args: oneID,
		Long: `Approves a job or, given a run, all its waiting jobs. The secrets that they need are
taken from this shell. It then waits like ` + "`actiond wait`" + `, and an interrupt leaves the job running.`,
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, args []string) error {
			approved, err := route.ApproveJob.Call(ctx, engine, route.Caller{ID: args[0], Env: a.env.List()})
			if err != nil {
				return err
			}
			wait := func(ctx context.Context, follow client.Follow) (verdict.Run, error) {
				return engine.Wait(ctx, approved.RunID, follow)
			}
			return a.reportRun(a.follow(ctx, engine, false, wait))
		}),
	}
}
