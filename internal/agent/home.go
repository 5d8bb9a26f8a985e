package agent

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// movedFolders are the variables by which a user moves a folder out of its usual place.
func movedFolders() map[string]string {
	return map[string]string{"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex"}
}

// original returns where the user keeps a path that is usually below the home folder.
func (a Agent) original(name string) string {
	for variable, folder := range movedFolders() {
		if rest, ok := strings.CutPrefix(name+"/", folder+"/"); ok && a.caller[variable] != "" {
			return filepath.Join(a.caller[variable], rest)
		}
	}
	return filepath.Join(a.caller["HOME"], name)
}

// furnish makes a home of links to the user's, so that toolchains are found,
// in which the agent's own folders are new. An agent that could write the real
// ones could leave a hook there for the user's next, unconfined, run of it.
func (a Agent) furnish(home string) error {
	own := []string{"."}
	for _, folder := range slices.Concat(a.preset.folders, []string{".config", ".local/share"}) {
		if err := os.MkdirAll(filepath.Join(home, folder), 0o700); err != nil {
			return err
		}
		for ; folder != "."; folder = path.Dir(folder) {
			own = append(own, folder)
		}
	}
	for _, file := range slices.Concat(a.preset.files, a.preset.logins) {
		if err := copyFile(a.original(file), filepath.Join(home, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	slices.Sort(own)
	for _, folder := range slices.Compact(own) {
		if slices.Contains(a.preset.folders, folder) || !filepath.IsAbs(a.original(folder)) {
			continue
		}
		entries, _ := os.ReadDir(a.original(folder)) // the user need not have it
		for _, entry := range entries {
			err := os.Symlink(filepath.Join(a.original(folder), entry.Name()), filepath.Join(home, folder, entry.Name()))
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o600)
}
