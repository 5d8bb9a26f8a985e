// Package mcpsetup registers `actiond mcp` in a coding agent's own configuration,
// for all of the user's projects, and leaves the rest of that file as it was written.
package mcpsetup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
)

const serverName = "actiond"

var errForeign = errors.New("it has an entry named " + serverName + " that does not start `actiond mcp` directly; remove that entry and try again")

// Clients lists the agents that Register knows.
func Clients() []string { return []string{"claude", "codex", "cursor", "gemini", "opencode"} }

// Registration says what Register did.
type Registration struct {
	Client  string `json:"client"`
	Path    string `json:"path"`
	Changed bool   `json:"changed"`
}

// server is how a client is to start us.
type server struct {
	program string
	env     map[string]string // nil when the defaults do
}

// Register makes the client start program. Of an entry that is there already,
// only the program changes.
func Register(client, program string, env environ.Env) (Registration, error) {
	user := env["HOME"]
	if !filepath.IsAbs(user) {
		return Registration{}, fault.New(fault.Usage, "HOME must name your home folder")
	}
	s := server{program: program}
	if dir := env[home.Variable]; dir != "" {
		s.env = map[string]string{home.Variable: dir}
	}
	var path string
	edit := s.editMCPServers
	switch client {
	case "claude":
		path = filepath.Join(cmp.Or(env["CLAUDE_CONFIG_DIR"], user), ".claude.json")
	case "cursor":
		path = filepath.Join(user, ".cursor", "mcp.json")
	case "gemini":
		path = filepath.Join(user, ".gemini", "settings.json")
	case "codex":
		path, edit = filepath.Join(cmp.Or(env["CODEX_HOME"], filepath.Join(user, ".codex")), "config.toml"), s.editCodex
	case "opencode":
		path, edit = filepath.Join(cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(user, ".config")), "opencode", "opencode.json"), s.editOpenCode
		if disk.StampOf(path + "c").Exists() {
			path += "c"
		}
	default:
		return Registration{}, fault.New(fault.Usage, "unknown MCP client %q; choose from %s. In any other, add a server with the command `actiond mcp`", client, strings.Join(Clients(), ", "))
	}
	changed, err := rewrite(path, edit)
	return Registration{Client: client, Path: path, Changed: changed}, err
}

// rewrite keeps the file's mode, its line endings, and a link that leads to it.
func rewrite(path string, edit func([]byte) ([]byte, error)) (changed bool, err error) {
	mode, stamp := fs.FileMode(0o600), disk.StampOf(path)
	if stamp.Exists() {
		mode = fs.FileMode(stamp.Mode).Perm()
	}
	if disk.LinkStampOf(path).IsLink() {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return false, fault.New(fault.Usage, "the configuration is a link that leads nowhere: %v", err)
		}
	}
	raw, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	before, err := usertext.Decode(raw)
	before = bytes.ReplaceAll(before, []byte("\r\n"), []byte("\n"))
	var after []byte
	if err == nil {
		after, err = edit(bytes.Clone(before))
	}
	if err != nil {
		return false, fault.New(fault.Usage, "%s was left as it is: %v", path, err)
	}
	if bytes.Equal(before, after) {
		return false, nil
	}
	if bytes.Contains(raw, []byte("\r\n")) {
		after = bytes.ReplaceAll(after, []byte("\n"), []byte("\r\n"))
	}
	if disk.StampOf(path) != stamp {
		return false, fmt.Errorf("another program is writing %s; try again", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	return true, disk.Replace(path, after, mode)
}
