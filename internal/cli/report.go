package cli

import (
	"context"

	"github.com/spf13/cobra"

	"actiond/internal/core/phrase"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/history/runreport"
)

func (a *app) reportCommand() *cobra.Command {
	var query runreport.Query
	command := &cobra.Command{
		Use: "report [COMMIT]", Short: "Say which of the latest commits are verified, and by what", Args: cobra.MaximumNArgs(1),
		Long: "A commit's verdict comes only from stored jobs on its exact tree. Nothing is run, and the exit code is 0 whatever the verdict.",
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, args []string) (err error) {
			if len(args) > 0 {
				query.Commit = args[0]
			}
			query.Env = a.env.List()
			if query.Dir, err = a.getwd(); err != nil {
				return err
			}
			run, err := route.Report.Call(ctx, engine, query)
			if err != nil {
				return err
			}
			return a.report(run, func(out *screen) { out.runReport(run) })
		}),
	}
	command.Flags().IntVarP(&query.Limit, "limit", "n", runreport.DefaultCommits, "how many commits")
	command.Flags().StringVar(&query.TaskID, "task", "", "the `id` of the task that the work is for")
	command.Flags().StringVar(&query.ProjectID, "project", "", "the `id` of its project")
	return command
}

func (s *screen) runReport(run runreport.Report) {
	rows := [][]cell{header("COMMIT VERDICT AUTHOR SUBJECT")}
	for _, change := range run.WhatChanged {
		rows = append(rows, []cell{{phrase.ShortID(change.CommitSHA), plain}, judged(change.Verification), {change.Author, faint}, {change.Message, plain}})
	}
	s.table(rows, 0)
	s.printf("\n%s: %s\n", phrase.ShortID(run.WhatChanged[0].CommitSHA), run.Verification.Detail)
	rows = nil
	for _, one := range run.Verification.Checks {
		rows = append(rows, []cell{judged(one.Status), {one.Name, plain}, {string(one.Tier), faint}, {phrase.ShortID(one.JobID), faint}, {one.Cause, plain}})
	}
	s.table(rows, 0)
	s.printf("\nConfidence is %s: %s\n", run.Trust.Confidence, run.Trust.Detail)
	for _, limitation := range run.Limitations {
		s.printf("%s\n", s.paint(faint, "Note: "+limitation))
	}
}

func (a *app) handoffCommand() *cobra.Command {
	var note runreport.Note
	command := &cobra.Command{
		Use: "handoff", Short: "Write down what the next person or agent needs to go on, as Markdown", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, _ []string) (err error) {
			note.Env = a.env.List()
			if note.Dir, err = a.getwd(); err != nil {
				return err
			}
			pack, err := route.Handoff.Call(ctx, engine, note)
			if err != nil {
				return err
			}
			return a.report(pack, func(out *screen) { out.printf("%s", pack.Markdown) })
		}),
	}
	flags := command.Flags()
	flags.StringVar(&note.TaskID, "task", "", "the task's `id` (default: the one in HEAD's subject)")
	flags.StringVar(&note.FromAgent, "from", "", "who hands over")
	flags.StringVar(&note.ToAgent, "to", "", "who goes on")
	flags.StringVar(&note.Goal, "goal", "", "what the work is for")
	flags.StringVar(&note.NextAction, "next", "", "what to do next")
	flags.StringVar(&note.PendingWork, "pending", "", "what is left, separated by commas")
	flags.Float64Var(&note.TTLHours, "ttl-hours", runreport.DefaultTTLHours, "how many `hours` the handoff holds")
	return command
}
