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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// userWith returns the environment of a user who has every agent, and these files.
func userWith(t *testing.T, files map[string]string) environ.Env {
	home := t.TempDir()
	for _, name := range Names() {
		files["bin/"+name] = ""
	}
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o700))
	}
	return environ.Env{"HOME": home, "PATH": home + "/bin"}
}

func TestOpenCodesOwnModelIsFoundHoweverItsFileWasSaved(t *testing.T) {
	for text, want := range map[string]string{
		`{"model": "a/b"}`: "a/b",
		"\ufeff{\r\n  // mine\r\n  \"$schema\": \"https://x/y\",\r\n  \"model\" : \"a/b\",\r\n}": "a/b",
		`{"model": "{env:MINE}"}`:                  "c/d",
		"{\n// \"model\": \"a/b\"\n}":              "",
		`{"agent": {"plan": {"model": "a/b"}}}`:    "",
		`{"small_model": "a/b" /* "model":"x" */}`: "",
	} {
		found, err := Find(config.Agent{}, userWith(t, map[string]string{".config/opencode/opencode.jsonc": text}).With(environ.Env{"MINE": "c/d"}))
		if found.Model != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", text, found.Model, err)
		}
	}
}

func TestEachAgentGetsItsOwnKeyAndNoOtherSecret(t *testing.T) {
	for name, key := range map[string]string{"opencode": "OPENROUTER_API_KEY", "claude": "ANTHROPIC_API_KEY", "codex": "CODEX_API_KEY", "gemini": "GEMINI_API_KEY"} {
		caller := userWith(t, map[string]string{}).With(environ.Env{key: "key", "MINE": "asked for", "GITHUB_TOKEN": "x", "DATABASE_URL": "x"})
		found, err := Find(config.Agent{Name: name, Model: "a/b", PassEnv: []string{"MINE", "GITHUB_*"}}, caller)
		must(t, err)
		workspace := t.TempDir()
		argv, env, err := found.Prepare(workspace, t.TempDir(), nil)
		must(t, err)
		if env[key] != "key" || env["MINE"] == "" || env["GITHUB_TOKEN"]+env["DATABASE_URL"] != "" || env["PWD"] != workspace || !slices.Contains(argv, "a/b") {
			t.Errorf("%s gets %q and %q", name, argv, env)
		}
	}
}

func TestTheAgentsHomeHasACopyOfItsLoginAndLinksToTheRest(t *testing.T) {
	caller := userWith(t, map[string]string{"data/opencode/auth.json": `{"a": {"key": "login"}}`, "data/mise/tool": "tool", ".pyenv/version": "3"})
	caller["XDG_DATA_HOME"] = caller["HOME"] + "/data"
	found, err := Find(config.Agent{Model: "a/b"}, caller)
	must(t, err)
	home := t.TempDir()
	_, _, err = found.Prepare(t.TempDir(), home, nil)
	must(t, err)
	for name, linked := range map[string]bool{".local/share/opencode/auth.json": false, ".local/share/mise/tool": true, ".pyenv/version": true} {
		if target, err := filepath.EvalSymlinks(filepath.Join(home, name)); err != nil || strings.Contains(target, caller["HOME"]) != linked {
			t.Errorf("%s leads to %s: %v", name, target, err)
		}
	}
}

func TestUsageAndLastWordsAreReadFromEachFormat(t *testing.T) {
	for text, want := range map[string]Usage{
		`{"type":"text","part":{"text":"done"}}` + "\n" + `{"type":"step_finish","part":{"cost":0.5,"tokens":{"input":5,"output":2,"cache":{"read":2}}}}`:           {7, 2, 0.5},
		`{"type":"result","result":"done","total_cost_usd":0.25,"usage":{"input_tokens":3,"cache_read_input_tokens":4,"output_tokens":2}}`:                          {7, 2, 0.25},
		`{"item":{"type":"agent_message","text":"done"}}` + "\n" + `{"type":"turn.completed","usage":{"input_tokens":7,"output_tokens":2}}`:                         {7, 2, 0},
		"{\n  \"response\": \"done\",\n  \"stats\": {\"models\": {\"m\": {\"tokens\": {\"prompt\": 6, \"tool\": 1, \"candidates\": 1, \"thoughts\": 1}}}\n  }\n}\n": {7, 2, 0},
		"working\ndone\n\n": {},
	} {
		var output Output
		for i := range len(text) {
			_, err := output.Write([]byte{text[i]})
			must(t, err)
		}
		if output.Flush(); output.Usage != want || output.Message != "done" {
			t.Errorf("%s: got %+v", text, output)
		}
	}
}

func TestACloudsLoginComesAlongOnlyWhereItLeadsToTheModel(t *testing.T) {
	const gcloud, aws = ".config/gcloud/application_default_credentials.json", ".aws/credentials"
	for _, c := range []struct {
		agent, model, variable, want string
	}{
		{"claude", "m", "NONE", ""}, {"claude", "m", "CLAUDE_CODE_USE_VERTEX", gcloud}, {"claude", "m", "CLAUDE_CODE_USE_BEDROCK", aws},
		{"gemini", "m", "NONE", ""}, {"gemini", "m", "GOOGLE_GENAI_USE_VERTEXAI", gcloud},
		{"opencode", "a/b", "NONE", ""}, {"opencode", "amazon-bedrock/m", "NONE", aws}, {"opencode", "google-vertex/m", "NONE", gcloud},
	} {
		caller := userWith(t, map[string]string{gcloud: "{}", aws: ""}).With(environ.Env{c.variable: "true", "AWS_PROFILE": "work"})
		found, err := Find(config.Agent{Name: c.agent, Model: c.model}, caller)
		must(t, err)
		got := strings.TrimPrefix(strings.Join(found.CloudLogins(), " "), caller["HOME"]+"/")
		if got != c.want || (found.variables["AWS_PROFILE"] != "") != (c.want == aws) {
			t.Errorf("%+v: got %q and %q", c, got, found.variables)
		}
	}
}
