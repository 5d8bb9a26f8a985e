package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"actiond/internal/core/check"
	"actiond/internal/core/usertext"
	"actiond/internal/ecosystem"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Set is what one machine adds to the checks of one project, and changes in them.
type Set struct {
	Plugins  []Plugin
	Entries  map[string]config.Entry // those of config.json that could be read
	Switches map[string]bool         // the project's own choices
	Project  string                  // its folder
	Repo     string                  // the name that repoFilter sees
	Problems []string
}

// Plugin is an installed plugin with config.json applied, or one that config.json defines.
type Plugin struct {
	Installed
	Custom  bool   // config.json gives its command
	Bundled bool   // one of those that come with ActionD
	Plain   bool   // its Script runs as a check's `run` does, and not by the protocol
	Project string // see config.Entry
}

// Machine is where plugins come from.
type Machine struct {
	Found      Found
	Config     config.Config
	ConfigPath string
	Dir        string // where a plugin of config.json runs unless it says otherwise
}

// For returns the set of the project in the given folder. Without one, it is the machine's.
func (m Machine) For(project, repoName string) Set {
	set := Set{
		Entries: map[string]config.Entry{}, Switches: map[string]bool{}, Project: project, Repo: repoName,
		Problems: slices.Clone(m.Found.Problems),
	}
	for name, choice := range m.Config.Projects[project].Plugins {
		if choice.Enabled != nil {
			set.Switches[name] = *choice.Enabled
		}
	}
	for _, installed := range m.Found.Manifests {
		if !IsOurs(installed.Name) { // some bundled copies of our built-ins always pass
			set.Plugins = append(set.Plugins, Plugin{Installed: installed, Bundled: isBundled(installed.Name)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Config.Plugins)) {
		if err := set.apply(name, m); err != nil {
			set.Problems = append(set.Problems, fmt.Sprintf("%s: plugin %q: %v", m.ConfigPath, name, err))
		}
	}
	return set
}

func (s *Set) apply(name string, m Machine) error {
	i := slices.IndexFunc(s.Plugins, func(p Plugin) bool { return p.Name == name })
	entry, err := readEntry(name, m.Config.Plugins[name])
	if err == nil && i < 0 && entry.Command != "" {
		err = VerifyName(name)
	}
	if err != nil && i >= 0 {
		s.Plugins = slices.Delete(s.Plugins, i, i+1) // the entry may have been meant to hold it back
		return fmt.Errorf("%w; the plugin was not loaded", err)
	}
	if err != nil {
		return fmt.Errorf("%w; the entry was ignored", err)
	}
	s.Entries[name] = entry
	if i < 0 && entry.Command != "" {
		defaults := config.Plugin{Triggers: []string{Trigger(check.OnPush)}, WorkingDir: cmp.Or(m.Dir, filepath.Dir(m.ConfigPath))}
		i, s.Plugins = len(s.Plugins), append(s.Plugins, Plugin{Installed: Installed{Manifest: Manifest{Name: name, Plugin: defaults}, Path: m.ConfigPath}})
	}
	if i >= 0 {
		s.Plugins[i].override(entry)
	}
	return VerifyTimeout(entry.Timeout)
}

func readEntry(name string, raw json.RawMessage) (entry config.Entry, err error) {
	err = json.Unmarshal(raw, &entry)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return entry, errors.New(`it should be an object, such as {"enabled": false}`)
		}
		mismatch.Field = strings.TrimPrefix(mismatch.Field, "Plugin.") // the embedded type is no key of the file
		return entry, errors.New(usertext.Mismatch(mismatch))
	}
	if entry.Run != "" && (entry.Command != "" || IsOurs(name)) {
		return entry, errors.New(`"run" defines a check, so it takes no "command" and no built-in's name`)
	}
	entry.Plugin = Expand(entry)
	return entry, cmp.Or(err, Verify(entry.Plugin))
}

func (p *Plugin) override(entry config.Entry) {
	p.Plain, p.Project = entry.Run != "", entry.Project
	if entry.Command != "" {
		p.Command, p.Custom, p.Bundled = entry.Command, true, false
	}
	p.Args, p.Triggers, p.Languages = orList(entry.Args, p.Args), orList(entry.Triggers, p.Triggers), orList(entry.Languages, p.Languages)
	p.Timeout, p.RefFilter, p.RepoFilter = cmp.Or(entry.Timeout, p.Timeout), cmp.Or(entry.RefFilter, p.RefFilter), cmp.Or(entry.RepoFilter, p.RepoFilter)
	p.WorkingDir, p.Env = disk.From(p.WorkingDir, entry.WorkingDir), environ.Env(p.Env).With(entry.Env)
}

func orList(first, second []string) []string {
	if len(first) > 0 {
		return first
	}
	return second
}

// IsOurs reports whether a built-in or a gate has the name.
func IsOurs(name string) bool {
	_, isBuiltin := ecosystem.Builtins().Lookup(name)
	return isBuiltin || slices.ContainsFunc(check.Gates(), func(c check.Check) bool { return c.Name == name })
}

// isBundled names ActionD's own plugins that have no built-in here. They record or pretend, and judge nothing.
func isBundled(name string) bool {
	return slices.Contains([]string{
		"echo", "affected_scope", "env-check", "java-junit-report", "dependency-graph", "observability-export",
		"container-package", "deploy", "verifier-canary",
	}, name)
}

// Family is the name under which config.json knows a check: "go-lint" for "go-lint:services/api".
func Family(name string) string {
	if definition, ok := ecosystem.Builtins().Lookup(name); ok {
		return definition.Name
	}
	return name
}

