package catalog

import (
	"cmp"
	"context"

	"actiond/internal/core/fault"
	"actiond/internal/sys/config"
)

// ShellCheck is a command that a user has typed. It is stored as an entry with `run`.
type ShellCheck struct {
	Name, Run, Timeout string
	Triggers           []string
	Dir                string // of the only repository that it runs in; empty for all
	SamePlaces         bool   // it runs where it did, whatever Dir says
}

// AddShellCheck defines a check. No project in the known folders may have one of its name.
func (cat *Catalog) AddShellCheck(ctx context.Context, c ShellCheck, known []string) error {
	v, err := cat.inventory(ctx, "", nil)
	_, broken := cat.host.Settings()
	if err := cmp.Or(err, broken, v.verifyFree(c.Name)); err != nil {
		return err
	}
	if _, read := v.Set.Entries[c.Name]; !read && v.Config.Plugins[c.Name] != nil {
		return fault.New(fault.Conflict, "%s has a broken entry %q; correct it, or choose another name", v.ConfigPath, c.Name)
	}
	for _, dir := range known {
		if project, err := cat.inventory(ctx, dir, nil); err == nil && project.hasOwn(c.Name) { // a folder may be gone
			return fault.New(fault.Conflict, "%s has a check %q already; choose another name", project.Project, c.Name)
		}
	}
	return cat.storeShellCheck(ctx, c, cat.forgetSwitches(ctx, v, c.Name))
}

// EditShellCheck changes a check of config.json that has a Script. Its switches and other keys stay.
func (cat *Catalog) EditShellCheck(ctx context.Context, c ShellCheck) error {
	existing, err := cat.Check(ctx, c.Name)
	if err != nil {
		return err
	}
	if !existing.Custom || existing.Script == "" {
		return fault.New(fault.Usage, "%s is not a shell command of config.json, so it cannot be edited here", c.Name)
	}
	return cat.storeShellCheck(ctx, c, nil)
}

func (cat *Catalog) storeShellCheck(ctx context.Context, c ShellCheck, changes []config.Change) error {
	if c.Run == "" {
		return fault.New(fault.Usage, "a check needs a command")
	}
	entry := config.Entry{Run: c.Run, Plugin: config.Plugin{Triggers: c.Triggers, Timeout: c.Timeout}}
	changes = append(changes, unset(c.Name, "command", "args", "triggers", "timeout")...)
	if !c.SamePlaces {
		v, err := cat.inventory(ctx, c.Dir, nil)
		if err != nil {
			return err
		}
		entry.Project, changes = v.Project, append(changes, unset(c.Name, "project", "repoFilter")...)
	}
	return cat.storeEntry(ctx, c.Name, entry, changes...)
}
