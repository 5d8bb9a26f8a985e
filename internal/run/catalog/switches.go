package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/ecosystem"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
)

// Override is a project's own switch, which wins over the machine's.
type Override struct {
	Project string
	Name    string // of the check, or of its member for one sub-project
	Enabled bool
}

func (o Override) String() string {
	state := "off"
	if o.Enabled {
		state = "on"
	}
	return fmt.Sprintf("%s is switched %s in %s", o.Name, state, o.Project)
}

func (v inventory) overrides(name string) (overrides []Override) {
	for _, project := range slices.Sorted(maps.Keys(v.Config.Projects)) {
		if v.Project != "" && project != v.Project {
			continue
		}
		switches := v.Config.Projects[project].Plugins
		for _, member := range slices.Sorted(maps.Keys(switches)) {
			if on := switches[member].Enabled; on != nil && plugin.Family(member) == name {
				overrides = append(overrides, Override{Project: project, Name: member, Enabled: *on})
			}
		}
	}
	return overrides
}

func dropOverride(project, name string) config.Change {
	return config.Change{Keys: []string{"projects", project, "plugins", name}}
}

// DropOverride has a project follow the machine's switch again. Its folder need not exist.
func (cat *Catalog) DropOverride(ctx context.Context, project, name string) error {
	return cat.editSettings(ctx, dropOverride(project, name))
}

// forgetSwitches returns the changes after which a new plugin inherits nothing from an earlier one of its name.
func (cat *Catalog) forgetSwitches(ctx context.Context, v inventory, name string) []config.Change {
	changes := unset(name, "enabled")
	for _, override := range v.overrides(name) {
		if !cat.mayHaveOwn(ctx, override.Project, name) {
			changes = append(changes, dropOverride(override.Project, name))
		}
	}
	return changes
}

func (cat *Catalog) mayHaveOwn(ctx context.Context, project, name string) bool {
	v, err := cat.inventory(ctx, project, nil)
	if err != nil {
		return disk.StampOf(project).Exists()
	}
	return v.hasOwn(name)
}

// hasOwn reports whether the project has a check of that name which is no plugin.
func (v inventory) hasOwn(name string) bool {
	c := v.Suite.Find(name)
	return c != nil && c.Plugin == nil && c.Run != ""
}

func switchChange(project, name string, value any) config.Change {
	keys := []string{"plugins", name, "enabled"}
	if project != "" {
		keys = append([]string{"projects", project}, keys...)
	}
	return config.Change{Keys: keys, Value: value}
}

// Switch turns a check on or off for the project in dir, which it returns, or without one for all.
func (cat *Catalog) Switch(ctx context.Context, name, dir string, on bool) (project string, err error) {
	v, err := cat.inventory(ctx, dir, nil)
	if err == nil {
		_, err = v.find(name)
	}
	change := switchChange(v.Project, name, on)
	if v.undoes(name, on) {
		change = dropOverride(v.Project, name)
	}
	if err == nil {
		err = cat.editSettings(ctx, change)
	}
	if err == nil && on && v.Project != "" {
		err = cat.verifyEnabled(ctx, dir, name)
	}
	return v.Project, err
}

func (cat *Catalog) verifyEnabled(ctx context.Context, dir, name string) error {
	v, err := cat.inventory(ctx, dir, nil)
	if c := v.Suite.Find(name); err == nil && c != nil && c.Disabled {
		return fault.New(fault.Conflict, "%s is switched on, but stays off: .actiond.yml disables it, "+
			"or a filter in config.json leaves this project out", name)
	}
	return err
}

// RestoreGo switches the Go built-ins on for the machine, and for the project in dir if there is one.
func (cat *Catalog) RestoreGo(ctx context.Context, dir string) ([]string, error) {
	v, err := cat.inventory(ctx, dir, nil)
	if err != nil {
		return nil, err
	}
	var names []string
	var changes []config.Change
	for _, d := range ecosystem.Builtins().Definitions {
		if slices.Equal(d.Languages, []string{"go"}) {
			names, changes = append(names, d.Name), append(changes, switchChange("", d.Name, true))
		}
	}
	for name := range v.Set.Switches {
		if slices.Contains(names, plugin.Family(name)) {
			changes = append(changes, dropOverride(v.Project, name))
		}
	}
	return names, cat.editSettings(ctx, changes...)
}

// undoes reports whether a switch takes the project from its override back to what it would have without one.
func (v inventory) undoes(name string, on bool) bool {
	was, chosen := v.Set.Switches[name]
	without := v.Set
	without.Switches = maps.Clone(without.Switches)
	delete(without.Switches, name)
	c := v.Suite.Find(name)
	if c == nil {
		c = &check.Check{Name: name}
	}
	return chosen && was != on && without.Allows(*c) == on
}
