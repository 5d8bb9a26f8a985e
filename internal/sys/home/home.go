// Package home lays out the folder that holds actiond's state.
package home

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Variable names the folder.
const Variable = "ACTIOND_HOME"

// ConfigVariable names a file of settings in place of the folder's own.
const ConfigVariable = "ACTIOND_CONFIG_PATH"

// EnvFileVariable names the file that the service's variables came from, which no agent may read.
const EnvFileVariable = "ACTIOND_ENV_FILE"

// DatabaseVariable names a PostgreSQL database to use instead of the folder's SQLite file.
const DatabaseVariable = "ACTIOND_DATABASE_URL"

// HealingVariable says that the environment is meant for healing, so that its commoner names count too.
const HealingVariable = "GH_OC_AUTO"

// maxSocketPath is the room in a Unix socket address on macOS; Linux has 107.
const maxSocketPath = 103

// Dir is the absolute path of the folder.
type Dir string

// DaemonEnv returns a command's environment as a daemon of this home gets
// it: tied to no repository or folder.
func (d Dir) DaemonEnv(caller environ.Env) environ.Env {
	env := caller.Detached().With(environ.Env{Variable: string(d)})
	if path, err := filepath.Abs(env[ConfigVariable]); err == nil && env[ConfigVariable] != "" {
		env[ConfigVariable] = path
	}
	return env
}

// Path returns a path inside the folder.
func (d Dir) Path(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

// Database is the SQLite file.
func (d Dir) Database() string { return d.Path("engine.db") }

// DaemonLock is held by the daemon for as long as it runs.
func (d Dir) DaemonLock() string { return d.Path("engine.lock") }

// DaemonLog is the daemon's own log.
func (d Dir) DaemonLog() string { return d.Path("actiond.log") }

// PIDFile exists while the daemon is the service.
func (d Dir) PIDFile() string { return d.Path("actiond.pid") }

// ConsoleSessions lists the browsers that are signed in.
func (d Dir) ConsoleSessions() string { return d.Path("sessions.json") }

// Job holds one job's log and artifacts.
func (d Dir) Job(id string) string { return d.Path("jobs", id) }

// Repos holds each repository's snapshots. Its workspaces are at the same place, as seen through InPlainSight.
func (d Dir) Repos() string { return d.Path("workspaces") }

// Socket returns the daemon's address. A home too deep for a socket address
// gets one in a private folder under /tmp, the same for every caller.
func (d Dir) Socket() (string, error) {
	if path := d.Path("engine.sock"); len(path) <= maxSocketPath {
		return path, nil
	}
	dir, err := privateFolder("/tmp")
	if err != nil {
		return "", fmt.Errorf("%w, or choose a shorter %s", err, Variable)
	}
	return filepath.Join(dir, memo.Key(d)[:16]+".sock"), nil
}

// Create makes the folder and the token, where they are missing.
func (d Dir) Create() error {
	err := claim(string(d))
	if err == nil {
		err = d.createOnce("token", rand.Text()+"\n")
	}
	if err != nil {
		return fmt.Errorf("cannot prepare %s: %w", d, err)
	}
	return nil
}

// createOnce links a finished file into place, so that of two racing processes
// one wins and neither reads half a file.
func (d Dir) createOnce(name, content string) error {
	if disk.StampOf(d.Path(name)).Exists() {
		return nil
	}
	draft := d.Path(fmt.Sprintf("%s.%d", name, os.Getpid()))
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(content), 0o600); err != nil {
		return err
	}
	if err := os.Link(draft, d.Path(name)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Token returns the secret that the daemon asks of its callers.
func (d Dir) Token() (string, error) {
	content, err := os.ReadFile(d.Path("token"))
	token := strings.TrimSpace(string(content))
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty; delete it and a new token will be made", d.Path("token"))
	}
	return token, err
}
