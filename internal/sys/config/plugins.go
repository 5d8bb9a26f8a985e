package config

import (
	"cmp"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
)

// Plugin is an entry of "plugins". Its keys override those of a built-in or an
// installed plugin; with a command it defines a plugin.
type Plugin struct {
	Enabled    *bool             `json:"enabled,omitempty"`
	Type       string            `json:"type,omitempty"`
	Command    string            `json:"command,omitempty"`
	Args       []string          `json:"args,omitempty"`
	Triggers   []string          `json:"triggers,omitempty"`
	Languages  []string          `json:"languages,omitempty"`
	Timeout    string            `json:"timeout,omitempty"`
	WorkingDir string            `json:"workingDir,omitempty"`
	RefFilter  string            `json:"refFilter,omitempty"`
	RepoFilter string            `json:"repoFilter,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
}

// Project is the settings of one repository.
type Project struct {
	Plugins map[string]struct {
		Enabled *bool `json:"enabled"`
	} `json:"plugins"`
}

// ApprovalPatience is ApprovalTimeout as a duration.
func (c Config) ApprovalPatience() time.Duration {
	patience, _ := time.ParseDuration(c.ApprovalTimeout) // Load refuses what is not positive
	return patience
}

func (c *Config) verifyGates(path string) error {
	if c.Profile = cmp.Or(c.Profile, check.DefaultProfile); !slices.Contains(check.Profiles(), c.Profile) {
		return fault.New(fault.Usage, "%s: unknown profile %q; %s", path, c.Profile, usertext.Suggest(c.Profile, check.Profiles()))
	}
	if c.ApprovalPatience() <= 0 {
		return fault.New(fault.Usage, "%s: approvalTimeout %q is not a duration; write a number with its unit, such as \"24h\"", path, c.ApprovalTimeout)
	}
	return nil
}
