package agentsetup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"actiond/internal/sys/environ"
)

func places() map[string]string {
	return map[string]string{
		"claude": ".claude.json", "codex": ".codex/config.toml", "cursor": ".cursor/mcp.json",
		"gemini": ".gemini/settings.json", "opencode": ".config/opencode/opencode.json",
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// register returns what becomes of a configuration, which is a link into the user's dotfiles.
func register(t *testing.T, client, content string) (string, error) {
	t.Helper()
	user := t.TempDir()
	link, file := filepath.Join(user, places()[client]), filepath.Join(user, "dotfile")
	must(t, os.MkdirAll(filepath.Dir(link), 0o700))
	must(t, os.WriteFile(file, []byte(content), 0o700))
	must(t, os.Symlink(file, link))
	_, err := Register(client, "/new/actiond", environ.Env{"HOME": user})
	after, readErr := os.ReadFile(file)
	must(t, readErr)
	if info, _ := os.Stat(file); info.Mode() != 0o700 {
		t.Errorf("the mode became %v", info.Mode())
	}
	return string(after), err
}

func TestEachClientGetsItsFileOnce(t *testing.T) {
	env := environ.Env{"HOME": t.TempDir(), "ACTIOND_HOME": "/my/state"}
	for _, client := range Clients() {
		for _, wantChange := range []bool{true, false} {
			done, err := Register(client, `/odd "place"/actiond`, env)
			must(t, err)
			content, err := os.ReadFile(filepath.Join(env["HOME"], places()[client]))
			must(t, err)
			if done.Changed != wantChange || !strings.Contains(string(content), `"/odd \"place\"/actiond"`) || !strings.Contains(string(content), "/my/state") {
				t.Errorf("%+v:\n%s", done, content)
			}
		}
	}
}

func TestTheRestOfTheFileStaysAsWritten(t *testing.T) {
	const entry = "\t\t\"actiond\": {\n\t\t\t\"command\": \"/new/actiond\",\n\t\t\t\"args\": [\n\t\t\t\t\"mcp\",\n\t\t\t\t\"--toolsets\",\n\t\t\t\t\"coding\"\n\t\t\t]\n\t\t}\n"
	const start = "{\n\t// mine\n\t\"z\": 12345678901234567890,\n\t\"mcpServers\": {\n\t\t\"other\": {\"command\": \"x\"}"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	const mine = `{"mcpServers": {"actiond": {"command": "/old/actiond", "args": ["mcp", "--read-only"], "env": {"A": "1"}}}}`
	const table = "note = '/old/actiond' # mine\n[mcp_servers.actiond]\nargs = ['mcp']\ncommand = "
	for _, c := range []struct{ client, before, after string }{
		{"gemini", start + " // theirs\n\t}\n}\n", start + ", // theirs\n" + entry + "\t}\n}\n"},
		{"cursor", "\ufeff" + crlf(start+",\n\t}\n}"), crlf(start + ",\n" + entry + "\t}\n}")},
		{"claude", mine, strings.Replace(mine, "old", "new", 1)},
		{"codex", "model = 'm' # mine", "model = 'm' # mine\n\n" + server{program: "/new/actiond"}.codexTable()},
		{"codex", table + "'/old/actiond'\n", table + "\"/new/actiond\"\n"},
	} {
		if after, err := register(t, c.client, c.before); err != nil || after != c.after {
			t.Errorf("%s: %v\n%s", c.client, err, after)
		}
	}
}

func TestAFileThatCannotBeEditedIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ client, content, says string }{
		{"claude", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"cursor", `[]`, "JSON object"},
		{"opencode", `{"mcp": 1}`, `"mcp" must be an object`},
		{"gemini", `{"mcpServers": {"actiond": {"url": "http://localhost:3000/mcp"}}}`, "remove that entry"},
		{"codex", "a = 1\nb = \n", "line 2"},
		{"codex", "mcp_servers = {x = {command = 'x'}}\n", "[mcp_servers.actiond]"},
	} {
		if after, err := register(t, c.client, c.content); err == nil || !strings.Contains(err.Error(), c.says) || after != c.content {
			t.Errorf("%s with %q: %v\n%s", c.client, c.content, err, after)
		}
	}
}

func FuzzAnEditedFileStillParses(f *testing.F) {
	f.Add("{/* a */ \"mcpServers\": {\"x\": 1, // b\n}}")
	f.Add("{// only a comment\n}")
	f.Fuzz(func(t *testing.T, content string) {
		after, err := server{program: "/new/actiond"}.editMCPServers([]byte(content))
		if err != nil {
			return
		}
		if root, err := hujson.Parse(after); err != nil || text(root.Find("/mcpServers/actiond/command")) != "/new/actiond" {
			t.Fatalf("%v:\n%s", err, after)
		}
	})
}
