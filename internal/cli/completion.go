package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/check"
	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/door/agentsetup"
	"actiond/internal/door/mcp"
	"actiond/internal/door/route"
	"actiond/internal/fix/agent"
	"actiond/internal/history"
	"actiond/internal/logs/daemonlog"
)

// offerCompletions tells the shell what each argument may be. Elsewhere it offers files only as the value of a flag.
func (a *app) offerCompletions(root *cobra.Command) {
	arguments := map[string]cobra.CompletionFunc{"diagnose": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)}
	for _, path := range []string{"show", "log", "wait", "cancel", "retry", "approve", "open"} {
		arguments[path] = completing(a.recentJobs)
	}
	for _, path := range []string{"check", "fix", "plugins enable", "plugins disable"} {
		arguments[path] = completing(a.checkNames)
	}
	flags := map[string][]string{
		"profile": check.Profiles(), "agent": agent.Names(), "mcp": agentsetup.Clients(), "toolsets": mcp.Toolsets(),
		"layer": daemonlog.Layers(),
	}
	for _, status := range verdict.Statuses() {
		flags["status"] = append(flags["status"], string(status))
	}
	walk(root, func(command *cobra.Command) {
		if complete := arguments[strings.TrimPrefix(command.CommandPath(), "actiond ")]; complete != nil {
			command.ValidArgsFunction = complete
		} else if command.ValidArgsFunction == nil && command.ValidArgs == nil {
			command.ValidArgsFunction = cobra.NoFileCompletions
		}
		for name, values := range flags {
			_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // most lack the flag
		}
	})
}

// completing takes a list that is empty on an error, for which a prompt has no room.
func completing(list func(context.Context) []cobra.Completion) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return list(command.Context()), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func (a *app) recentJobs(ctx context.Context) (offers []cobra.Completion) {
	jobs, _ := route.ListJobs.Call(ctx, a, history.Filter{Limit: 30})
	for _, job := range jobs {
		about := logline.Clean(stateOf(job.Status, job.Outcome).text + " " + job.Name + ", " + ago(job.CreatedAt))
		offers = append(offers, cobra.CompletionWithDesc(phrase.ShortID(job.ID), about))
	}
	return offers
}

func (a *app) checkNames(ctx context.Context) (offers []cobra.Completion) {
	dir, _ := a.getwd()
	plugins, _ := route.ListChecks.Call(ctx, a, route.Project{Dir: dir})
	for _, plugin := range plugins {
		if plugin.Applies == nil || *plugin.Applies || !plugin.Enabled {
			offers = append(offers, logline.Clean(plugin.Name))
		}
	}
	return offers
}
