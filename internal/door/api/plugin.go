package api

import (
	"fmt"

	"actiond/internal/run/catalog"
	"actiond/internal/sys/config"
)

// PluginBrief is a built-in, an installed plugin or a project's own check, in the shape that ActionD's clients read.
type PluginBrief struct {
	Name       string   `json:"name"`
	Triggers   []string `json:"triggers"`
	Languages  []string `json:"languages,omitempty"`
	Filter     string   `json:"filter,omitempty"` // of refs
	RepoFilter string   `json:"repoFilter,omitempty"`
	Enabled    bool     `json:"enabled"`
	Type       string   `json:"type"`              // "go" for what is part of actiond, else "exec"
	IsCustom   bool     `json:"isCustom"`          // config.json defines it
	Applies    *bool    `json:"applies,omitempty"` // to the project, when one was given
}

// Plugin adds the long fields.
type Plugin struct {
	PluginBrief
	Description string   `json:"description,omitempty"`
	Version     string   `json:"version,omitempty"`
	Kind        string   `json:"kind"`
	Profiles    []string `json:"profiles"`
	Source      string   `json:"source"` // "built-in", or the file that defines it
	Note        string   `json:"note,omitempty"`
}

// PluginDetail is a plugin with the keys of its entry in config.json.
type PluginDetail struct {
	Plugin
	Command    string   `json:"command,omitempty"`
	Args       []string `json:"args,omitempty"`
	Timeout    string   `json:"timeout,omitempty"`
	WorkingDir string   `json:"workingDir,omitempty"`
	RefFilter  string   `json:"refFilter,omitempty"`
}

// PluginOf returns a check in ActionD's shape.
func PluginOf(c catalog.Check) PluginDetail {
	keys := c.Settings
	listed := Plugin{
		PluginBrief: PluginBrief{
			Name: c.Name, Triggers: keys.Triggers, Languages: keys.Languages, Filter: keys.RefFilter,
			RepoFilter: keys.RepoFilter, Enabled: c.Enabled, Type: "exec", IsCustom: c.Custom, Applies: c.Applies,
		},
		Description: c.Description, Version: c.Version, Kind: string(c.Kind), Profiles: c.Profiles,
		Source: c.Source, Note: c.Remarks(),
	}
	if c.Source == catalog.Builtin {
		listed.Type = "go"
	}
	return PluginDetail{listed, keys.Command, keys.Args, keys.Timeout, keys.WorkingDir, keys.RefFilter}
}

// PluginChange confirms a change to a plugin.
type PluginChange struct {
	Status  string `json:"status"`
	Name    string `json:"name"`
	Enabled *bool  `json:"enabled,omitempty"`
	Project string `json:"project,omitempty"`
}

// Reload is the result of searching the plugin folders again.
type Reload struct {
	Status     string   `json:"status"`
	Message    string   `json:"message"`
	Count      int      `json:"count"`
	PluginList []string `json:"pluginList"`
}

// ReloadOf reports the checks that there are now.
func ReloadOf(names []string) Reload {
	message := fmt.Sprintf("%d plugins are loaded", len(names))
	return Reload{Status: Success, Message: message, Count: len(names), PluginList: names}
}

// Profile is the stored default profile.
type Profile struct {
	Status      string `json:"status,omitempty"`
	Profile     string `json:"profile"`
	Description string `json:"description,omitempty"`
}

// ProfileOf describes a profile.
func ProfileOf(name string) Profile {
	return Profile{Profile: name, Description: map[string]string{
		"fast":    "lint, types and each test suite once",
		"full":    "also formatting, races, coverage, security, integration tests and the policy gate",
		"release": "the thorough checks and, on a tag, builds, release notes and the approval gate",
	}[name]}
}

// PluginEntry is an entry for config.json.
type PluginEntry struct {
	config.Plugin
	Name string `json:"name,omitempty"`
}
