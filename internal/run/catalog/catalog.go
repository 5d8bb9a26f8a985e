// Package catalog lists, recommends and edits the checks that this machine offers. It writes only config.json.
package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/ecosystem"
	"actiond/internal/run/host"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/config"
	"actiond/internal/sys/git"
)

// Builtin is the source of what comes with actiond.
const Builtin = "built-in"

// Check is a built-in, a plugin or a project's own check, with config.json applied.
type Check struct {
	Name, Description, Version string
	Kind                       check.Kind
	Profiles                   []string
	Settings                   config.Plugin
	Source                     string // Builtin, or the file that defines it
	Custom                     bool   // config.json defines it
	Enabled                    bool
	Applies                    *bool // to the project, when one was given
	Note                       string
	Script                     string     // the shell command, if it is nothing more
	Plain                      bool       // see plugin.Plugin
	Project                    string     // see config.Entry
	WhyNot                     string     // why a push does not run it although no switch is off, as in "runs only on a tag"
	Overrides                  []Override // of the project, or else of all
}

// Remarks is the note and the overrides, in one line.
func (c Check) Remarks() string {
	var remarks []string
	if c.Note != "" {
		remarks = append(remarks, c.Note)
	}
	for _, override := range c.Overrides {
		remarks = append(remarks, override.String())
	}
	return strings.Join(remarks, "; ")
}

// Catalog is safe for concurrent use.
type Catalog struct {
	host    *host.Host
	nominal []Check
}

// New returns the catalog of what the host can run.
func New(h *host.Host) *Catalog { return &Catalog{host: h} }

// Listing returns a catalog that also has a built-in which never runs. It applies everywhere, and keeps its settings.
func (cat *Catalog) Listing(c check.Check, description string) *Catalog {
	return &Catalog{host: cat.host, nominal: []Check{builtin(c, []string{"*"}, description)}}
}

type inventory struct {
	host.Inventory
	nominal []Check
	tags    []string // the project's languages
}

func (cat *Catalog) inventory(ctx context.Context, dir string, inspect func(*git.Tree)) (inventory, error) {
	var tags []string
	found, err := cat.host.Inventory(ctx, dir, func(tree *git.Tree) {
		tags = ecosystem.Builtins().Languages(tree.Has)
		if inspect != nil {
			inspect(tree)
		}
	})
	return inventory{found, cat.nominal, tags}, err
}

// Checks lists the built-ins and plugins by name. With dir, it is as that
// project sees them, and its own checks are among them.
func (cat *Catalog) Checks(ctx context.Context, dir string) ([]Check, error) {
	v, err := cat.inventory(ctx, dir, nil)
	if err != nil {
		return nil, err
	}
	return v.list(), nil
}

// Check describes one built-in or plugin.
func (cat *Catalog) Check(ctx context.Context, name string) (Check, error) {
	v, err := cat.inventory(ctx, "", nil)
	if err != nil {
		return Check{}, err
	}
	return v.find(name)
}

// PluginProblems says what is wrong with manifests and config.json.
func (cat *Catalog) PluginProblems(ctx context.Context) ([]string, error) {
	v, err := cat.inventory(ctx, "", nil)
	return append([]string{}, v.Set.Problems...), err
}

// ReloadPlugins searches the plugin folders at once, and names all checks. Every request notices changes by itself.
func (cat *Catalog) ReloadPlugins(ctx context.Context) ([]string, error) {
	cat.host.Finder.Forget()
	checks, err := cat.Checks(ctx, "")
	return namesOf(checks), err
}

func namesOf(checks []Check) []string {
	names := make([]string, len(checks))
	for i, c := range checks {
		names[i] = c.Name
	}
	return names
}

func (v inventory) find(name string) (Check, error) {
	checks := v.list()
	i := slices.IndexFunc(checks, func(c Check) bool {
		return c.Name == name || c.Name == plugin.Family(name) && v.Suite.Find(name) != nil
	})
	if i < 0 {
		advice := usertext.Suggest(name, namesOf(checks))
		return Check{}, fault.New(fault.NotFound, "there is no plugin %.80q; %s", name, advice)
	}
	return checks[i], nil
}

