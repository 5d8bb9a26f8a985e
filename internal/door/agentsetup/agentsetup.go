// Package agentsetup puts actiond into a coding agent's own configuration, as an MCP server or as hooks,
// and leaves the rest of those files as they were written.
package agentsetup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Clients lists the agents that can be set up.
func Clients() []string { return []string{"claude", "codex", "cursor", "gemini", "opencode"} }

// Registration says what was done to a client's settings.
type Registration struct {
	Client  string `json:"client,omitempty"`
	Path    string `json:"path"`
	Changed bool   `json:"changed"`
	Note    string `json:"note,omitempty"` // what is left for the user to do or know
}

// folderOf returns where a client keeps the user's settings.
func folderOf(client string, env environ.Env) (string, error) {
	user := env["HOME"]
	switch {
	case !slices.Contains(Clients(), client):
		return "", fault.New(fault.Usage, "unknown agent %q; choose from %s", client, strings.Join(Clients(), ", "))
	case !filepath.IsAbs(user):
		return "", fault.New(fault.Usage, "HOME must name your home folder")
	}
	return map[string]string{
		"claude":   cmp.Or(env["CLAUDE_CONFIG_DIR"], filepath.Join(user, ".claude")),
		"codex":    cmp.Or(env["CODEX_HOME"], filepath.Join(user, ".codex")),
		"cursor":   filepath.Join(user, ".cursor"),
		"gemini":   filepath.Join(cmp.Or(env["GEMINI_CLI_HOME"], user), ".gemini"),
		"opencode": filepath.Join(cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(user, ".config")), "opencode"),
	}[client], nil
}

// rewrite keeps the file's mode, its line endings, and a link that leads to it. mode is for a new file.
func rewrite(path string, mode fs.FileMode, edit func([]byte) ([]byte, error)) (changed bool, err error) {
	stamp := disk.StampOf(path)
	if stamp.Exists() {
		mode = fs.FileMode(stamp.Mode).Perm()
	}
	if disk.LinkStampOf(path).IsLink() {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return false, fault.New(fault.Usage, "the configuration is a link that leads nowhere: %v", err)
		}
	}
	raw, before, err := readText(path)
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

// readText returns a file as it is, and as plain UTF-8 with line feeds. A missing one is empty.
func readText(path string) (raw, text []byte, err error) {
	if raw, err = os.ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	text, err = usertext.Decode(raw)
	return raw, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}
