package agenthook

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// Consent is the user's word that a client's hooks may run a repository's checks.
// It is a file in the state folder, where no repository can bring its own.
type Consent struct {
	path, commonDir string
}

// firedSuffix names the file whose time says when a hook last ran.
const firedSuffix = ".fired"

// ConsentFor returns that for the repository around dir, with all its worktrees. It starts no process.
func ConsentFor(state home.Dir, client, dir string) Consent {
	if !filepath.IsAbs(dir) {
		return Consent{}
	}
	commonDir := git.CommonDirOf(disk.Resolved(dir))
	if commonDir == "" {
		return Consent{}
	}
	commonDir = disk.Resolved(commonDir)
	return Consent{state.Path("agent-hooks", client, memo.Key(commonDir)[:24]), commonDir}
}

// IsPossible reports whether there is such a repository.
func (c Consent) IsPossible() bool { return c.path != "" }

// IsGiven reports whether the hooks act there.
func (c Consent) IsGiven() bool { return disk.StampOf(c.path).Exists() }

// Give has the hooks act.
func (c Consent) Give() error {
	return errors.Join(os.MkdirAll(filepath.Dir(c.path), 0o700), disk.Replace(c.path, []byte(c.commonDir), 0o600))
}

// Withdraw has them do nothing.
func (c Consent) Withdraw() error {
	return errors.Join(os.RemoveAll(c.path), os.RemoveAll(c.path+firedSuffix))
}

// NoteFired is for doctor, and so cannot fail.
func (c Consent) NoteFired() { _ = os.WriteFile(c.path+firedSuffix, []byte("\n"), 0o600) }

// LastFired is zero if no hook has run there.
func (c Consent) LastFired() time.Time {
	if stamp := disk.StampOf(c.path + firedSuffix); stamp.Exists() {
		return time.Unix(0, stamp.Modified)
	}
	return time.Time{}
}

// IsWantedAnywhere reports whether a repository that still exists has the client's hooks.
func IsWantedAnywhere(state home.Dir, client string) bool {
	for _, path := range disk.Glob(state.Path("agent-hooks", client), "*") {
		if commonDir, err := os.ReadFile(path); err == nil && filepath.Ext(path) == "" && disk.StampOf(string(commonDir)).IsDir() {
			return true
		}
	}
	return false
}
