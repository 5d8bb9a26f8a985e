package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/door/route"
	"actiond/internal/forge/actions"
	"actiond/internal/heal/watch"
)

type watchOptions struct {
	request            watch.Request
	commit             string
	continuous, detach bool
}

func (a *app) watchCommand() *cobra.Command {
	var options watchOptions
	command := &cobra.Command{
		Use:   "watch",
		Short: "Wait for the next failure on GitHub Actions, and explain it",
		Long: `Watches GitHub Actions for runs that fail from now on; those already red never count. It only reads.
The daemon does the watching, so with --detach it goes on without this command.
With --commit it waits instead for the verdict on one commit, and needs no daemon.

Exit codes: 1 a run failed, 2 wrong usage or credentials, 3 ended without a verdict. Only --commit can pass with 0.`,
		Example: `  actiond watch --branch main
  actiond watch --repo acme/widgets --continuous --detach
  git push && actiond watch --commit HEAD`,
		RunE: func(command *cobra.Command, args []string) error {
			for name, value := range map[string]int{"interval": options.request.IntervalSeconds, "timeout": options.request.TimeoutMinutes} {
				if command.Flags().Changed(name) && value == 0 {
					return fault.New(fault.Usage, "--%s cannot be 0; leave it out for the default", name)
				}
			}
			if command.Flags().Changed("commit") {
				return a.awaitCommit(command.Context(), options)
			}
			return a.startWatch(command.Context(), options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.request.Repo, "repo", "", "the repository, as `OWNER/NAME` (default: this folder's remote)")
	flags.StringVar(&options.request.Branch, "branch", "", "only the runs of this branch")
	flags.StringVar(&options.request.Workflow, "workflow", "", "only the runs of this workflow: its file, name or id")
	flags.IntVar(&options.request.IntervalSeconds, "interval", 0, "`seconds` between polls, at least 5 (default: pollIntervalSeconds, 30)")
	flags.IntVar(&options.request.TimeoutMinutes, "timeout", 0, "`minutes` until it ends (default: watchTimeoutMinutes, 60)")
	flags.BoolVar(&options.continuous, "continuous", false, "go on after the first failure")
	flags.BoolVarP(&options.detach, "detach", "d", false, "print the watch's id and return")
	flags.StringVar(&options.commit, "commit", "", "wait for the verdict on this commit")
	command.AddCommand(a.watchControls()...)
	return command
}

func (a *app) watchControls() []*cobra.Command {
	showing := func(of route.Route[string, watch.View]) func(*cobra.Command, []string) error {
		return func(command *cobra.Command, args []string) error {
			return ask(command.Context(), a, of, args[0], func(out *screen, view watch.View) {
				out.detections(view)
				out.watch(view)
			})
		}
	}
	return []*cobra.Command{
		{Use: "list", Short: "List the watches", RunE: a.listWatches},
		{Use: "show ID", Short: "Show a watch and its latest detections", RunE: showing(route.GetWatch)},
		{Use: "cancel ID", Short: "End a watch", RunE: showing(route.CancelWatch)},
		{Use: "wait ID", Short: "Follow a watch to its end", RunE: func(command *cobra.Command, args []string) error {
			return a.followWatch(command.Context(), watch.View{JobID: args[0]})
		}},
	}
}

func (a *app) startWatch(ctx context.Context, options watchOptions) (err error) {
	request := options.request
	request.Env, request.Once = a.env.List(), new(!options.continuous)
	if request.Dir, err = a.getwd(); err != nil {
		return err
	}
	interruptible, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	view, err := route.StartWatch.Call(interruptible, a, request)
	if err != nil {
		return err
	}
	if options.detach {
		return a.report(view, func(out *screen) { out.watch(view) })
	}
	fmt.Fprintf(a.stderr, "watch %s on %s: %s\n", phrase.ShortID(view.JobID), view.Repo, logline.Clean(view.Status))
	if err = a.followWatch(interruptible, view); interruptible.Err() == nil {
		return err
	}
	stop()
	if view, err = route.CancelWatch.Call(ctx, a, view.JobID); err != nil {
		return err
	}
	return a.endWatch(view)
}

// followWatch prints each detection as it comes. Under --json there is one result, at the end.
func (a *app) followWatch(ctx context.Context, view watch.View) error {
	var all []actions.Detection
	for {
		// Coming back at each interval lets us tell of polls that fail.
		wait := watch.Wait{After: len(all), TimeoutSeconds: max(1, view.IntervalSeconds), Env: a.env.List()}
		next, err := route.AwaitWatch.Call(ctx, a, route.WatchWait{ID: view.JobID, Wait: wait})
		if err != nil {
			return err
		}
		if next.Watching && len(next.Detections) == 0 && next.Status != view.Status {
			fmt.Fprintln(a.stderr, logline.Clean(next.Status))
		}
		view, all = next, append(all, next.Detections...)
		if !a.json {
			if err := a.report(nil, func(out *screen) { out.detections(view) }); err != nil {
				return err
			}
		}
		if !view.Watching && len(all) >= view.Detected {
			view.Detections = all
			return a.endWatch(view)
		}
	}
}

// endWatch never exits with a pass: that nothing was seen to fail is no verdict.
func (a *app) endWatch(view watch.View) error {
	code := exitUnknown
	if view.Detected > 0 {
		code = exitFail
	}
	return a.conclude(code, view, func(out *screen) { out.watch(view) })
}

func (a *app) listWatches(command *cobra.Command, _ []string) error {
	return ask(command.Context(), a, route.ListWatches, nil, func(out *screen, watches []watch.View) {
		var rows [][]cell
		for _, view := range watches {
			subject := strings.Join(strings.Fields(view.Repo+" "+view.Branch+" "+view.Workflow), " ")
			rows = append(rows, []cell{{phrase.ShortID(view.JobID), faint}, {string(view.State), plain}, {subject, bold}, {ago(view.CreatedAt), faint}, {view.Status, plain}})
		}
		if out.table(rows); len(rows) == 0 {
			out.printf("no watches; `actiond watch` starts one\n")
		}
	})
}

func (a *app) awaitCommit(ctx context.Context, options watchOptions) error {
	request := options.request
	if options.detach || options.continuous || request.Branch != "" {
		return fault.New(fault.Usage, "--commit waits here for one verdict: leave out --detach, --continuous and --branch")
	}
	caller, err := a.gitHubCaller(true)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "waiting for GitHub's verdict on %s\n", logline.Clean(options.commit))
	answer, err := caller.AwaitCommit(ctx, request.Repo, options.commit,
		actions.WatchOptions{Workflow: request.Workflow, IntervalSeconds: request.IntervalSeconds, TimeoutMinutes: request.TimeoutMinutes})
	if err != nil {
		return err
	}
	return a.conclude(exitCodeOf(answer.Verification), answer, func(out *screen) {
		if answer.Diagnosis != nil {
			out.diagnosis(answer.Diagnosis.Diagnosis)
			out.printf("\n")
		} else if answer.DiagnosisError != "" {
			out.line(yellow, "no diagnosis: "+answer.DiagnosisError)
		}
		out.verdict(answer.Verification, answer.Summary)
		out.line(faint, answer.Repo+" · "+phrase.ShortID(answer.Commit))
	})
}

func (s *screen) watch(view watch.View) {
	s.printf("%s  %s\n", cell{strings.ToUpper(string(view.State)), bold}, view.Status)
	if view.Outage != nil {
		s.line(yellow, "the first of these polls failed "+ago(view.Outage.Since))
	}
	s.line(faint, fmt.Sprintf("watch %s · %s · %s · %s",
		phrase.ShortID(view.JobID), view.Repo, phrase.Count(view.Polls, "poll"), phrase.Count(view.Detected, "new failure")))
}

func (s *screen) detections(view watch.View) {
	for _, found := range view.Detections {
		s.line(bold+";"+red, found.Workflow+" failed on "+found.Branch)
		if found.Diagnosis != nil {
			s.diagnosis(*found.Diagnosis)
		} else if found.DiagnosisError != "" {
			s.line(yellow, "no diagnosis: "+found.DiagnosisError)
		}
		s.printf("%s\n\n", cell{"next: actiond diagnose " + found.RunURL, faint})
	}
}
