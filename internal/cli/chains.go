package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/fix/fixer"
	"actiond/internal/heal"
	"actiond/internal/heal/chain"
	"actiond/internal/sys/home"
)

func (a *app) chainsCommand() *cobra.Command {
	list := a.listChainsCommand()
	command := &cobra.Command{
		Use: "chains", Short: "Show and steer the healing of GitHub workflows", RunE: list.RunE,
		Long: `A chain is the attempts to heal one failing workflow on one branch. The service starts chains for the
repositories in GH_REPO (beside GH_OC_AUTO) or under "healing" in config.json, for workflows with the line "# self-heal: true".`,
	}
	command.Flags().AddFlagSet(list.Flags())
	steer := func(name, short, done string, order route.ChainCommand) *cobra.Command {
		return a.chainCommand(name, short, func(ctx context.Context, id int64) error {
			result, err := order.Call(ctx, a, id)
			return a.reportChainResult(result, err, cmp.Or(result.IssueURL, result.Message, fmt.Sprintf("Chain %d %s.", id, done)))
		})
	}
	command.AddCommand(list,
		a.chainCommand("get", "Show a chain with its diagnosis and attempts", func(ctx context.Context, id int64) error {
			return ask(ctx, a, route.GetChain, id, (*screen).chain)
		}),
		steer("pause", "Keep a chain from acting", "is paused", route.PauseChain),
		steer("resume", "Let a paused chain go on", "goes on", route.ResumeChain),
		steer("retry", "Start a chain's next attempt now", "is due now", route.RetryChain),
		steer("issue", "Open a chain's issue now", "has its issue", route.OpenChainIssue),
		&cobra.Command{
			Use: "config KEY VALUE", Short: `Override gh_oc_auto or retry_delays_min; the value "" undoes that`,
			RunE: func(command *cobra.Command, args []string) error {
				result, err := route.SetHealing.Call(command.Context(), a, heal.Setting{Key: args[0], Value: args[1]})
				return a.reportChainResult(result, err, "Stored.")
			},
		},
		&cobra.Command{Use: "health", Short: "Say whether healing works, and with which settings", RunE: a.chainHealth},
	)
	return command
}

func (a *app) listChainsCommand() *cobra.Command {
	var filter route.ChainFilter
	command := &cobra.Command{
		Use: "list", Short: "List the chains",
		RunE: func(command *cobra.Command, _ []string) error {
			return ask(command.Context(), a, route.ListChains, filter, (*screen).chains)
		},
	}
	command.Flags().StringVar((*string)(&filter.State), "state", "",
		"only running, waiting, fix_error, paused, done or exhausted")
	return command
}

func (a *app) chainCommand(name, short string, run func(context.Context, int64) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " ID", Short: short,
		RunE: func(command *cobra.Command, args []string) error {
			id, err := strconv.ParseInt(strings.TrimPrefix(args[0], "#"), 10, 64)
			if err != nil {
				return fault.New(fault.Usage, "a chain's id is a whole number, not %.40q; `actiond chains list` shows them", args[0])
			}
			return run(command.Context(), id)
		},
	}
}

func (a *app) reportChainResult(result heal.Answer, err error, done string) error {
	switch {
	case err != nil:
		return err
	case result.OK:
		return a.say(result, "%s", done)
	case a.json:
		return a.conclude(exitUsage, result, nil)
	}
	return fault.New(fault.Usage, "%s", cmp.Or(result.Message, result.Reason))
}

func (a *app) chainHealth(command *cobra.Command, _ []string) error {
	health, err := route.HealingHealth.Call(command.Context(), a, nil)
	if err != nil {
		return err
	}
	return a.conclude(failUnless(health.OK), health, func(out *screen) { out.chainHealth(health) })
}

// warnAboutHealing tells whoever starts the service what would otherwise show at the first failure.
func (a *app) warnAboutHealing(ctx context.Context, dir home.Dir) {
	health, _ := route.HealingHealth.Call(ctx, client.Existing(dir), nil) // it runs, and that is all that was asked for
	for _, problem := range health.Problems {
		a.tell("healing: %s", problem)
	}
}

