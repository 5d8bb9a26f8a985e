// Package catalog lists, recommends and edits the checks that this machine offers. It writes only config.json.
package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/door/api"
	"actiond/internal/ecosystem"
	"actiond/internal/run/host"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/git"
)

// Catalog is safe for concurrent use.
type Catalog struct {
	host *host.Host
}

// New returns the catalog of what the host can run.
func New(h *host.Host) *Catalog { return &Catalog{host: h} }

type inventory struct{ host.Inventory }

func (cat *Catalog) inventory(ctx context.Context, dir string, inspect func(*git.Tree)) (inventory, error) {
	found, err := cat.host.Inventory(ctx, dir, inspect)
	return inventory{found}, err
}

// Plugins lists the built-ins and plugins by name. With dir, it is as that
// project sees them, and its own checks are among them.
func (cat *Catalog) Plugins(ctx context.Context, dir string) ([]api.Plugin, error) {
	v, err := cat.inventory(ctx, dir, nil)
	if err != nil {
		return nil, err
	}
	return v.list(), nil
}

// PluginProblems says what is wrong with manifests and config.json.
func (cat *Catalog) PluginProblems(ctx context.Context) ([]string, error) {
	v, err := cat.inventory(ctx, "", nil)
	return append([]string{}, v.Set.Problems...), err
}

// ReloadPlugins searches the plugin folders at once. Every request notices changes by itself.
func (cat *Catalog) ReloadPlugins(ctx context.Context) (api.Reload, error) {
	cat.host.Finder.Forget()
	plugins, err := cat.Plugins(ctx, "")
	return api.Reload{Status: "success", Message: fmt.Sprintf("%d plugins are loaded", len(plugins)), Count: len(plugins), PluginList: namesOf(plugins)}, err
}

// Plugin describes one built-in or plugin.
func (cat *Catalog) Plugin(ctx context.Context, name string) (api.PluginDetail, error) {
	v, err := cat.inventory(ctx, "", nil)
	if err != nil {
		return api.PluginDetail{}, err
	}
	listed, err := v.find(name)
	keys := v.Set.Entries[name]
	if p, installed := v.Set.Find(name); installed {
		keys = p.Plugin
	}
	return api.PluginDetail{Plugin: listed, Command: keys.Command, Args: keys.Args, Timeout: keys.Timeout, WorkingDir: keys.WorkingDir, RefFilter: keys.RefFilter}, err
}

func namesOf(plugins []api.Plugin) []string {
	names := make([]string, len(plugins))
	for i, p := range plugins {
		names[i] = p.Name
	}
	return names
}

func (v inventory) find(name string) (api.Plugin, error) {
	plugins := v.list()
	i := slices.IndexFunc(plugins, func(p api.Plugin) bool {
		return p.Name == name || p.Name == plugin.Family(name) && v.Suite.Find(name) != nil
	})
	if i < 0 {
		return api.Plugin{}, fault.New(fault.NotFound, "there is no plugin %.80q; %s", name, usertext.Suggest(name, namesOf(plugins)))
	}
	return plugins[i], nil
}

func (v inventory) list() []api.Plugin {
	byName := map[string]api.Plugin{}
	for _, d := range ecosystem.Builtins().Definitions {
		byName[d.Name] = v.describeOurs(check.Check{Name: d.Name, Kind: d.Kind, On: d.On, Profiles: d.Profiles}, d.Languages, d.Description)
	}
	for _, c := range check.EngineChecks() {
		byName[c.Name] = v.describeOurs(c, []string{"*"}, purposeOf(c.Name))
	}
	for _, p := range v.Set.Plugins {
		listed := api.Plugin{
			Name: p.Name, Triggers: p.Triggers, Languages: p.Languages, Filter: p.RefFilter, RepoFilter: p.RepoFilter, Enabled: v.Set.Enabled(p.Name), Type: "exec", IsCustom: p.Custom,
			Description: p.Description, Version: p.Version, Kind: string(p.Kind()), Profiles: p.Profiles, Source: p.Path,
		}
		if p.Bundled && !listed.Enabled {
			listed.Note = "part of ActionD's bundle: off unless enabled by name"
		}
		byName[p.Name] = listed
	}
	for _, c := range v.Suite.Checks {
		if _, isBuiltin := ecosystem.Builtins().Lookup(c.Name); c.Plugin == nil && c.HasCommand() && !isBuiltin && !c.Unrun {
			byName[c.Name] = api.Plugin{Name: c.Name, Triggers: triggers(c.On), Enabled: !c.Disabled, Type: "exec", Kind: string(c.Kind), Profiles: c.Profiles, Source: check.FileNames()[0]}
		}
	}
	var plugins []api.Plugin
	for _, p := range byName {
		if len(p.Profiles) == 0 {
			p.Profiles = check.Profiles()
		}
		plugins = append(plugins, v.inProject(p))
	}
	slices.SortFunc(plugins, func(a, b api.Plugin) int { return cmp.Compare(a.Name, b.Name) })
	return plugins
}

func (v inventory) inProject(p api.Plugin) api.Plugin {
	if v.Project == "" {
		return p
	}
	family := slices.DeleteFunc(slices.Clone(v.Suite.Checks), func(c check.Check) bool { return plugin.Family(c.Name) != p.Name })
	if p.Applies = new(len(family) > 0); *p.Applies {
		p.Enabled = slices.ContainsFunc(family, func(c check.Check) bool { return !c.Disabled })
	}
	return p
}

func (v inventory) describeOurs(c check.Check, languages []string, description string) api.Plugin {
	entry := v.Set.Entries[c.Name]
	p := api.Plugin{
		Name: c.Name, Triggers: triggers(c.On), Languages: languages, Filter: entry.RefFilter, RepoFilter: entry.RepoFilter, Enabled: v.Set.Enabled(c.Name), Type: "go",
		Description: description, Kind: string(c.Kind), Profiles: c.Profiles, Source: api.SourceBuiltin,
	}
	if len(entry.Triggers) > 0 {
		p.Triggers = entry.Triggers
	}
	if len(entry.Languages) > 0 {
		p.Languages = entry.Languages
	}
	if i := slices.IndexFunc(v.Found.Manifests, func(m plugin.Installed) bool { return m.Name == c.Name }); i >= 0 {
		p.Note = "runs in place of " + v.Found.Manifests[i].Path
	}
	return p
}

func triggers(on []string) []string {
	names := make([]string, len(on))
	for i, event := range on {
		names[i] = plugin.Trigger(event)
	}
	return names
}

func purposeOf(engineCheck string) string {
	switch engineCheck {
	case check.PolicyGateName:
		return "Judges the run's results against .actiond/policy-rules.json"
	case check.ApprovalGateName:
		return "Holds a release until someone approves it"
	}
	return "Records what asked for the run"
}
