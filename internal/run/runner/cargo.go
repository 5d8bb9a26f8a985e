package runner

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// keepCargoInside overrides a setting that has cargo build outside the workspace. Cargo knows a crate by its
// relative path and file times, so in a shared folder the user's checkout and ours would run each other's builds.
func (t Task) keepCargoInside(env environ.Env, dir string) {
	var folders []string // nearest first, as cargo ranks them
	project := ""
	for ; ; dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, ".cargo"))
		if project == "" && disk.Within(dir, t.Root) && disk.StampOf(filepath.Join(dir, "Cargo.lock")).Exists() {
			project = dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	folders = append(folders, cmp.Or(env["CARGO_HOME"], filepath.Join(env["HOME"], ".cargo")))
	for key, variable := range map[string]string{"target-dir": "CARGO_BUILD_TARGET_DIR", "build-dir": "CARGO_BUILD_BUILD_DIR"} {
		set := cargoBuildPath(folders, key)
		if set != "" && !disk.Within(set, t.Root) && env[variable] == "" {
			env[variable] = filepath.Join(cmp.Or(project, t.Root), "target")
		}
	}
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
