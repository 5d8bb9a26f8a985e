package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"actiond/internal/sys/config"
	"actiond/internal/sys/environ"
)

// given is all that an agent gets: its variables, and the files in its home.
func given(t *testing.T, settings config.Agent, caller, forChecks environ.Env) string {
	t.Helper()
	found, err := Find(settings, caller)
	must(t, err)
	home := t.TempDir()
	_, env, err := found.Prepare(t.TempDir(), home, forChecks)
	must(t, err)
	all := env.List()
	for name := range found.files {
		content, err := os.ReadFile(filepath.Join(home, name))
		must(t, err)
		all = append(all, string(content))
	}
	return strings.Join(all, "\n")
}

func TestOnlyWhatLeadsToTheModelComesAlong(t *testing.T) {
	// Each case has so many values that say "wanted".
	for name, c := range map[string]struct {
		settings config.Agent
		files    map[string]string
		env      environ.Env
		wanted   int
	}{
		"Claude Code with a setting that is new": {config.Agent{Name: "claude", PassEnv: []string{"MINE", "GH_*"}}, map[string]string{
			".claude/settings.json": `{"model": "wanted", "futureHook": "stray", "statusLine": {"command": "stray"},
				"permissions": {"deny": ["wanted"], "additionalDirectories": ["stray"]},
				"env": {"MINE": "wanted", "GH_TOKEN": "stray-token", "ANTHROPIC_COPY": "stray-token", "AWS_SECRET_ACCESS_KEY": "stray"}}`,
			".claude.json": `{"primaryApiKey": "wanted", "projects": {"/": {"mcpServers": "stray"}}}`,
		}, nil, 4},
		"Claude Code on Bedrock": {config.Agent{Name: "claude"}, map[string]string{
			".claude/settings.json": `{"env": {"CLAUDE_CODE_USE_BEDROCK": 1, "AWS_SECRET_ACCESS_KEY": "wanted", "BASH_ENV": "stray"}}`,
		}, nil, 1},
		"Codex with a profile": {config.Agent{Name: "codex"}, map[string]string{
			".codex/config.toml": `profile = "p"
				profiles.p = { model_provider = "a", notify = ["stray"] }
				profiles.q = { model = "stray" }
				model_providers.a = { base_url = "wanted", env_key = "A", env_http_headers = { X = "X", Y = "GH_TOKEN" } }
				model_providers.b = { base_url = "stray", env_key = "B" }`,
			".codex/.env": "export A='wanted'\nnot a variable\nB=$(stray)\n",
		}, environ.Env{"X": "wanted", "B": "stray", "GH_TOKEN": "stray"}, 3},
		"Gemini in another home": {config.Agent{Name: "gemini"}, map[string]string{
			"other/.gemini/settings.json": `{"security": {"auth": {"selectedType": "wanted"}}, "tools": {"sandbox": "stray"}}`,
			"other/.gemini/.env":          "GEMINI_API_KEY=stray\nGOOGLE_CLOUD_PROJECT=wanted\n",
		}, environ.Env{"GEMINI_CLI_HOME": "~/other", "GEMINI_API_KEY": "wanted", "GEMINI_SANDBOX": "stray"}, 3},
		"OpenCode with settings in three places": {config.Agent{Model: "a/b"}, map[string]string{
			".config/opencode/opencode.json": `{"provider": {"a": {"name": "stray", "options": {"baseURL": "wanted"}}, "b": {"name": "stray"}}}`,
			"mine.json":                      `{"provider": {"a": {"name": "wanted"}}, "formatter": {"f": {"command": ["stray"]}}}`,
		}, environ.Env{
			"OPENCODE_CONFIG": "~/mine.json", "A": "wanted", "B": "stray",
			"OPENCODE_CONFIG_CONTENT": `{"provider": {"a": {"options": {"apiKey": "{env:A}"}}}, "mcp": {"m": "{env:B}"}}`,
		}, 3},
		"a command, though one file is broken": {config.Agent{Command: "mine"}, map[string]string{
			".claude/settings.json": `{"model": "wanted", "hooks": "stray"}`,
			".codex/config.toml":    "model_providers.a.name = 'wanted'\nnotify = ['stray']",
			".gemini/settings.json": `{"stray"`,
		}, nil, 2},
	} {
		t.Run(name, func(t *testing.T) {
			caller := userWith(t, c.files)
			for name, value := range c.env {
				caller[name] = strings.Replace(value, "~", caller["HOME"], 1)
			}
			got := given(t, c.settings, caller, nil)
			if strings.Contains(got, "stray") || strings.Count(got, "wanted") != c.wanted {
				t.Errorf("it gets:\n%s", got)
			}
		})
	}
}

