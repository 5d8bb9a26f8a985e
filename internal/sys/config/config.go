// Package config reads config.json, the settings of this machine.
package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/sys/home"
)

// Config is the content of config.json, with defaults filled in.
// The comments of its fields, at any depth, are the text of docs/reference/configuration.md.
type Config struct {
	// Slots is how many commands run at once on this machine, and how many workspaces a repository may have. 0 leaves
	// the checks to workers. It is read when the daemon or the service starts. Default: the number of cores, at least
	// 4.
	Slots int `json:"slots"`
	// LedgerEnabled records each failure's signatures in the ledger.
	LedgerEnabled bool `json:"ledgerEnabled"`
	// PollIntervalSeconds is the default time between the polls of a watch on GitHub Actions. The minimum is 5.
	PollIntervalSeconds int `json:"pollIntervalSeconds"`
	// WatchTimeoutMinutes is how long a watch lasts by default. The minimum is 1.
	WatchTimeoutMinutes int `json:"watchTimeoutMinutes"`
	// MaxLogLines is the default length of the excerpt from a GitHub job's log. The minimum is 20.
	MaxLogLines int `json:"maxLogLines"`
	// GHBin is the gh program, which is asked only for its stored login.
	GHBin string `json:"ghBin"`
	// Retention limits the age and size of what the daemon keeps. 0 switches a limit off.
	Retention Retention `json:"retention"`
	// Agent chooses the coding agent that fixes failures.
	Agent Agent `json:"agent"`
	// Healing says which GitHub repositories the service heals, and how. It is read when the service starts.
	Healing Healing `json:"healing"`
	// Profile is the profile of a run that names none: `fast`, `full` or `release`.
	Profile string `json:"profile"`
	// ApprovalTimeout is how long a job waits for approval.
	ApprovalTimeout string `json:"approvalTimeout"`
	// Plugins adjusts built-ins and installed plugins by name, and defines new plugins. Each entry is read separately,
	// so a broken one does not affect the others.
	Plugins map[string]json.RawMessage `json:"plugins"`
	// Projects holds the settings of single repositories, by folder.
	Projects map[string]Project `json:"projects"`
}

// The least that a watch on GitHub Actions takes.
const (
	MinPollIntervalSeconds = 5
	MinWatchTimeoutMinutes = 1
)

// Defaults returns the settings of a machine without the file.
func Defaults() Config {
	const minSlots = 4 // checks often wait rather than compute
	return Config{
		Slots: max(minSlots, runtime.NumCPU()), Profile: check.DefaultProfile, ApprovalTimeout: "24h",
		PollIntervalSeconds: 30, WatchTimeoutMinutes: 60, MaxLogLines: 200, GHBin: "gh", LedgerEnabled: true,
		Retention: Retention{
			Days: 30, OutputMB: 5 << 10, WorkspaceDays: 14, WorkspaceMB: 20 << 10, ChainDays: 90, MirrorDays: 30,
		},
		Healing: Healing{
			Auto: true, Marker: "# self-heal: true", RetryDelaysMin: []float64{15, 30, 60}, MaxAgentRunsPerDay: 30,
			FixTimeoutS: 1800, CITimeoutS: 7200, SchedulerTickS: 60, WebhookHost: "0.0.0.0", WebhookPort: 18080,
		},
	}
}

// ApprovalPatience is ApprovalTimeout as a duration.
func (c Config) ApprovalPatience() time.Duration {
	patience, _ := time.ParseDuration(c.ApprovalTimeout) // Load refuses what is not positive
	return patience
}

// Path returns where the file is for a process with this environment.
func Path(dir home.Dir, env map[string]string) string {
	return cmp.Or(env[home.ConfigVariable], dir.Path("config.json"))
}

// UnknownKey names a key of the file that has no effect. Load allows such keys, since another
// program or version may share the file, unless they look like a slip for a setting.
func UnknownKey(path string) (key string, found bool) {
	var strict struct {
		Config
		Plugins map[string]Entry `json:"plugins"`
	}
	content, _ := os.ReadFile(path) // Load reports every other mistake
	content, _ = usertext.Decode(content)
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&strict); err != nil {
		return strings.CutPrefix(err.Error(), "json: unknown field ")
	}
	return "", false
}

// Load reads the file. With an error it returns the defaults.
func Load(path string) (Config, error) {
	config := Defaults()
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(content)) == 0 {
		return config, nil
	}
	if err == nil {
		err = cmp.Or(usertext.UnmarshalJSON(path, content, &config), refuseSlips(path, content))
	}
	if err != nil {
		return Defaults(), err
	}
	config.Profile = cmp.Or(config.Profile, check.DefaultProfile)
	if err := config.verify(); err != nil {
		return Defaults(), fault.New(fault.Usage, "%s: %v", path, err)
	}
	return config, nil
}

func (c Config) verify() error {
	const minLogLines = 20
	kept := c.Retention
	switch {
	case c.Slots < 0:
		return errors.New("slots cannot be negative")
	case min(kept.Days, kept.WorkspaceDays, kept.ChainDays, kept.MirrorDays) < 0,
		min(kept.OutputMB, kept.WorkspaceMB) < 0:
		return errors.New("retention takes no negative number; 0 switches a limit off")
	case c.PollIntervalSeconds < MinPollIntervalSeconds:
		return fmt.Errorf("pollIntervalSeconds must be at least %d", MinPollIntervalSeconds)
	case c.WatchTimeoutMinutes < MinWatchTimeoutMinutes:
		return fmt.Errorf("watchTimeoutMinutes must be at least %d", MinWatchTimeoutMinutes)
	case c.MaxLogLines < minLogLines:
		return fmt.Errorf("maxLogLines must be at least %d", minLogLines)
	case c.ApprovalPatience() <= 0:
		return fmt.Errorf(`approvalTimeout %q is not a duration; write a number with its unit, such as "24h"`,
			c.ApprovalTimeout)
	}
	return check.VerifyProfile(c.Profile)
}
