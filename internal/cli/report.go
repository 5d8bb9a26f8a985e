package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"actiond/internal/core/phrase"
	"actiond/internal/door/route"
	"actiond/internal/history/runreport"
)

func (a *app) reportCommand() *cobra.Command {
	var query runreport.Query
	command := &cobra.Command{
		Use: "report [COMMIT]", Short: "Say which of the latest commits are verified, and by what",
		Long: "A commit's verdict comes only from stored jobs on its exact tree. Nothing is run, and the exit code is 0 whatever the verdict.",
		RunE: func(command *cobra.Command, args []string) (err error) {
			if len(args) > 0 {
				query.Commit = args[0]
			}
			query.Env = a.env.List()
			if query.Dir, err = a.getwd(); err != nil {
				return err
			}
			return ask(command.Context(), a, route.Report, query, (*screen).runReport)
		},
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
	s.table(rows)
	s.printf("\n%s: %s\n", phrase.ShortID(run.WhatChanged[0].CommitSHA), run.Verification.Detail)
	rows = nil
	for _, one := range run.Verification.Checks {
		rows = append(rows, []cell{judged(one.Status), {one.Name, plain}, {string(one.Tier), faint}, {phrase.ShortID(one.JobID), faint}, {one.Cause, plain}})
	}
	s.table(rows)
	s.printf("\nConfidence is %s: %s\n", run.Trust.Confidence, run.Trust.Detail)
	for _, limitation := range run.Limitations {
		s.line(faint, "Note: "+limitation)
	}
}

func (a *app) handoffCommand() *cobra.Command {
	var note runreport.Note
	command := &cobra.Command{
		Use: "handoff", Short: "Write down what the next person or agent needs to go on, as Markdown",
		RunE: func(command *cobra.Command, _ []string) (err error) {
			note.Env = a.env.List()
			if note.Dir, err = a.getwd(); err != nil {
				return err
			}
			return ask(command.Context(), a, route.Handoff, note, func(out *screen, pack runreport.Handoff) {
				fmt.Fprint(out, pack.Markdown)
			})
		},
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
