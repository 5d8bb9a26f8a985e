package hook

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"actiond/internal/sys/disk"
)

// lefthook never calls the hook that it moved aside, and writes its shim anew at each install. But the shim
// sources the file that the setting rc names. So we add that line to the shim, and the setting to an ignored file.
const (
	lefthookEntry = "lefthook.sh"
	lefthookRC    = `"${0%/*}/../actiond-` + prePush + "/" + lefthookEntry + `"`
	lefthookCall  = "[ ! -f " + lefthookRC + " ] || . " + lefthookRC + "\n"

	// lefthookSettings comes late among the names that lefthook tries, so a user's own file takes its place.
	lefthookSettings = ".lefthook-local.toml"
	lefthookExclude  = "\n# actiond's pre-push hook\n/" + lefthookSettings + "\n"
)

func lefthook() manager { return manager{signature: "call_lefthook", suffix: ".old"} }

func lefthookCallsUs(shim string) bool {
	entry := filepath.Join(shim, "..", "..", baseName(prePush), lefthookEntry)
	return strings.Contains(read(shim), lefthookCall) && disk.StampOf(entry).Exists()
}

// lefthookSourcesUs also holds for a shim that has only lefthook's own line for rc, which LEFTHOOK=0 skips.
func lefthookSourcesUs(shim string) bool { return strings.Contains(read(shim), ". "+lefthookRC) }

// addLefthookCall puts the line first, where LEFTHOOK=0 does not skip it.
func addLefthookCall(shim string) error {
	first, rest, _ := strings.Cut(strings.Replace(read(shim), lefthookCall, "", 1), "\n")
	return rewrite(shim, first+"\n"+lefthookCall+rest)
}

func removeLefthookCall(shim string) error {
	return rewrite(shim, strings.Replace(read(shim), lefthookCall, "", 1))
}

// lefthookConfigs lists the files in a worktree that lefthook would read under a name.
func lefthookConfigs(root, name string) (paths []string) {
	for _, prefix := range []string{"", ".", ".config/"} {
		for _, extension := range []string{".yml", ".yaml", ".json", ".jsonc", ".toml"} {
			path := filepath.Join(root, prefix+name+extension)
			if disk.LinkStampOf(path).Exists() {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// wantsLefthookSettings is false where our file would hide the user's, or could override an rc of the project's.
func wantsLefthookSettings(root string) bool {
	for _, path := range lefthookConfigs(root, "lefthook-local") {
		if !isOurs(path) {
			return false
		}
	}
	configs := lefthookConfigs(root, "lefthook")
	maySetRC := regexp.MustCompile(`(?m)(^|[{,\[])\s*["']?(rc|extends|remotes)["']?\s*[:=\]]`)
	for _, path := range configs {
		if maySetRC.MatchString(read(path)) {
			return false
		}
	}
	return len(configs) > 0
}

func (h *Hooks) excludeFile() string { return filepath.Join(h.CommonDir, "info", "exclude") }

func (h *Hooks) tellLefthook(worktrees []string) error {
	settings := signed("rc = '" + lefthookRC + "'\n")
	canExclude := !disk.LinkStampOf(h.excludeFile()).IsLink() // else it is not this repository's
	for _, root := range worktrees {
		path := filepath.Join(root, lefthookSettings)
		var err error
		if canExclude && wantsLefthookSettings(root) {
			err = errors.Join(h.excludeLefthookSettings(), put(path, settings, plainFile))
		} else if isIntact(path) {
			err = os.Remove(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *Hooks) excludeLefthookSettings() error {
	excluded := read(h.excludeFile())
	if strings.Contains(excluded, lefthookExclude) {
		return nil
	}
	if !disk.StampOf(h.excludeFile()).Exists() {
		return put(h.excludeFile(), lefthookExclude, plainFile)
	}
	return rewrite(h.excludeFile(), excluded+lefthookExclude)
}

func (h *Hooks) forgetLefthook(worktrees []string) (err error) {
	if h.Bare {
		return nil
	}
	for _, root := range worktrees {
		if path := filepath.Join(root, lefthookSettings); isIntact(path) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return errors.Join(err, rewrite(h.excludeFile(), strings.Replace(read(h.excludeFile()), lefthookExclude, "", 1)))
}