func (v inventory) list() []Check {
	byName := map[string]Check{}
	for _, c := range slices.Concat(builtins(), v.nominal) {
		byName[c.Name] = v.configured(c)
	}
	for _, p := range v.Set.Plugins {
		listed := Check{
			Name: p.Name, Description: p.Description, Version: p.Version, Kind: p.Kind(), Profiles: p.Profiles,
			Settings: p.Plugin, Source: p.Path, Custom: p.Custom, Enabled: v.Set.Enabled(p.Name),
			Script: p.Script(), Plain: p.Plain, Project: p.Project,
		}
		if p.Bundled && !listed.Enabled {
			listed.Note = "part of ActionD's bundle: off unless enabled by name"
		}
		byName[p.Name] = listed
	}
	for _, c := range v.Suite.Checks {
		_, isBuiltin := ecosystem.Builtins().Lookup(c.Name)
		_, isPlugin := v.Set.Find(c.Name)
		onlySwitches := isPlugin && c.Run == "" // an entry that has only `enabled: false`
		if c.Plugin == nil && c.HasCommand() && !isBuiltin && !c.Unrun && !onlySwitches {
			own := builtin(c, nil, "")
			own.Source, own.Enabled = check.FileNames()[0], !c.Disabled
			if isPlugin {
				own.Note = "its own check of this name runs in place of the machine's"
			}
			byName[c.Name] = own
		}
	}
	var checks []Check
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		c := v.inProject(byName[name])
		if len(c.Profiles) == 0 {
			c.Profiles = check.Profiles()
		}
		c.WhyNot, c.Overrides = v.whyNot(c), v.overrides(c.Name)
		checks = append(checks, c)
	}
	return checks
}

func (v inventory) inProject(c Check) Check {
	if v.Project == "" {
		return c
	}
	family := v.family(c.Name)
	c.Applies = new(len(family) > 0 || slices.Contains(namesOf(v.nominal), c.Name))
	if len(family) > 0 {
		c.Enabled = slices.ContainsFunc(family, func(member check.Check) bool { return !member.Disabled })
	}
	return c
}

// family returns the project's checks that are listed under a name.
func (v inventory) family(name string) []check.Check {
	isOther := func(other check.Check) bool { return plugin.Family(other.Name) != name }
	return slices.DeleteFunc(slices.Clone(v.Suite.Checks), isOther)
}

// configured applies config.json to a built-in.
func (v inventory) configured(c Check) Check {
	entry := v.Set.Entries[c.Name]
	if len(entry.Triggers) == 0 {
		entry.Triggers = c.Settings.Triggers
	}
	if len(entry.Languages) == 0 {
		entry.Languages = c.Settings.Languages
	}
	c.Settings, c.Project, c.Enabled = entry.Plugin, entry.Project, v.Set.Enabled(c.Name)
	if i := slices.IndexFunc(v.Found.Manifests, func(m plugin.Installed) bool { return m.Name == c.Name }); i >= 0 {
		c.Note = "runs in place of " + v.Found.Manifests[i].Path
	}
	return c
}

func builtins() (all []Check) {
	for _, d := range ecosystem.Builtins().Definitions {
		c := check.Check{Name: d.Name, Kind: d.Kind, On: d.On, Profiles: d.Profiles}
		all = append(all, builtin(c, d.Languages, d.Description))
	}
	purposes := map[string]string{
		check.PolicyGateName:   "Judges the run's results against .actiond/policy-rules.json",
		check.ApprovalGateName: "Holds a release until someone approves it",
	}
	for _, gate := range check.Gates() {
		all = append(all, builtin(gate, []string{"*"}, purposes[gate.Name]))
	}
	return all
}

func builtin(c check.Check, languages []string, description string) Check {
	listed := Check{Name: c.Name, Description: description, Kind: c.Kind, Profiles: c.Profiles, Source: Builtin}
	listed.Settings.Languages, listed.Settings.Triggers = languages, make([]string, len(c.On))
	for i, event := range c.On {
		listed.Settings.Triggers[i] = plugin.Trigger(event)
	}
	return listed
}
