package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/ecosystem"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/config"
)

func (cat *Catalog) editSettings(ctx context.Context, changes ...config.Change) error {
	return config.Edit(ctx, cat.host.Home, cat.host.ConfigPath(), changes...)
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
	if err == nil {
		err = cat.editSettings(ctx, switchChange(v.Project, name, on))
	}
	if err == nil && on && v.Project != "" {
		err = cat.verifyEnabled(ctx, dir, name)
	}
	return v.Project, err
}

func (cat *Catalog) verifyEnabled(ctx context.Context, dir, name string) error {
	v, err := cat.inventory(ctx, dir, nil)
	if c := v.Suite.Find(name); err == nil && c != nil && c.Disabled {
		return fault.New(fault.Conflict, "%s is switched on, but stays off: .actiond.yml disables it, or a filter in config.json leaves this project out", name)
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
			changes = append(changes, config.Change{Keys: []string{"projects", v.Project, "plugins", name}})
		}
	}
	return names, cat.editSettings(ctx, changes...)
}

// CreatePlugin defines a plugin in config.json.
func (cat *Catalog) CreatePlugin(ctx context.Context, name string, entry config.Plugin) error {
	v, err := cat.inventory(ctx, "", nil)
	if err := cmp.Or(err, plugin.VerifyName(name)); err != nil {
		return err
	}
	if _, err := v.find(name); err == nil {
		return fault.New(fault.Conflict, "there is a plugin %q already; choose another name", name)
	}
	if strings.TrimSpace(entry.Command) == "" {
		return fault.New(fault.Usage, "a plugin needs a command")
	}
	return cat.storeEntry(ctx, name, entry)
}

// Update sets the keys that are given. Of a built-in or a manifest's plugin, only enabled and triggers change.
func (cat *Catalog) Update(ctx context.Context, name string, entry config.Plugin) error {
	existing, err := cat.Check(ctx, name)
	if err != nil {
		return err
	}
	if !existing.Custom {
		entry = config.Plugin{Enabled: entry.Enabled, Triggers: entry.Triggers}
	}
	return cat.storeEntry(ctx, name, entry)
}

// storeEntry goes key by key, so that the entry keeps those that we do not know.
func (cat *Catalog) storeEntry(ctx context.Context, name string, entry config.Plugin) error {
	var fields map[string]json.RawMessage
	encoded, err := json.Marshal(entry)
	if err := cmp.Or(err, plugin.Verify(entry), plugin.VerifyTimeout(entry.Timeout), json.Unmarshal(encoded, &fields)); err != nil {
		return err
	}
	var changes []config.Change
	for key, value := range fields {
		changes = append(changes, config.Change{Keys: []string{"plugins", name, key}, Value: value})
	}
	return cat.editSettings(ctx, changes...)
}

// DeletePlugin removes a plugin that config.json defines.
func (cat *Catalog) DeletePlugin(ctx context.Context, name string) error {
	existing, err := cat.Check(ctx, name)
	if err != nil {
		return err
	}
	if !existing.Custom {
		return fault.New(fault.Usage, "%s is not defined in config.json, so it cannot be deleted; disable it instead", name)
	}
	return cat.editSettings(ctx, config.Change{Keys: []string{"plugins", name}})
}

// Profile returns the profile of requests that name none.
func (cat *Catalog) Profile() (string, error) {
	settings, err := cat.host.Settings()
	return settings.Profile, err
}

// SetProfile stores the default profile. Runs that exist keep theirs.
func (cat *Catalog) SetProfile(ctx context.Context, name string) error {
	if err := check.VerifyProfile(name); err != nil {
		return err
	}
	return cat.editSettings(ctx, config.Change{Keys: []string{"profile"}, Value: name})
}
