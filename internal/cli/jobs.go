package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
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
		Use: "list", Short: "List recent jobs",
		RunE: func(command *cobra.Command, _ []string) error {
			return ask(command.Context(), a, route.ListJobs, filter, func(out *screen, jobs []api.Action) {
				switch {
				case len(jobs) > 0:
					out.jobs(jobs)
				case filter == history.Filter{Limit: filter.Limit}:
					out.printf("No jobs. `actiond check` starts some.\n")
				default:
					out.printf("No job matches.\n")
				}
			})
		},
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
	s.table(rows)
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
		Use: "show ID", Short: "Show a job or a run",
		RunE: func(command *cobra.Command, args []string) error {
			err := ask(command.Context(), a, route.GetJob, args[0], (*screen).job)
			if fault.KindOf(err) != fault.NotFound {
				return err
			}
			return ask(command.Context(), a, route.GetRun, args[0], func(out *screen, run verdict.Run) {
				out.run(run)
				for _, job := range run.Jobs {
					out.line(faint, "job "+phrase.ShortID(job.ID)+" · "+job.Name)
				}
			})
		},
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
	s.table(rows)
	if job.Diagnosis != nil {
		s.printf("\n")
		s.explanation(*job.Diagnosis)
	}
}

func (a *app) waitCommand() *cobra.Command {
	var timeout time.Duration
	command := &cobra.Command{
		Use: "wait ID", Short: "Wait for a job or run, and exit with its verdict",
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if timeout < 0 {
				return fault.New(fault.Usage, "--timeout cannot be negative")
			}
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeoutCause(ctx, timeout, errors.New("no verdict yet after "+timeout.String()+"; the run goes on"))
				defer cancel()
			}
			return a.reportRun(follow(ctx, a, args[0], false, (*client.Client).Wait))
		},
	}
	command.Flags().DurationVar(&timeout, "timeout", 0, "give up after this `time`, such as 5m, with exit code 3")
	return command
}

func (a *app) retryCommand() *cobra.Command {
	return &cobra.Command{
		Use: "retry ID", Short: "Run a job, or what did not pass in a run, again on the same tree",
		RunE: func(command *cobra.Command, args []string) error {
			return a.reportRun(follow(command.Context(), a, args[0], true, (*client.Client).Retry))
		},
	}
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID", Short: "Stop a job or a run",
		RunE: func(command *cobra.Command, args []string) error {
			return ask(command.Context(), a, route.CancelRun, args[0], func(out *screen, run verdict.Run) {
				out.table(jobRows(run.Jobs))
			})
		},
	}
}

func (a *app) cleanupCommand() *cobra.Command {
	var days int
	var all bool
	command := &cobra.Command{
		Use: "cleanup", Short: "Delete old jobs, their logs and artifacts, and idle workspaces",
		RunE: func(command *cobra.Command, _ []string) error {
			if all && command.Flags().Changed("days") {
				return fault.New(fault.Usage, "--all deletes at any age; leave out either it or --days")
			}
			if dir, err := home.Find(a.env); all && err == nil {
				retention.MakeRoom(dir) // or the engine might not start
			}
			age := route.Age{Days: &days, All: all}
			return ask(command.Context(), a, route.CleanUp, age, func(out *screen, result api.Cleanup) {
				out.printf("%s\n", result.Message)
			})
		},
	}
	command.Flags().IntVar(&days, "days", api.DefaultCleanupDays, "keep what is newer than this; 0 keeps nothing that has ended")
	command.Flags().BoolVar(&all, "all", false, "delete at any age, and the artifacts of tags too")
	return command
}

func (a *app) approveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "approve ID", Short: "Let a job that needs approval go on, and wait for the verdict",
		Long: `Approves a job or, given a run, all its waiting jobs. The secrets that they need are
taken from this shell. It then waits like ` + "`actiond wait`" + `, and an interrupt leaves the job running.`,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			approved, err := route.ApproveJob.Call(ctx, a, route.Caller{ID: args[0], Env: a.env.List()})
			if err != nil {
				return err
			}
			return a.reportRun(follow(ctx, a, approved.RunID, false, (*client.Client).Wait))
		},
	}
}

func (a *app) testsCommand() *cobra.Command {
	var failed bool
	command := &cobra.Command{
		Use: "tests ID", Short: "List the tests of a job or a run, also while it runs",
		RunE: func(command *cobra.Command, args []string) error {
			reply, err := route.ListTests.Open(command.Context(), a, route.Tests{ID: args[0], Failed: failed})
			if err != nil {
				return err
			}
			defer reply.Close()
			tests := []history.Test{}
			for lines := json.NewDecoder(reply); ; {
				var test history.Test
				if err := lines.Decode(&test); errors.Is(err, io.EOF) {
					return a.report(tests, func(out *screen) { out.tests(tests) })
				} else if err != nil {
					return err
				}
				tests = append(tests, test)
			}
		},
	}
	command.Flags().BoolVar(&failed, "failed", false, "only those that failed")
	return command
}

func (s *screen) tests(tests []history.Test) {
	if len(tests) == 0 {
		s.printf("No such test has been reported.\n")
		return
	}
	styles := map[testrun.Outcome]style{testrun.Passed: green, testrun.Failed: red, testrun.Skipped: faint}
	rows := [][]cell{header("OUTCOME TIME CHECK UNIT TEST")}
	for _, test := range tests {
		text := test.ID
		if why, _, _ := strings.Cut(test.Message, "\n"); why != "" {
			text += ": " + why
		}
		rows = append(rows, []cell{
			{string(test.Outcome), styles[test.Outcome]}, {phrase.Duration(test.Duration), faint}, {test.Check, plain},
			{test.Unit, faint}, {text, plain},
		})
	}
	s.table(rows)
}