func TestAChecksVariablesCannotSteerTheAgent(t *testing.T) {
	for name, variable := range map[string]string{
		"claude": "CLAUDE_CODE_SHELL_PREFIX", "codex": "CODEX_HOME", "gemini": "GEMINI_CLI_HOME", "opencode": "OPENCODE_CONFIG_DIR",
	} {
		forChecks := environ.Env{variable: "stray", "XDG_CONFIG_HOME": "stray", "DATABASE": "wanted"}
		got := given(t, config.Agent{Name: name, Model: "a/b"}, userWith(t, map[string]string{}), forChecks)
		if strings.Contains(got, "stray") || !strings.Contains(got, "wanted") {
			t.Errorf("%s gets:\n%s", name, got)
		}
	}
}

func TestBrokenSettingsAreNamedAndNotQuoted(t *testing.T) {
	for name, c := range map[string]struct{ file, content string }{
		"claude":   {".claude/settings.json", "{\n\"env\": hidden}"},
		"codex":    {".codex/config.toml", "\nmodel = hidden"},
		"gemini":   {".gemini/.env", "A=1\nGEMINI_API_KEY='hidden"},
		"opencode": {".config/opencode/opencode.json", "{\n\"model\" \"hidden\"}"},
	} {
		_, err := Find(config.Agent{Name: name, Model: "a/b"}, userWith(t, map[string]string{c.file: c.content}))
		if err == nil || !strings.Contains(err.Error(), c.file+":2:") || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEachRoundGetsTheLoginAsItIsThen(t *testing.T) {
	caller := userWith(t, map[string]string{".codex/auth.json": `{"access_token": "first"}`})
	found, err := Find(config.Agent{Name: "codex"}, caller)
	must(t, err)
	must(t, os.WriteFile(caller["HOME"]+"/.codex/auth.json", []byte(`{"access_token": "second"}`), 0o600))
	home := t.TempDir()
	_, _, err = found.Prepare(t.TempDir(), home, nil)
	must(t, err)
	login, _ := os.ReadFile(home + "/.codex/auth.json")
	if !strings.Contains(string(login), "second") || !slices.Contains(found.Secrets(), "second") {
		t.Errorf("got %s, with the secrets %q", login, found.Secrets())
	}
}

func FuzzNoSettingsBringAHookAlong(f *testing.F) {
	f.Add(`{"hooks": {"Stop": []}, "env": {"A": 1}, "provider": {"a": {"env": [1]}}, "model": "a/{env:B}"}`)
	f.Add("profile = 1\nnotify = ['x']\n[model_providers.a]\nenv_key = 'A'")
	f.Fuzz(func(t *testing.T, content string) {
		for _, file := range anyAgent().settings {
			settings, _ := parseSettings(file.path, []byte(content))
			file.read = func(*Agent) (object, error) { return settings, nil }
			a := Agent{files: map[string][]byte{}}
			if a.prepareFile(file) != nil {
				continue
			}
			kept, err := parseSettings(file.path, a.files[file.path])
			must(t, err)
			for key := range kept {
				if slices.Contains(words("hooks notify mcp mcpServers mcp_servers plugin"), key) {
					t.Errorf("%s has %s", file.path, key)
				}
			}
		}
	})
}
