// Package config reads config.json, the settings of this machine.
package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/sys/home"
)

// Config is the content of config.json, with defaults filled in.
type Config struct {
	// Slots is how many commands run at once on this machine, and how many
	// workspaces a repository may have. 0 leaves the checks to workers. It is read when the daemon or the service starts.
	Slots int `json:"slots"`
	// LedgerEnabled records each failure's signatures.
	LedgerEnabled bool `json:"ledgerEnabled"`
	// PollIntervalSeconds and WatchTimeoutMinutes are the defaults of a watch on GitHub Actions.
	PollIntervalSeconds int `json:"pollIntervalSeconds"`
	WatchTimeoutMinutes int `json:"watchTimeoutMinutes"`
	// MaxLogLines is the default length of the excerpt from a GitHub job's log.
	MaxLogLines int `json:"maxLogLines"`
	// GHBin is the gh program, which is asked only for its stored login.
	GHBin string `json:"ghBin"`
	// Retention limits what old runs and idle workspaces may take.
	Retention Retention `json:"retention"`
	// Agent chooses the coding agent that fixes failures.
	Agent Agent `json:"agent"`
	// Healing is what the service does about failures on GitHub.
	Healing Healing `json:"healing"`
	// Profile applies to a request that names none.
	Profile string `json:"profile"`
	// ApprovalTimeout is how long a job waits for approval, such as "24h".
	ApprovalTimeout string `json:"approvalTimeout"`
	// Plugins adjusts and defines plugins. Each entry is read by itself, so that a broken one harms no other.
	Plugins map[string]json.RawMessage `json:"plugins"`
	// Projects holds what differs for one repository, by its folder.
	Projects map[string]Project `json:"projects"`
}

// Defaults returns the settings of a machine without the file.
func Defaults() Config {
	const minSlots = 4 // checks often wait rather than compute
	return Config{
		Slots: max(minSlots, runtime.NumCPU()), LedgerEnabled: true, Retention: defaultRetention(), Profile: check.DefaultProfile, ApprovalTimeout: "24h",
		PollIntervalSeconds: DefaultPollIntervalSeconds, WatchTimeoutMinutes: DefaultWatchTimeoutMinutes, MaxLogLines: DefaultMaxLogLines, GHBin: DefaultGHBin,
		Healing: defaultHealing(),
	}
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
		Plugins map[string]Plugin `json:"plugins"`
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
		err = usertext.UnmarshalJSON(path, content, &config)
	}
	if err == nil && config.Slots < 0 {
		err = fault.New(fault.Usage, "%s: slots cannot be negative", path)
	}
	if err == nil && config.Retention.negative() {
		err = fault.New(fault.Usage, "%s: retention takes no negative number; 0 switches a limit off", path)
	}
	if err == nil {
		err = cmp.Or(refuseSlips(path, content), config.checkGitHub(path), config.verifyGates(path))
	}
	if err != nil {
		return Defaults(), err
	}
	return config, nil
}
