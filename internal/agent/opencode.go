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

	"actiond/internal/environ"
	"actiond/internal/fault"
	"actiond/internal/usertext"
)

const openCodeContent = "OPENCODE_CONFIG_CONTENT"

func (a *Agent) findOpenCode() error {
	here, _ := os.Getwd() // only a relative OPENCODE_BIN needs it
	var found bool
	if named := a.caller["OPENCODE_BIN"]; named != "" {
		if a.Program, found = a.caller.LookPath(named, here); !found {
			return fault.New(fault.Usage, "OPENCODE_BIN names %s, which is not a program", named)
		}
	} else if a.Program, found = a.caller.LookPath(openCode, ""); !found {
		if a.Program, found = a.caller.LookPath(filepath.Join(a.caller["HOME"], ".opencode/bin/opencode"), ""); !found {
			return fault.New(fault.Usage, "OpenCode is not on PATH or in ~/.opencode/bin; install it with `%s`, set OPENCODE_BIN, or choose another agent", a.preset.install)
		}
	}
	// Left to itself OpenCode picks a free hosted model, and the source would leave the machine unasked.
	if a.Model = cmp.Or(a.caller["OPENCODE_MODEL"], a.Model, a.configuredModel()); a.Model == "" {
		return fault.New(fault.Usage, `OpenCode has no model; set OPENCODE_MODEL=provider/model, or "model" in ~/.config/opencode/opencode.json (`+"`opencode models`"+` lists them)`)
	}
	return nil
}

// configuredModel searches text, because OpenCode's files may hold comments.
func (a Agent) configuredModel() string {
	texts := []string{a.caller[openCodeContent]}
	folder := a.original(".config/opencode")
	for _, path := range []string{a.caller["OPENCODE_CONFIG"], folder + "/opencode.jsonc", folder + "/opencode.json", folder + "/config.json"} {
		content, _ := os.ReadFile(path) // each of them is optional
		content, _ = usertext.Decode(content)
		texts = append(texts, string(content))
	}
	const text = `"(?:[^"\\]|\\.)*"`
	parts := regexp.MustCompile(`//.*|(?s:/\*.*?\*/)|"model"\s*:\s*(` + text + `)|` + text + `|[{}]`)
	for _, config := range texts {
		depth := 0
		for _, part := range parts.FindAllStringSubmatch(config, -1) {
			switch model := strings.Trim(part[1], `"`); {
			case part[0] == "{":
				depth++
			case part[0] == "}":
				depth--
			case depth == 1 && strings.HasPrefix(model, "{env:"):
				return a.caller[strings.TrimSuffix(strings.TrimPrefix(model, "{env:"), "}")]
			case depth == 1 && model != "":
				return model
			}
		}
	}
	return ""
}

func (a Agent) configureOpenCode(env environ.Env, home string) error {
	config := map[string]any{}
	if own := env[openCodeContent]; own != "" {
		if err := usertext.UnmarshalJSON(openCodeContent, []byte(own), &config); err != nil {
			return err
		}
	}
	// Without continue_loop_on_deny, the first refused permission ends the run.
	maps.Copy(config, map[string]any{"share": "disabled", "snapshot": false, "experimental": map[string]bool{"continue_loop_on_deny": true}})
	content, err := json.Marshal(config)
	env[openCodeContent] = string(content)
	if own := env["OPENCODE_CONFIG"]; own != "" { // it rewrites this file
		env["OPENCODE_CONFIG"] = filepath.Join(home, ".config/opencode/custom.jsonc")
		err = errors.Join(err, copyFile(own, env["OPENCODE_CONFIG"]))
	}
	// With these in place it does not download its plugin library at every start.
	const lock = `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`
	for _, folder := range []string{".config/opencode", ".opencode"} {
		folder = filepath.Join(home, folder)
		err = errors.Join(err, os.Mkdir(folder+"/node_modules", 0o700), os.WriteFile(folder+"/package-lock.json", []byte(lock), 0o600))
	}
	return err
}
