package rust

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/disk"
)

// offerTargets lets each `cargo test` of a command try the likely failures first.
func offerTargets(l *spec.Launch) error {
	if l.OfferUnits == nil || !l.Guards("rust") {
		return nil
	}
	return l.StandIn("cargo")
}

// keepCargoInside overrides a setting that has cargo build outside the workspace. Cargo knows a crate by its
// relative path and file times, so in a shared folder the user's checkout and ours would run each other's builds.
func keepCargoInside(l *spec.Launch) error {
	var folders []string // nearest first, as cargo ranks them
	project := ""
	for dir := l.Dir; ; dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, ".cargo"))
		if project == "" && disk.Within(dir, l.Root) && disk.StampOf(filepath.Join(dir, "Cargo.lock")).Exists() {
			project = dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	folders = append(folders, l.Env.Place(home))
	for key, variable := range map[string]string{"target-dir": "CARGO_BUILD_TARGET_DIR",
		"build-dir": "CARGO_BUILD_BUILD_DIR"} {
		set := cargoBuildPath(folders, key)
		if set != "" && !disk.Within(set, l.Root) && l.Env[variable] == "" {
			l.Env[variable] = filepath.Join(cmp.Or(project, l.Root), "target")
		}
	}
	return nil
}

// cargoBuildPath returns the first path that the settings in these folders give for a key of [build], or "".
func cargoBuildPath(folders []string, key string) string {
	for _, folder := range folders {
		for _, name := range []string{"config", "config.toml"} {
			var settings struct{ Build map[string]any }
			content, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil || toml.Unmarshal(content, &settings) != nil {
				continue // cargo says what is wrong with it
			}
			value, _ := settings.Build[key].(string)
			if filepath.IsAbs(value) || strings.HasPrefix(value, "{cargo-cache-home}") {
				return filepath.Clean(value)
			}
			if value != "" {
				return filepath.Join(filepath.Dir(folder), value)
			}
		}
	}
	return ""
}
