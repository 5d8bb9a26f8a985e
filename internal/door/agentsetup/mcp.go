package agentsetup

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
)

const serverName = "actiond"

var errForeign = errors.New("it has an entry named " + serverName + " that does not start `actiond mcp` directly; remove that entry and try again")

// server is how a client is to start us.
type server struct {
	program string
	env     map[string]string // nil when the defaults do
}

func serverArguments() []string { return []string{"mcp", "--toolsets", "coding"} }

// Register makes the client start program as an MCP server, in all of the user's projects.
// Of an entry that is there already, only the program changes.
func Register(client, program string, env environ.Env) (done Registration, err error) {
	if !slices.Contains(Clients(), client) {
		const text = "unknown MCP client %q; choose from %s. In any other, add a server with the command `actiond mcp`"
		return done, fault.New(fault.Usage, text, client, strings.Join(Clients(), ", "))
	}
	folder, err := folderOf(client, env)
	if err != nil {
		return done, err
	}
	s := server{program: program}
	if dir := env[home.Variable]; dir != "" {
		s.env = map[string]string{home.Variable: dir}
	}
	edit := s.editMCPServers
	switch done.Client = client; client {
	case "claude":
		done.Path = filepath.Join(cmp.Or(env["CLAUDE_CONFIG_DIR"], env["HOME"]), ".claude.json")
		done.Note = "Claude Code starts the server only in a folder that you have trusted; it asks when you first open one."
	case "cursor":
		done.Path = filepath.Join(folder, "mcp.json")
	case "gemini":
		done.Path = filepath.Join(folder, "settings.json")
		done.Note = "Gemini starts MCP servers only in a folder that you have trusted; `/permissions` does that."
	case "codex":
		done.Path, edit = filepath.Join(folder, "config.toml"), s.editCodex
		done.Note = "Codex asks before actiond_check, which runs the project's commands outside its sandbox, and `codex exec` " +
			"cancels the call. To allow it, set approval_mode = \"approve\" under [mcp_servers.actiond.tools.actiond_check]."
	case "opencode":
		done.Path, edit = filepath.Join(folder, "opencode.json"), s.editOpenCode
		if disk.StampOf(done.Path + "c").Exists() {
			done.Path += "c"
		}
	}
	done.Changed, err = rewrite(done.Path, 0o600, edit)
	return done, err
}
