package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/history"
	"actiond/internal/run/retention"
	"actiond/internal/sys/home"
)

func (a *app) listCommand() *cobra.Command {
	var filter history.Filter
	command := &cobra.Command{
		Use: "list", Short: "List recent jobs", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, _ []string) error {
			jobs, err := route.ListJobs.Call(ctx, engine, filter)
			if err != nil {
				return err
			}
			return a.report(jobs, func(out *screen) {
				switch {
				case len(jobs) > 0:
					out.jobs(jobs)
				case filter == history.Filter{Limit: filter.Limit}:
					out.printf("No jobs. `actiond check` starts some.\n")
				default:
					out.printf("No job matches.\n")
				}
			})
		}),
	}
	command.Flags().IntVarP(&filter.Limit, "limit", "n", 20, "how many to list, at most 1000")
	command.Flags().StringVar(&filter.Repo, "repo", "", "only this repository, by name")
	command.Flags().StringVar(&filter.Name, "check", "", "only this check")
	command.Flags().StringVar((*string)(&filter.Status), "status", "", "only pending, running, needs_approval, done, failed or cancelled")
	command.Flags().StringVar(&filter.Before, "before", "", "only jobs older than this one")
	return command
}

func (s *screen) jobs(jobs []api.Action) {
	rows := [][]cell{header("JOB RUN STATE CHECK REPOSITORY REF TOOK WHEN")}
	for _, job := range jobs {
		ref := cmp.Or(job.Branch, job.Tag, phrase.ShortID(job.CommitSHA))
		if job.Trial != "" {
			ref += " (fix: " + job.Trial + ")"
		}
		rows = append(rows, []cell{
			{phrase.ShortID(job.ID), plain}, {phrase.ShortID(job.RunID), faint},
			stateOf(job.Status, job.Outcome), {job.Name, bold},
			{job.Repo, plain}, {ref, plain}, {took(job), faint}, {ago(job.CreatedAt), faint},
		})
	}
	s.table(rows, 0)
}

func header(titles string) (row []cell) {
	for title := range strings.FieldsSeq(titles) {
		row = append(row, cell{title, faint})
	}
	return row
}

func took(job api.Action) string {
	if job.Cached {
		return "cached"
	}
	if job.StartedAt.IsZero() {
		return ""
	}
	return phrase.Duration(time.Duration(job.DurationMS) * time.Millisecond)
}

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show a job or a run", Args: oneID,
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, args []string) error {
			job, err := route.GetJob.Call(ctx, engine, args[0])
			if err == nil {
				return a.report(job, func(out *screen) { out.job(job) })
			}
			if fault.KindOf(err) != fault.NotFound {
				return err
			}
			run, err := route.GetRun.Call(ctx, engine, args[0])
			if err != nil {
				return err
			}
			return a.report(run, func(out *screen) {
				out.run(run)
				for _, job := range run.Jobs {
					out.printf("%s\n", out.paint(faint, "job "+phrase.ShortID(job.ID)+" · "+job.Name))
				}
			})
		}),
	}
}

func (s *screen) job(job api.Action) {
	rows := [][]cell{{{"check", faint}, {job.Name, bold}}, {{"state", faint}, stateOf(job.Status, job.Outcome)}}
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, []cell{{name, faint}, {value, plain}})
		}
	}
	add("reason", job.Progress)
	if job.Tests != nil {
		add("tests", job.Tests.String())
	}
	add("job", job.ID)
	add("run", job.RunID)
	add("part of a fix", job.Trial)
	add("cached from run", job.CachedFrom)
	add("worker", job.Worker)
	add("retry of", job.RetryOf)
	add("repository", job.Repo)
	add("ref", cmp.Or(job.Branch, job.Tag))
	add("commit", subjectOf(job.CommitSHA, job.Tree, job.Dirty)+"  "+job.Commit.Message)
	add("asked", ago(job.CreatedAt)+" ("+job.TriggerReason+")")
	add("took", took(job))
	for _, name := range job.Artifacts {
		add("artifact", job.ArtifactDir+"/"+name)
	}
	s.table(rows, 0)
	if job.Diagnosis != nil {
		s.printf("\n")
		_ = job.Diagnosis.WriteTerminal(s, s.colour) // Flush reports a failed write
	}
}

func (a *app) waitCommand() *cobra.Command {
	var timeout time.Duration
	command := &cobra.Command{
		Use: "wait ID", Short: "Wait for a job or run, and exit with its verdict", Args: oneID,
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, args []string) error {
			if timeout < 0 {
				return fault.New(fault.Usage, "--timeout cannot be negative")
			}
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeoutCause(ctx, timeout, errors.New("no verdict yet after "+timeout.String()+"; the run goes on"))
				defer cancel()
			}
			wait := func(ctx context.Context, follow client.Follow) (verdict.Run, error) {
				return engine.Wait(ctx, args[0], follow)
			}
			return a.reportRun(a.follow(ctx, engine, false, wait))
		}),
	}
	command.Flags().DurationVar(&timeout, "timeout", 0, "give up after this `time`, such as 5m, with exit code 3")
	return command
}

func (a *app) retryCommand() *cobra.Command {
	return &cobra.Command{
		Use: "retry ID", Short: "Run a job, or what did not pass in a run, again on the same tree", Args: oneID,
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, args []string) error {
			wait := func(ctx context.Context, follow client.Follow) (verdict.Run, error) {
				return engine.Retry(ctx, args[0], follow)
			}
			return a.reportRun(a.follow(ctx, engine, true, wait))
		}),
	}
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID", Short: "Stop a job or a run", Args: oneID,
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, args []string) error {
			run, err := route.CancelRun.Call(ctx, engine, args[0])
			if err != nil {
				return err
			}
			return a.report(run, func(out *screen) { out.table(jobRows(run.Jobs), 0) })
		}),
	}
}

func (a *app) cleanupCommand() *cobra.Command {
	var days int
	var all bool
	command := &cobra.Command{
		Use: "cleanup", Short: "Delete old jobs, their logs and artifacts, and idle workspaces", Args: cobra.NoArgs,
		PreRunE: func(command *cobra.Command, _ []string) error {
			if all && command.Flags().Changed("days") {
				return fault.New(fault.Usage, "--all deletes at any age; leave out either it or --days")
			}
			if dir, err := home.Find(a.env); all && err == nil {
				retention.MakeRoom(dir) // or the engine might not start
			}
			return nil
		},
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, _ []string) error {
			result, err := route.CleanUp.Call(ctx, engine, route.Age{Days: &days, All: all})
			if err != nil {
				return err
			}
			return a.report(result, func(out *screen) { out.printf("%s\n", result.Message) })
		}),
	}
	command.Flags().IntVar(&days, "days", api.DefaultCleanupDays, "keep what is newer than this; 0 keeps nothing that has ended")
	command.Flags().BoolVar(&all, "all", false, "delete at any age, and the artifacts of tags too")
	return command
}
