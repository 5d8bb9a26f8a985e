// Package plugin finds the programs that extend actiond on one machine, turns
// them into checks, and reads their results.
package plugin

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/logs/match"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
)

const (
	manifestName    = "manifest.json"
	maxManifestSize = 256 << 10
	defaultTimeout  = 5 * time.Minute
)

// Manifest describes a plugin.
type Manifest struct {
	config.Plugin
	Name        string   `json:"name"`
	Version     string   `json:"version,omitempty"`
	Description string   `json:"description,omitempty"`
	Profiles    []string `json:"supported_profiles,omitempty"`
	Capability  any      `json:"capability,omitempty"` // free-form in the manifests that exist
}

// VerifyName refuses a name that cannot be a new plugin's.
func VerifyName(name string) error {
	if match.Groups(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`, name) == nil {
		return fault.New(fault.Usage, "%.80q cannot name a plugin; use up to 64 letters, digits and ._-, starting with a letter or digit", name)
	}
	return nil
}

// Trigger returns the name that plugins have for check.OnPush or check.OnTag.
func Trigger(on string) string { return "git." + on }

// Events is the reverse of Trigger.
func Events(triggers []string) (on []string) {
	for _, event := range []string{check.OnPush, check.OnTag} {
		if slices.Contains(triggers, Trigger(event)) {
			on = append(on, event)
		}
	}
	return on
}

// Verify finds what makes the keys of a manifest or a config.json entry unusable.
func Verify(keys config.Plugin) error {
	if len(keys.Triggers) > 0 && len(Events(keys.Triggers)) == 0 {
		choices := []string{Trigger(check.OnPush), Trigger(check.OnTag)}
		return fault.New(fault.Usage, "no event here is called %q, so it would never run; %s", keys.Triggers[0], usertext.Suggest(keys.Triggers[0], choices))
	}
	for _, glob := range []string{keys.RefFilter, keys.RepoFilter} {
		if !doublestar.ValidatePattern(glob) {
			return fault.New(fault.Usage, "the filter %q is not a valid pattern", glob)
		}
	}
	for name, value := range keys.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return fault.New(fault.Usage, "env: %q is not a variable that a process can have", name)
		}
	}
	_, err := argv(keys)
	return err
}

// VerifyTimeout is apart from Verify because a plugin still runs with a bad timeout, as it does under ActionD.
func VerifyTimeout(timeout string) error {
	if timeout != "" && parseTimeout(timeout) == 0 {
		return fault.New(fault.Usage, "the timeout %q is not a duration, such as \"90s\"", timeout)
	}
	return nil
}

func parseTimeout(text string) time.Duration {
	timeout, _ := time.ParseDuration(text) // VerifyTimeout reports it
	return max(timeout, 0)
}

func readManifest(path string) (Manifest, error) {
	file, err := os.Open(path)
	if err != nil {
		return Manifest{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxManifestSize+1))
	if err != nil {
		return Manifest{}, err
	}
	if len(content) > maxManifestSize {
		return Manifest{}, fmt.Errorf("%s is larger than the limit of %d kB", path, maxManifestSize>>10)
	}
	var m Manifest
	if err := usertext.UnmarshalJSON(path, content, &m); err != nil {
		return Manifest{}, err
	}
	if err := m.verify(); err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", path, err)
	}
	m.WorkingDir = disk.From(filepath.Dir(path), m.WorkingDir)
	return m, nil
}

func (m Manifest) verify() error {
	if m.Name == "" || m.Command == "" || len(m.Triggers) == 0 {
		return fmt.Errorf("a manifest needs %q, %q and %q", "name", "command", "triggers")
	}
	for _, profile := range m.Profiles {
		if err := check.VerifyProfile(profile); err != nil {
			return err
		}
	}
	return cmp.Or(VerifyName(m.Name), Verify(m.Plugin))
}
