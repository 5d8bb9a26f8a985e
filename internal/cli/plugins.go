package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/git"
)

func (a *app) pluginsCommand() *cobra.Command {
	return parentCommand("plugins", "List, switch and create plugins",
		a.pluginsListCommand(), a.toggleCommand("enable", "Switch a plugin on", true), a.toggleCommand("disable", "Switch a plugin off", false),
		&cobra.Command{Use: "reload", Short: "Search the plugin folders again, and report what is broken", RunE: a.reloadPlugins},
		&cobra.Command{Use: "recommend", Short: "Say which plugins suit this project", RunE: a.recommend},
		a.newPluginCommand(),
		&cobra.Command{Use: "restore-go", Short: "Switch the Go built-ins on again", RunE: a.restoreGo},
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
		Use: "list", Short: "List built-ins, plugins and this project's own checks",
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			var dir string
			if !global {
				dir, _ = a.currentProject(ctx)
			}
			err := ask(ctx, a, route.ListChecks, route.Project{Dir: dir}, (*screen).plugins)
			return a.warnOfPluginProblems(ctx, err)
		},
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
	s.table(rows)
}

// warnOfPluginProblems follows an answer, unless that has failed.
func (a *app) warnOfPluginProblems(ctx context.Context, failure error) error {
	if failure != nil {
		return failure
	}
	problems, err := route.ListPluginProblems.Call(ctx, a, nil)
	out := a.stderr.screen()
	for _, problem := range problems {
		out.printf("%s %s\n", cell{"problem:", yellow}, problem)
	}
	return cmp.Or(err, out.Flush())
}

func (a *app) toggleCommand(verb, short string, enabled bool) *cobra.Command {
	var global bool
	command := &cobra.Command{
		Use: verb + " NAME", Short: short + " for this project",
		Long: short + ". The choice is kept in config.json, never in the repository.",
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			var dir string
			if !global {
				if dir, _ = a.currentProject(ctx); dir == "" {
					return fault.New(fault.Usage, "this folder is in no git repository; change to the project, or add --global")
				}
			}
			toggle := route.Toggle{Name: args[0], Dir: dir, Enabled: &enabled}
			return ask(ctx, a, route.ToggleCheck, toggle, func(out *screen, change api.PluginChange) {
				scope := cmp.Or(change.Project, "every project that has no choice of its own")
				out.printf("%s is %sd for %s.\n", cell{change.Name, bold}, verb, scope)
			})
		},
	}
	command.Flags().BoolVar(&global, "global", false, "for all projects")
	return command
}

func (a *app) reloadPlugins(command *cobra.Command, _ []string) error {
	ctx := command.Context()
	err := ask(ctx, a, route.ReloadPlugins, nil, func(out *screen, reload api.Reload) {
		out.printf("%s.\n", reload.Message)
	})
	return a.warnOfPluginProblems(ctx, err)
}

func (a *app) recommend(command *cobra.Command, _ []string) error {
	dir, err := a.getwd()
	if err != nil {
		return err
	}
	return ask(command.Context(), a, route.RecommendChecks, route.Project{Dir: dir}, (*screen).advice)
}

func (s *screen) advice(advice api.Recommendations) {
	rows := [][]cell{header("NAME PRIORITY WHY")}
	for _, r := range advice.Recommendations {
		if r.ShouldUse {
			rows = append(rows, []cell{{r.Name, bold}, {r.Priority, plain}, {r.Reason, faint}})
		}
	}
	s.printf("Project: %s\n\n", strings.Join(append([]string{advice.Project.Type}, advice.Project.Frameworks...), ", "))
	s.table(rows)
	s.printf("\n")
	for _, name := range advice.Summary.Suggestions.Enable {
		s.printf("Consider: actiond plugins enable %s\n", name)
	}
	for _, name := range advice.Summary.Suggestions.Disable {
		s.printf("Consider: actiond plugins disable %s\n", name)
	}
	s.line(plain, advice.Workflow)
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
		Use: "new NAME", Short: "Start a plugin in your plugin folder",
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
			return a.say(map[string]string{"name": args[0], "path": dir},
				"Created %s, for %s.\nEdit its run.sh, then try it: actiond check %s",
				dir, cmp.Or(repo, "every repository"), args[0])
		},
	}
	command.Flags().BoolVar(&global, "global", false, "for all repositories, not just this one")
	return command
}

func (a *app) restoreGo(command *cobra.Command, _ []string) error {
	ctx := command.Context()
	dir, _ := a.currentProject(ctx)
	names, err := route.RestoreGo.Call(ctx, a, route.Project{Dir: dir})
	if err != nil {
		return err
	}
	return a.say(map[string][]string{"enabled": names}, "Enabled %s.", strings.Join(names, ", "))
}

func (a *app) profileCommand() *cobra.Command {
	return &cobra.Command{
		Use: "profile [fast|full|release]", Short: "Show or set the default profile", ValidArgs: check.Profiles(),
		Long: "Shows or sets the profile of every run that names none. For one run, use `actiond check --profile`.",
		RunE: func(command *cobra.Command, args []string) error {
			text := func(out *screen, profile api.Profile) {
				out.printf("%s: %s\n", cell{profile.Profile, bold}, profile.Description)
			}
			if len(args) == 0 {
				return ask(command.Context(), a, route.GetProfile, nil, text)
			}
			return ask(command.Context(), a, route.SetProfile, api.Profile{Profile: args[0]}, text)
		},
	}
}
