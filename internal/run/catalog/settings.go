package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/config"
)

func (cat *Catalog) editSettings(ctx context.Context, changes ...config.Change) error {
	return config.Edit(ctx, cat.host.Home, cat.host.ConfigPath(), changes...)
}

// CreatePlugin defines a plugin in config.json.
func (cat *Catalog) CreatePlugin(ctx context.Context, name string, keys config.Plugin) error {
	v, err := cat.inventory(ctx, "", nil)
	if err := cmp.Or(err, v.verifyFree(name)); err != nil {
		return err
	}
	if strings.TrimSpace(keys.Command) == "" {
		return fault.New(fault.Usage, "a plugin needs a command")
	}
	return cat.storeEntry(ctx, name, config.Entry{Plugin: keys}, cat.forgetSwitches(ctx, v, name)...)
}

func (v inventory) verifyFree(name string) error {
	if _, err := v.find(name); err == nil {
		return fault.New(fault.Conflict, "there is a plugin %q already; choose another name", name)
	}
	return plugin.VerifyName(name)
}

// Update sets the keys that are given. Of a built-in or a manifest's plugin, only enabled and triggers change.
func (cat *Catalog) Update(ctx context.Context, name string, keys config.Plugin) error {
	existing, err := cat.Check(ctx, name)
	if err != nil {
		return err
	}
	if !existing.Custom {
		keys = config.Plugin{Enabled: keys.Enabled, Triggers: keys.Triggers}
	}
	if !existing.Plain {
		return cat.storeEntry(ctx, name, config.Entry{Plugin: keys})
	}
	// A client sees `run` as a command with arguments. If it changes those, it means a plugin.
	keys.Command = cmp.Or(keys.Command, existing.Settings.Command)
	if len(keys.Args) == 0 {
		keys.Args = existing.Settings.Args
	}
	if keys.Command != existing.Settings.Command || !slices.Equal(keys.Args, existing.Settings.Args) {
		return cat.storeEntry(ctx, name, config.Entry{Plugin: keys}, unset(name, "run")...)
	}
	keys.Command, keys.Args = "", nil
	return cat.storeEntry(ctx, name, config.Entry{Plugin: keys})
}

func unset(name string, keys ...string) (changes []config.Change) {
	for _, key := range keys {
		changes = append(changes, config.Change{Keys: []string{"plugins", name, key}})
	}
	return changes
}

// storeEntry makes the changes, and then goes key by key, so that the entry keeps those that we do not know.
func (cat *Catalog) storeEntry(ctx context.Context, name string, entry config.Entry, changes ...config.Change) error {
	var fields map[string]json.RawMessage
	encoded, err := json.Marshal(entry)
	invalid := cmp.Or(plugin.Verify(plugin.Expand(entry)), plugin.VerifyTimeout(entry.Timeout))
	if err := cmp.Or(err, invalid, json.Unmarshal(encoded, &fields)); err != nil {
		return err
	}
	for key, value := range fields {
		changes = append(changes, config.Change{Keys: []string{"plugins", name, key}, Value: value})
	}
	return cat.editSettings(ctx, changes...)
}

// DeletePlugin removes a plugin that config.json defines, with its switches.
func (cat *Catalog) DeletePlugin(ctx context.Context, name string) error {
	v, err := cat.inventory(ctx, "", nil)
	existing, missing := v.find(name)
	if err := cmp.Or(err, missing); err != nil {
		return err
	}
	if !existing.Custom {
		return fault.New(fault.Usage, "%s is not defined in config.json, so it cannot be deleted; disable it instead", name)
	}
	changes := []config.Change{{Keys: []string{"plugins", name}}}
	if existing.Source == v.ConfigPath && !plugin.IsOurs(name) { // else what it replaced is back, and has the switches
		changes = append(changes, cat.forgetSwitches(ctx, v, name)...)
	}
	return cat.editSettings(ctx, changes...)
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
