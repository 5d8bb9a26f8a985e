package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/core/shell"
	"actiond/internal/core/verdict"
	"actiond/internal/fix/agent"
	"actiond/internal/fix/fixer"
	"actiond/internal/run/engine"
)

func (a *app) fixCommand() *cobra.Command {
	var order fixer.Order
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "fix [NAME...]",
		Short: "Fix what fails with the project's tools or a coding agent, and prove the patch",
		Long: `Checks the working tree. The project's own formatters, linters and generators mend what they
can, with no model. What remains goes to a confined coding agent in a throw-away copy; its
patch is searched for cheating, proved on a clean copy, and tested by a second opinion. The
patch is saved; your files change only with --apply.

Exit codes: 0 fixed or nothing to fix, 1 not fixed, 2 wrong usage or configuration, 3 unknown.`,
		Example: `  actiond fix --apply
  actiond fix --agent claude
  actiond fix --agent-command 'my-agent --stdin'`,
		RunE: func(command *cobra.Command, names []string) error {
			if command.Flags().Changed("agent-command") && strings.TrimSpace(order.Command) == "" {
				return a.reportFix(fixer.Result{}, fault.New(fault.Usage, "--agent-command is empty"))
			}
			if order.Rounds < 1 || timeout <= 0 {
				return a.reportFix(fixer.Result{}, fault.New(fault.Usage, "--rounds and --timeout must be above 0"))
			}
			order.Names, order.Timeout, order.Env = names, timeout.Seconds(), a.env.List()
			return a.reportFix(a.fix(command.Context(), order))
		},
	}
	flags := command.Flags()
	flags.StringVar(&order.Agent, "agent", "", "the agent: "+strings.Join(agent.Names(), ", ")+" (default opencode)")
	flags.StringVar(&order.Command, "agent-command", "",
		"a shell command to run as the agent; it gets the briefing on stdin")
	flags.BoolVar(&order.Apply, "apply", false, "write a proved fix to the working tree, if that has not changed")
	flags.IntVar(&order.Rounds, "rounds", fixer.DefaultRounds, "how often the agent may run, a second opinion included")
	flags.BoolVar(&order.NoAgent, "no-agent", false, "use only the project's own tools")
	flags.BoolVar(&order.NoSecondOpinion, "no-second-opinion", false, "do not have a fresh run of the agent write tests for the patch")
	flags.DurationVar(&timeout, "timeout", fixer.DefaultAgentTimeout, "how long each try may take")
	command.MarkFlagsMutuallyExclusive("agent", "agent-command", "no-agent")
	return command
}

func (a *app) fix(ctx context.Context, order fixer.Order) (fixer.Result, error) {
	via, err := a.client()
	if err != nil {
		return fixer.Result{}, err
	}
	if order.Dir, err = a.getwd(); err != nil {
		return fixer.Result{}, err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends us at once
	live := &liveView{to: a.stderr}
	defer live.draw(verdict.Run{})
	return via.Fix(ctx, order, func(progress engine.Progress) {
		if progress.Run != nil && a.stderr.terminal {
			live.draw(*progress.Run)
		} else if progress.Step != "" {
			live.draw(verdict.Run{})
			fmt.Fprintln(a.stderr, progress.Step)
		}
	})
}

func (a *app) reportFix(result fixer.Result, cause error) error {
	if cause != nil {
		if result.Outcome == "" {
			result = fixer.Result{Outcome: fixer.Unfixed, Reasons: []string{cause.Error()}}
		}
		if a.json || result.Outcome == fixer.Fixed {
			_ = a.report(result, func(out *screen) { out.fix(result) }) // the cause is the better error
		}
		if result.Outcome == fixer.Fixed && fault.KindOf(cause) == fault.Conflict { // proved but not applied, which is no wrong usage
			a.tell("%v", cause)
			return exitFail
		}
		return cause
	}
	if err := a.report(result, func(out *screen) { out.fix(result) }); err != nil {
		return err
	}
	switch {
	case result.Outcome == fixer.Fixed || result.Outcome == fixer.NothingToFix:
		return nil
	case result.Unknown:
		return exitUnknown
	}
	return exitFail
}

func (s *screen) fix(result fixer.Result) {
	heading := map[fixer.Outcome]cell{
		fixer.Fixed: {"✓ fixed", green}, fixer.NothingToFix: {"✓ nothing to fix", green}, fixer.NeedsReview: {"! needs review", yellow},
		fixer.Rejected: {"✗ rejected", red}, fixer.Unfixed: {"✗ unfixed", red},
	}[result.Outcome]
	if result.Answer != "" && result.Outcome == fixer.Unfixed {
		heading = cell{"! no fix offered", yellow}
	}
	spent := phrase.Duration(time.Duration(result.Millis) * time.Millisecond)
	if tokens := result.Usage.InputTokens + result.Usage.OutputTokens; tokens > 0 {
		spent += fmt.Sprintf(", %d tokens", tokens)
	}
	if result.Usage.CostUSD > 0 {
		spent += fmt.Sprintf(", $%.2f", result.Usage.CostUSD)
	}
	if len(result.Trials) == 0 {
		spent = ""
	}
	s.table([][]cell{{heading, {spent, faint}}})
	for _, reason := range result.Reasons {
		s.printf("  %s\n", reason)
	}
	var said string
	if len(result.Rounds) > 0 && result.Answer == "" { // an answer is among the reasons
		said = result.Rounds[len(result.Rounds)-1].Message
	}
	opinion := cmp.Or(result.Opinion, &fixer.Opinion{})
	var runs []string
	for _, id := range result.Trials {
		runs = append(runs, phrase.ShortID(id))
	}
	files := strings.Join(result.Files[:min(len(result.Files), maxListedFiles)], " ")
	s.facts("evidence", result.Evidence.Words(), "agent said", said, "files", files, "patch", result.Patch,
		"its tests", opinion.Tests, "runs", strings.Join(runs, " "), "logs", result.Logs)
	if next := afterFix(result); next != "" {
		s.line(plain, next)
	}
}

// afterFix says what became of the user's files, and what to do now.
func afterFix(result fixer.Result) string {
	const unchanged = "Nothing was applied. "
	take := "run this at the top of the repository:\n  git apply " + shell.Quote(result.Patch)
	switch {
	case result.Applied:
		return "Applied to the working tree; nothing is staged or committed."
	case result.Outcome == fixer.NothingToFix:
		return ""
	case result.Offer() != "":
		return unchanged + result.Offer() + ", " + take
	case result.Outcome == fixer.Rejected:
		return unchanged + "Do not apply this patch. `actiond check` shows what still fails."
	}
	return unchanged + "`actiond check` shows what does not pass."
}

const maxListedFiles = 20