// Find returns the plugin with the given name.
func (s Set) Find(name string) (Plugin, bool) {
	if i := slices.IndexFunc(s.Plugins, func(p Plugin) bool { return p.Name == name }); i >= 0 {
		return s.Plugins[i], true
	}
	return Plugin{}, false
}

// Enabled reports whether the built-in or plugin of that name may run.
func (s Set) Enabled(name string) bool {
	for _, key := range []string{name, Family(name)} {
		if on, chosen := s.Switches[key]; chosen {
			return on
		}
	}
	p, _ := s.Find(name)
	if on := cmp.Or(s.Entries[name].Enabled, s.Entries[Family(name)].Enabled, p.Enabled); on != nil {
		return *on
	}
	return !p.Bundled
}

// AddTo adjusts the detected checks, and adds the plugins that suit a tree with these language tags.
func (s Set) AddTo(suite *check.Suite, tags []string) {
	suite.Checks = slices.DeleteFunc(suite.Checks, func(c check.Check) bool {
		_, replaced := s.Find(Family(c.Name))
		return replaced
	})
	for i := range suite.Checks {
		c := &suite.Checks[i]
		if entry, ok := s.Entries[Family(c.Name)]; ok {
			adjust(c, entry.Plugin)
			c.Disabled = c.Disabled || s.WhyNot(entry, tags) != ""
		}
	}
	for _, p := range s.Plugins {
		if s.WhyNot(p.Entry(), tags) == "" {
			suite.Checks = append(suite.Checks, p.check())
		}
	}
}

// AddShellCommands is AddTo for a suite without detection, which takes only what the user has typed.
func (s Set) AddShellCommands(suite *check.Suite, tags []string) {
	for _, p := range s.Plugins {
		if p.Plain && s.WhyNot(p.Entry(), tags) == "" && suite.Find(p.Name) == nil {
			c := p.check()
			for _, setup := range suite.Setups {
				c.Setups = append(c.Setups, setup.Name)
			}
			suite.Checks = append(suite.Checks, c)
		}
	}
}

// SwitchOff disables what this machine has turned off. A check that only
// .actiond.yml defines heeds its project's switch alone: its name means
// something else in every repository.
func (s Set) SwitchOff(suite *check.Suite) {
	for i := range suite.Checks {
		c := &suite.Checks[i]
		c.Disabled = c.Disabled || !s.Allows(*c)
	}
}

// Allows reports whether the switches let the check run.
func (s Set) Allows(c check.Check) bool {
	_, chosen := s.Switches[c.Name]
	return IsOwn(c) && !chosen || s.Enabled(c.Name)
}

// IsOwn reports whether a check is its project's own, and neither a built-in nor a plugin.
func IsOwn(c check.Check) bool { return c.Plugin == nil && c.Kind == check.Custom }

// WhyNot names the filter that leaves out the project, whose tree has these language tags. It is "" if none does.
// The machine's set has no project, so there it names any filter.
func (s Set) WhyNot(keys config.Entry, tags []string) string {
	speaks := func(language string) bool { return language == "*" || slices.Contains(tags, strings.ToLower(language)) }
	matches := func(name string) bool { return doublestar.MatchUnvalidated(keys.RepoFilter, name) }
	repo := strings.TrimSuffix(s.Repo, ".git")
	switch {
	case keys.Project != "" && filepath.Clean(keys.Project) != s.Project:
		return "runs only in " + keys.Project
	case keys.RepoFilter != "" && !matches(repo) && !matches(repo+".git"):
		return "runs only in repositories named " + keys.RepoFilter
	case len(keys.Languages) > 0 && !slices.ContainsFunc(keys.Languages, speaks):
		return "runs only in repositories with " + strings.Join(keys.Languages, " or ")
	}
	return ""
}

func adjust(c *check.Check, keys config.Plugin) {
	if len(keys.Triggers) > 0 {
		c.On = Events(keys.Triggers)
	}
	if keys.RefFilter != "" {
		c.Refs = []string{keys.RefFilter}
	}
	c.Timeout, c.Env = cmp.Or(parseTimeout(keys.Timeout), c.Timeout), environ.Env(c.Env).With(keys.Env)
}

// Entry returns the plugin's keys and its project.
func (p Plugin) Entry() config.Entry { return config.Entry{Plugin: p.Plugin, Project: p.Project} }

func (p Plugin) check() check.Check {
	words, err := argv(p.Plugin)
	c := check.Check{
		Name: p.Name, Kind: p.Kind(), Profiles: p.Profiles, Command: check.Command{Timeout: defaultTimeout, PassEnv: []string{"*"}},
		Plugin: &check.Plugin{Argv: words, Dir: p.WorkingDir, Version: p.Version},
	}
	if p.Plain {
		c.Run = p.Script()
	}
	if err != nil { // config.json has given a manifest's shell other arguments
		c.Refusal = err.Error()
	}
	adjust(&c, p.Plugin)
	return c
}

// Kind says what the plugin's success is evidence of. One that declares
// nothing is the user's own check; one that declares any other purpose is a report.
func (p Plugin) Kind() check.Kind {
	declared, _ := p.Capability.(string)
	switch kind := check.Kind(strings.ToLower(declared)); {
	case p.Bundled:
		return check.Report
	case kind == "":
		return check.Custom
	case slices.Contains([]check.Kind{check.Test, check.Lint, check.Typecheck, check.Build, check.Custom}, kind):
		return kind
	}
	return check.Report
}
