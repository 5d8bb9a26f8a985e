package agentsetup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/sys/environ"
)

func hooksIn(t *testing.T, client, content string) (Hooks, func() string) {
	t.Helper()
	hooks, err := HooksOf(client, "/odd 'place'/actiond", "/state", environ.Env{"HOME": t.TempDir()})
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(hooks.path), 0o700))
	must(t, os.WriteFile(hooks.path, []byte(content), 0o600))
	return hooks, func() string {
		content, _ := os.ReadFile(hooks.path)
		return string(content)
	}
}

func TestUninstallingLeavesTheSettingsAsTheyWereWritten(t *testing.T) {
	for _, content := range []string{
		"{\n  \"model\": \"m\"\n}\n",
		"{\r\n\t// mine\r\n\t\"big\": 12345678901234567890 // last\r\n}\r\n",
		`{
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "mine"}]} // mine
        ],
        "SessionStart": []
    },
    "z": 1
}`,
	} {
		hooks, read := hooksIn(t, "claude", content)
		for _, wantChange := range []bool{true, false} {
			if done, err := hooks.Install(); err != nil || done.Changed != wantChange || hooks.Problem() != nil {
				t.Fatalf("%+v, %v:\n%s", done, err, read())
			}
		}
		if strings.Count(read(), " hook agent claude ") != 3 {
			t.Errorf("got:\n%s", read())
		}
		if _, err := hooks.Uninstall(); err != nil || read() != content || hooks.Problem() == nil {
			t.Errorf("%v: want:\n%s\ngot:\n%s", err, content, read())
		}
	}
}

func TestAMovedProgramTakesTheOldOnesPlace(t *testing.T) {
	for _, client := range Clients() {
		hooks, read := hooksIn(t, client, "")
		_, err := hooks.Install()
		must(t, err)
		if hooks.argv[0] = "/new/actiond"; hooks.Problem() == nil {
			t.Errorf("%s: the old program is no problem", client)
		}
		_, err = hooks.Install()
		if must(t, err); strings.Contains(read(), "odd") || !strings.Contains(read(), "/new/actiond") {
			t.Errorf("%s:\n%s", client, read())
		}
	}
}

func TestSettingsThatCannotBeEditedAreLeftAlone(t *testing.T) {
	for _, c := range []struct{ client, content, want string }{
		{"claude", `{"hooks": `, "mend that"},
		{"codex", `{"hooks": []}`, "must be an object"},
		{"gemini", `{"hooks": {"AfterAgent": {}}}`, "must be a list"},
		{"opencode", "export const Mine = 1", "not actiond's"},
	} {
		hooks, read := hooksIn(t, c.client, c.content)
		if _, err := hooks.Install(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
		if _, _ = hooks.Uninstall(); read() != c.content {
			t.Errorf("%+v: got %s", c, read())
		}
	}
}

func TestAClientSandboxesIfAnyOfItsSettingsSaysSo(t *testing.T) {
	env, project := environ.Env{"HOME": t.TempDir()}, t.TempDir()
	for client, want := range map[string]bool{"claude": false, "gemini": false, "opencode": false, "codex": true, "cursor": true} {
		if Sandboxes(client, project, env) != want {
			t.Errorf("%s: want %v", client, want)
		}
	}
	must(t, os.Mkdir(filepath.Join(project, ".claude"), 0o700))
	must(t, os.WriteFile(filepath.Join(project, ".claude/settings.local.json"), []byte(`{"sandbox": {"enabled": true}}`), 0o600))
	if !Sandboxes("claude", filepath.Join(project, "sub"), env.With(environ.Env{"CLAUDE_PROJECT_DIR": project})) {
		t.Error("the project's setting was missed")
	}
}
