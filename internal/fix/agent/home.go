package agent

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/sys/environ"
)

// movedFolders are the variables by which a user moves a folder out of its usual place.
func movedFolders() map[string]string {
	return map[string]string{
		"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state",
		"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex",
	}
}

// Anchored returns env with the relative paths that lead to an agent or its settings made absolute, from dir.
func Anchored(env environ.Env, dir string) environ.Env {
	names := slices.AppendSeq(words("OPENCODE_CONFIG OPENCODE_CONFIG_DIR GEMINI_CLI_HOME"), maps.Keys(movedFolders()))
	if strings.Contains(env["OPENCODE_BIN"], "/") { // a bare name is looked for on PATH
		names = append(names, "OPENCODE_BIN")
	}
	anchored := env.With(nil)
	for name, value := range env.Select(names...) {
		if value != "" && !filepath.IsAbs(value) {
			anchored[name] = filepath.Join(dir, value)
		}
	}
	return anchored
}

// original returns where the user keeps a path that is usually below the home folder.
func (a Agent) original(name string) string {
	if folder := a.caller["CLAUDE_CONFIG_DIR"]; folder != "" && strings.HasPrefix(name, ".claude.json") {
		return filepath.Join(folder, name)
	}
	if home := a.caller["GEMINI_CLI_HOME"]; home != "" && strings.HasPrefix(name, ".gemini/") {
		return filepath.Join(home, name)
	}
	for variable, folder := range movedFolders() {
		if rest, ok := strings.CutPrefix(name+"/", folder+"/"); ok && a.caller[variable] != "" {
			return filepath.Join(a.caller[variable], rest)
		}
	}
	return filepath.Join(a.caller["HOME"], name)
}

// UserFiles lists the user's settings and logins for every agent. They hold
// more than leads to the model, so no command of a fix should read them.
func (a Agent) UserFiles() []string {
	all := anyAgent()
	names := slices.Concat(all.envFiles, all.private)
	for _, file := range slices.Concat(all.settings, all.logins) {
		names = append(names, file.path)
	}
	paths := a.openCodeFiles()
	for _, name := range names {
		paths = append(paths, a.original(name), filepath.Join(a.caller["HOME"], name))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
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
	for name, content := range a.files {
		if err := os.WriteFile(filepath.Join(home, name), content, 0o600); err != nil {
			return err
		}
	}
	private := a.UserFiles()
	slices.Sort(own)
	for _, folder := range slices.Compact(own) {
		if slices.Contains(a.preset.folders, folder) || !filepath.IsAbs(a.original(folder)) {
			continue
		}
		entries, _ := os.ReadDir(a.original(folder)) // the user need not have it
		for _, entry := range entries {
			target := filepath.Join(a.original(folder), entry.Name())
			if slices.Contains(private, target) {
				continue
			}
			err := os.Symlink(target, filepath.Join(home, folder, entry.Name()))
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}
