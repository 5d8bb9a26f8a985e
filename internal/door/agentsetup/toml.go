package agentsetup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// editCodex edits the text, since no TOML encoder keeps comments, and then
// proves by reading it back that nothing else has changed.
func (s server) editCodex(content []byte) ([]byte, error) {
	var want map[string]any
	if err := toml.Unmarshal(content, &want); err != nil {
		if place, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := place.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return nil, fmt.Errorf("%w; mend that and try again", err)
	}
	servers, _ := want["mcp_servers"].(map[string]any)
	existing, registered := servers[serverName].(map[string]any)
	if !registered {
		if len(content) > 0 {
			content = append(bytes.TrimSuffix(content, []byte("\n")), "\n\n"...)
		}
		if content = append(content, s.codexTable()...); toml.Unmarshal(content, new(map[string]any)) != nil {
			return nil, fmt.Errorf("its mcp_servers is not written as tables; add the equal of this to it:\n%s", s.codexTable())
		}
		return content, nil
	}
	former, _ := existing["command"].(string)
	if args, _ := existing["args"].([]any); former == "" || len(args) == 0 || args[0] != "mcp" {
		return nil, errForeign
	}
	if former == s.program {
		return content, nil
	}
	existing["command"] = s.program
	for _, old := range []string{quote(former), "'" + former + "'"} {
		for at := range content {
			if !bytes.HasPrefix(content[at:], []byte(old)) {
				continue
			}
			var got map[string]any
			edited := []byte(string(content[:at]) + quote(s.program) + string(content[at+len(old):]))
			if toml.Unmarshal(edited, &got) == nil && reflect.DeepEqual(got, want) {
				return edited, nil
			}
		}
	}
	return nil, fmt.Errorf("set the command of mcp_servers.%s to %s by hand", serverName, quote(s.program))
}

// codexTable names what Codex must pass on: its servers get few variables by default.
func (s server) codexTable() string {
	table := fmt.Sprintf("[mcp_servers.%s]\ncommand = %s\nargs = [\"%s\"]\n",
		serverName, quote(s.program), strings.Join(serverArguments(), `", "`)) +
		`env_vars = ["GH_TOKEN", "GITHUB_TOKEN", "GH_HOST", "GH_ENTERPRISE_TOKEN", "SSH_AUTH_SOCK"]` + "\n"
	for name, value := range s.env {
		table += fmt.Sprintf("env.%s = %s\n", name, quote(value))
	}
	return table
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a JSON string is a TOML string
	return string(quoted)
}
