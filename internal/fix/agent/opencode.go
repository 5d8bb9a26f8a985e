package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/sys/environ"
)

const openCodeContent = "OPENCODE_CONFIG_CONTENT"

func openCodePreset() preset {
	return preset{
		install: "npm install -g opencode-ai",
		arguments: func(workspace string) []string {
			return []string{"run", "--dir", workspace, "--format", "json", "--title", "actiond fix"}
		},
		fixed: environ.Env{
			"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
			"OPENCODE_DISABLE_CLAUDE_CODE": "1", "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1", "OPENCODE_PURE": "1",
		},
		variables: words(`OPENCODE_API_KEY OPENCODE_AUTH_CONTENT OPENCODE_MODEL OPENCODE_MODELS_* OPENCODE_DISABLE_*
			OPENCODE_PERMISSION ANTHROPIC_* OPENAI_* AZURE_OPENAI_* AZURE_API_KEY AZURE_RESOURCE_NAME GEMINI_API_KEY
			GOOGLE_GENERATIVE_AI_API_KEY OPENROUTER_API_KEY GROQ_API_KEY MISTRAL_API_KEY DEEPSEEK_API_KEY XAI_API_KEY
			TOGETHER_API_KEY FIREWORKS_API_KEY CEREBRAS_API_KEY AWS_BEARER_TOKEN_BEDROCK AWS_REGION`),
		settings: []settingsFile{{
			path: ".config/opencode/opencode.json",
			read: readOpenCodeSettings,
			keep: words("model provider enabled_providers disabled_providers permission"),
			fixed: object{
				"share": "disabled", "snapshot": false,
				// Both would start the repository's programs whenever a file is read or edited.
				"lsp": false, "formatter": false,
				// Without this, the first refused permission ends the run.
				"experimental": object{"continue_loop_on_deny": true},
			},
			narrow: chooseOpenCodeProvider,
		}},
		logins:    []settingsFile{{path: ".local/share/opencode/auth.json", keep: words("*"), narrow: chooseOpenCodeLogin}},
		ownPrefix: "OPENCODE_",
		folders:   words(".config/opencode .local/share/opencode .local/state/opencode .opencode"),
		private:   words(".local/share/opencode/mcp-auth.json"),
		unwanted:  words(".opencode opencode.json opencode.jsonc"),
		notes:     words("AGENTS.md CLAUDE.md"),
	}
}

func (a *Agent) findOpenCode() error {
	here, _ := os.Getwd() // only a relative OPENCODE_BIN needs it
	var found bool
	if named := a.caller["OPENCODE_BIN"]; named != "" {
		if a.Program, found = a.caller.LookPath(named, here); !found {
			return fault.New(fault.Usage, "OPENCODE_BIN names %s, which is not a program", named)
		}
	} else if a.Program, found = a.caller.LookPath(openCode, ""); !found {
		if a.Program, found = a.caller.LookPath(filepath.Join(a.caller["HOME"], ".opencode/bin/opencode"), ""); !found {
			return fault.New(fault.Usage, "OpenCode is not on PATH or in ~/.opencode/bin; install it with `%s`, "+
				"set OPENCODE_BIN, or choose another agent", a.preset.install)
		}
	}
	// Left to itself OpenCode picks a free hosted model, and the source would leave the machine unasked.
	if a.Model == "" {
		return fault.New(fault.Usage, `OpenCode has no model; set OPENCODE_MODEL=provider/model, or "model" in `+
			"~/.config/opencode/opencode.json (`opencode models` lists them)")
	}
	return nil
}

// openCodeFiles lists the user's settings, each of which overrides those before it.
func (a Agent) openCodeFiles() (files []string) {
	global := a.original(".config/opencode")
	files = []string{global + "/config.json", global + "/opencode.json", global + "/opencode.jsonc"}
	if named := a.caller["OPENCODE_CONFIG"]; named != "" {
		absolute, _ := filepath.Abs(named) // without a working folder it names no file
		files = append(files, absolute)
	}
	for _, folder := range []string{a.original(".opencode"), a.caller["OPENCODE_CONFIG_DIR"]} {
		files = append(files, filepath.Join(folder, "opencode.json"), filepath.Join(folder, "opencode.jsonc"))
	}
	return files
}

func readOpenCodeSettings(a *Agent) (object, error) {
	all, problems := object{}, []error(nil)
	for _, name := range a.openCodeFiles() {
		settings, err := readSettingsFile(name)
		merge(all, settings)
		problems = append(problems, err)
	}
	settings, err := parseSettings(openCodeContent, []byte(a.caller[openCodeContent]))
	merge(all, settings)
	return all, errors.Join(append(problems, err)...)
}

// chooseOpenCodeProvider settles the model, lets the variables through that its provider names, and drops the others.
func chooseOpenCodeProvider(a *Agent, settings object) {
	reference := regexp.MustCompile(`\{env:(\w+)\}`)
	configured := reference.ReplaceAllStringFunc(scalarText(settings["model"]), func(found string) string {
		return a.caller[reference.FindStringSubmatch(found)[1]]
	})
	model := cmp.Or(a.caller["OPENCODE_MODEL"], a.Model, configured)
	if a.Name == openCode {
		a.Model = model
	}
	if model != "" {
		settings["model"] = model
	}
	name, _, _ := strings.Cut(model, "/")
	if name == "amazon-bedrock" {
		a.use(amazon, nil)
	} else if strings.HasPrefix(name, "google-vertex") {
		a.use(google, nil)
	}
	provider := objectAt(settings, "provider", name)
	text, _ := json.Marshal(provider) // it came from JSON
	for _, found := range reference.FindAllSubmatch(text, -1) {
		a.named = append(a.named, string(found[1]))
	}
	variables, _ := provider["env"].([]any)
	for _, variable := range variables {
		a.named = append(a.named, scalarText(variable))
	}
	a.keepOnly(objectAt(settings, "provider"), name)
}

// chooseOpenCodeLogin also keeps a login named by a URL: an organisation's server, which may define the provider.
func chooseOpenCodeLogin(a *Agent, logins object) {
	provider, _, _ := strings.Cut(a.Model, "/")
	maps.DeleteFunc(logins, func(name string, _ any) bool {
		return a.command == "" && name != provider && !strings.Contains(name, "://")
	})
}

// stopOpenCodeDownload makes it believe that it has the plugin library, which it would fetch at every start.
func stopOpenCodeDownload(home string) (err error) {
	const lock = `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`
	for _, folder := range []string{".config/opencode", ".opencode"} {
		folder = filepath.Join(home, folder)
		err = errors.Join(err, os.Mkdir(folder+"/node_modules", 0o700), os.WriteFile(folder+"/package-lock.json", []byte(lock), 0o600))
	}
	return err
}
