package mcp

import (
	"cmp"
	"fmt"

	"actiond/internal/door/api"
	"actiond/internal/door/route"
)

func pluginTools() []tool {
	return []tool{
		define("actiond_plugins_list", reads, "List the checks: built-in, installed and this project's own.", (*call).listPlugins),
		define("actiond_plugins_recommend", reads, "Say which checks suit this project's languages and frameworks.", (*call).recommend),
		define("actiond_plugins_reload", writes|repeatable, "Search the plugin folders again.", (*call).reload),
		define("actiond_plugin_enable", writes|repeatable, "Switch a check on for this project or, outside any, for all.", toggle(true)),
		define("actiond_plugin_disable", writes|destroys|repeatable, "Switch a check off for this project or, outside any, for all. It is no way to fix a failure.", toggle(false)),
		define("actiond_profile_get", reads, "Get the default profile, which decides the checks that run.", (*call).profile),
		define("actiond_profile_set", writes|repeatable, "Set the default profile of this machine.", (*call).setProfile),
	}
}

func (c *call) listPlugins(in located) (any, error) {
	plugins, err := inProjectIfAny(c, in, func(dir string) ([]api.Plugin, error) {
		return route.ListChecks.Call(c.ctx, c.Client, route.Project{Dir: dir})
	})
	lines := make([]api.PluginBrief, len(plugins))
	for i, p := range plugins {
		lines[i] = p.PluginBrief
	}
	return list("plugins", lines), err
}

func (c *call) recommend(in located) (any, error) {
	return inRepository(c, in, func(where place) (api.Recommendations, error) {
		return route.RecommendChecks.Call(c.ctx, c.Client, route.Project{Dir: where.Path})
	})
}

func (c *call) reload(none) (any, error) { return route.ReloadPlugins.Call(c.ctx, c.Client, nil) }

type toggleInput struct {
	Name string `json:"name" jsonschema:"As actiond_plugins_list has it"`
	located
}

type toggleResult struct {
	api.PluginChange
	Message string `json:"message"`
}

func toggle(on bool) func(*call, toggleInput) (any, error) {
	return func(c *call, in toggleInput) (any, error) {
		change, err := inProjectIfAny(c, in.located, func(dir string) (api.PluginChange, error) {
			return route.ToggleCheck.Call(c.ctx, c.Client, route.Toggle{Name: in.Name, Dir: dir, Enabled: &on})
		})
		change.Status = api.Success
		state := map[bool]string{true: "on", false: "off"}[on]
		return toggleResult{change, fmt.Sprintf("%s is %s for %s", in.Name, state, cmp.Or(change.Project, "all projects"))}, err
	}
}

func (c *call) profile(none) (any, error) { return route.GetProfile.Call(c.ctx, c.Client, nil) }

type profileInput struct {
	Profile string `json:"profile" enum:"fast full release"`
}

func (c *call) setProfile(in profileInput) (any, error) {
	set, err := route.SetProfile.Call(c.ctx, c.Client, api.Profile{Profile: in.Profile})
	message := "the default profile is now " + set.Profile
	return map[string]string{"status": api.Success, "profile": set.Profile, "message": message}, err
}