func chainState(state chain.State) cell {
	styles := map[chain.State]style{
		chain.StateDone: green, chain.StateExhausted: red, chain.StateFixError: yellow, chain.StatePaused: faint,
	}
	return cell{string(state), styles[state]}
}

func (s *screen) chains(chains []chain.View) {
	const summaryWidth = 70
	if len(chains) == 0 {
		s.printf("No chains to show. `actiond chains health` says what is being healed.\n")
		return
	}
	rows := [][]cell{header("ID STATE PHASE REPOSITORY BRANCH WORKFLOW ATTEMPTS SUMMARY")}
	for _, c := range chains {
		rows = append(rows, []cell{
			{fmt.Sprint(c.ID), plain}, chainState(c.State), {c.Phase.Words(), plain},
			{c.Repo, plain}, {c.HeadBranch, plain}, {c.WorkflowName, plain},
			{fmt.Sprint(c.AttemptsMade), plain}, {logline.Shorten(c.Summary, summaryWidth), faint},
		})
	}
	s.table(rows)
}

func orEmpty(text *string) string { return *cmp.Or(text, new(string)) }

func (s *screen) chain(c chain.Detail) {
	s.printf("Chain %d is %s: %s\n", c.ID, chainState(c.State), c.Summary)
	s.facts("Phase", c.Phase.Words(), "Repository", c.Repo, "Branch", c.HeadBranch, "Workflow", c.WorkflowPath,
		"Run", c.RunURL, "Next step", orEmpty(c.NextRetryAt),
		"Pull request", c.PullRequestURL, "Issue", orEmpty(c.IssueURL), "Last error", orEmpty(c.LastError))
	if c.Diagnosis != nil {
		s.printf("\n")
		s.diagnosis(*c.Diagnosis)
	}
	for _, attempt := range c.Attempts {
		s.printf("\n")
		s.line(bold, fmt.Sprintf("Attempt %d, a %s: %s", attempt.Number, attempt.Kind, attempt.Status))
		var spent string
		if attempt.AgentRuns > 0 {
			spent = fmt.Sprintf("%.1f s, %s", attempt.Seconds, phrase.Count(attempt.AgentRuns, "agent run"))
		}
		if attempt.InputTokens+attempt.OutputTokens > 0 {
			spent += fmt.Sprintf(", %d tokens in, %d out, %.2f USD", attempt.InputTokens, attempt.OutputTokens, attempt.CostUSD)
		}
		s.facts("Reasons", strings.Join(attempt.Reasons, "; "), "Guard", attempt.Guard, "Checks", attempt.Proof,
			"Evidence", fixer.Evidence(attempt.Evidence).Words(), "Spent", spent,
			"Patch", attempt.PatchFile, "Commit", attempt.Commit, "Pull request", attempt.PullRequestURL, "CI", attempt.CIRunURL)
	}
}

func (s *screen) chainHealth(health heal.Health) {
	var counts, overrides []string
	for _, state := range chain.States() {
		if count := health.Chains[string(state)]; count > 0 {
			counts = append(counts, fmt.Sprint(count, " ", state))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(health.Overrides)) {
		overrides = append(overrides, key+"="+health.Overrides[key])
	}
	if len(health.Repos) == 0 {
		s.printf("Nothing is being healed. That takes a configured repository and `actiond start`; see `actiond chains --help`.\n")
	} else {
		s.facts("Repositories", strings.Join(health.Repos, ", "), "Webhook", cmp.Or(health.WebhookURL, "none"), "Polling", fmt.Sprintf("every %v s", health.Tick),
			"Workflows with", health.Marker, "Automatic fixes", fmt.Sprint(health.Auto), "Delays in minutes", strings.Trim(fmt.Sprint(health.RetryDelaysMin), "[]"),
			"Agent runs left", fmt.Sprint(health.AgentRunsLeft), "Latest event", orEmpty(health.LatestEvent))
	}
	s.facts("Chains", strings.Join(counts, ", "), "Overrides", strings.Join(overrides, " "))
	for _, problem := range health.Problems {
		s.line(red, "✗ "+problem)
	}
}
