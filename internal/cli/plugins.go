package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/git"
)

func (a *app) pluginsCommand() *cobra.Command {
	return parentCommand("plugins", "List, switch and create plugins",
		a.pluginsListCommand(), a.toggleCommand("enable", "Switch a plugin on", true), a.toggleCommand("disable", "Switch a plugin off", false),
		&cobra.Command{Use: "reload", Short: "Search the plugin folders again, and report what is broken", Args: cobra.NoArgs, RunE: a.withClient(a.reloadPlugins)},
		&cobra.Command{Use: "recommend", Short: "Say which plugins suit this project", Args: cobra.NoArgs, RunE: a.withClient(a.recommend)},
		a.newPluginCommand(),
		&cobra.Command{Use: "restore-go", Short: "Switch the Go built-ins on again", Args: cobra.NoArgs, RunE: a.withClient(a.restoreGo)},
	)
}

// currentProject returns the repository of the working folder. Outside one both results are empty.
func (a *app) currentProject(ctx context.Context) (dir, name string) {
	dir, err := a.getwd()
	if err != nil {
		return "", ""
	}
	runner, err := git.NewRunner(a.env.Detached(), dir)
	if err != nil {
		return "", ""
	}
	location, err := git.Locate(ctx, runner)
	if err != nil {
		return "", ""
	}
	return dir, location.Name()
}

func (a *app) pluginsListCommand() *cobra.Command {
	var global bool
	command := &cobra.Command{
		Use: "list", Short: "List built-ins, plugins and this project's own checks", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, _ []string) error {
			var dir string
			if !global {
				dir, _ = a.currentProject(ctx)
			}
			plugins, err := route.ListChecks.Call(ctx, engine, route.Project{Dir: dir})
			if err != nil {
				return err
			}
			return cmp.Or(a.report(plugins, func(out *screen) { out.plugins(plugins) }), a.warnOfPluginProblems(ctx, engine))
		}),
	}
	command.Flags().BoolVar(&global, "global", false, "the machine's settings, without this project's")
	return command
}

func (s *screen) plugins(plugins []api.Plugin) {
	rows := [][]cell{header("NAME STATE ON PROFILES SOURCE NOTE")}
	for _, p := range plugins {
		state := cell{"on", green}
		if !p.Enabled {
			state = cell{"off", yellow}
		} else if p.Applies != nil && !*p.Applies {
			state = cell{"not here", faint}
		}
		events := strings.ReplaceAll(strings.Join(p.Triggers, ","), "git.", "")
		rows = append(rows, []cell{{p.Name, bold}, state, {events, plain}, {strings.Join(p.Profiles, ","), plain}, {p.Source, faint}, {p.Note, faint}})
	}
	s.table(rows, 0)
}

func (a *app) warnOfPluginProblems(ctx context.Context, engine *client.Client) error {
	problems, err := route.ListPluginProblems.Call(ctx, engine, nil)
	out := a.stderr.screen()
	for _, problem := range problems {
		out.printf("%s %s\n", out.paint(yellow, "problem:"), out.paint(plain, problem))
	}
	return cmp.Or(err, out.Flush())
}

func (a *app) toggleCommand(verb, short string, enabled bool) *cobra.Command {
	var global bool
	command := &cobra.Command{
		Use: verb + " NAME", Short: short + " for this project", Args: cobra.ExactArgs(1),
		Long: short + ". The choice is kept in config.json, never in the repository.",
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, args []string) error {
			var dir string
			if !global {
				if dir, _ = a.currentProject(ctx); dir == "" {
					return fault.New(fault.Usage, "this folder is in no git repository; change to the project, or add --global")
				}
			}
			change, err := route.ToggleCheck.Call(ctx, engine, route.Toggle{Name: args[0], Dir: dir, Enabled: &enabled})
			if err != nil {
				return err
			}
			return a.report(change, func(out *screen) {
				out.printf("%s is %sd for %s.\n", out.paint(bold, change.Name), verb, out.paint(plain, cmp.Or(change.Project, "every project that has no choice of its own")))
			})
		}),
	}
	command.Flags().BoolVar(&global, "global", false, "for all projects")
	return command
}

func (a *app) reloadPlugins(ctx context.Context, engine *client.Client, _ []string) error {
	reload, err := route.ReloadPlugins.Call(ctx, engine, nil)
	if err != nil {
		return err
	}
	return cmp.Or(a.report(reload, func(out *screen) { out.printf("%s.\n", reload.Message) }), a.warnOfPluginProblems(ctx, engine))
}

func (a *app) recommend(ctx context.Context, engine *client.Client, _ []string) error {
	dir, err := a.getwd()
	if err != nil {
		return err
	}
	advice, err := route.RecommendChecks.Call(ctx, engine, route.Project{Dir: dir})
	if err != nil {
		return err
	}
	return a.report(advice, func(out *screen) {
		rows := [][]cell{header("NAME PRIORITY WHY")}
		for _, r := range advice.Recommendations {
			if r.ShouldUse {
				rows = append(rows, []cell{{r.Name, bold}, {r.Priority, plain}, {r.Reason, faint}})
			}
		}
		out.printf("Project: %s\n\n", strings.Join(append([]string{advice.Project.Type}, advice.Project.Frameworks...), ", "))
		out.table(rows, 0)
		out.printf("\n")
		for _, name := range advice.Summary.Suggestions.Enable {
			out.printf("Consider: actiond plugins enable %s\n", out.paint(plain, name))
		}
		for _, name := range advice.Summary.Suggestions.Disable {
			out.printf("Consider: actiond plugins disable %s\n", out.paint(plain, name))
		}
		out.printf("%s\n", out.paint(plain, advice.Workflow))
	})
}

func (a *app) pluginFolder() (string, error) {
	if a.env["HOME"] == "" {
		return "", errors.New("$HOME is not defined")
	}
	return plugin.UserFolder(a.env["HOME"]), nil
}

func (a *app) newPluginCommand() *cobra.Command {
	var global bool
	command := &cobra.Command{
		Use: "new NAME", Short: "Start a plugin in your plugin folder", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			folder, err := a.pluginFolder()
			if err != nil {
				return err
			}
			var repo string
			if !global {
				_, repo = a.currentProject(command.Context())
			}
			dir, err := plugin.Scaffold(folder, args[0], repo)
			if err != nil {
				return err
			}
			return a.report(map[string]string{"name": args[0], "path": dir}, func(out *screen) {
				out.printf("Created %s, for %s.\nEdit its run.sh, then try it: actiond check %s\n", out.paint(plain, dir), out.paint(plain, cmp.Or(repo, "every repository")), args[0])
			})
		},
	}
	command.Flags().BoolVar(&global, "global", false, "for all repositories, not just this one")
	return command
}

func (a *app) restoreGo(ctx context.Context, engine *client.Client, _ []string) error {
	dir, _ := a.currentProject(ctx)
	names, err := route.RestoreGo.Call(ctx, engine, route.Project{Dir: dir})
	if err != nil {
		return err
	}
	return a.report(map[string][]string{"enabled": names}, func(out *screen) { out.printf("Enabled %s.\n", strings.Join(names, ", ")) })
}
