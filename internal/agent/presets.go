package agent

import (
	"strings"

	"actiond/internal/environ"
)

// preset is how one agent is run. None of them asks for permission or brings
// its own sandbox: nobody is there to answer, and it runs inside ours.
type preset struct {
	install   string
	arguments func(workspace string) []string
	variables []string // globs for its model's credentials and its settings
	fixed     environ.Env
	folders   []string // below the home folder; it gets empty ones
	files     []string // settings; it gets copies
	logins    []string // it gets copies, from which refreshed tokens are taken back
	unwanted  []string
}

const openCode = "opencode"

func presets() map[string]preset {
	words := strings.Fields
	return map[string]preset{
		openCode: {
			install: "npm install -g opencode-ai",
			arguments: func(workspace string) []string {
				return []string{"run", "--dir", workspace, "--format", "json", "--title", "actiond fix"}
			},
			variables: words(`OPENCODE_* ANTHROPIC_* OPENAI_* AZURE_OPENAI_* AZURE_API_KEY AZURE_RESOURCE_NAME GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY
				OPENROUTER_API_KEY GROQ_API_KEY MISTRAL_API_KEY DEEPSEEK_API_KEY XAI_API_KEY TOGETHER_API_KEY FIREWORKS_API_KEY CEREBRAS_API_KEY AWS_BEARER_TOKEN_BEDROCK AWS_REGION`),
			fixed:    environ.Env{"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1"},
			folders:  words(".config/opencode .local/share/opencode .local/state/opencode .opencode"),
			files:    words(".config/opencode/opencode.json .config/opencode/opencode.jsonc .config/opencode/config.json"),
			logins:   words(".local/share/opencode/auth.json"),
			unwanted: words(".opencode opencode.json opencode.jsonc"),
		},
		"claude": {
			install: "npm install -g @anthropic-ai/claude-code",
			arguments: func(string) []string {
				return words("-p --output-format json --permission-mode acceptEdits --allowedTools Bash,Read,Edit,Write,Glob,Grep --setting-sources user --no-session-persistence")
			},
			variables: words("ANTHROPIC_* CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_* AWS_BEARER_TOKEN_BEDROCK AWS_REGION"),
			fixed:     environ.Env{"DISABLE_AUTOUPDATER": "1"},
			folders:   words(".claude"),
			files:     words(".claude.json .claude/settings.json"),
			logins:    words(".claude/.credentials.json"),
		},
		"codex": {
			install: "npm install -g @openai/codex",
			arguments: func(workspace string) []string {
				return []string{"exec", "--sandbox", "danger-full-access", "--json", "--ephemeral", "--cd", workspace, "-"}
			},
			variables: words("CODEX_API_KEY OPENAI_*"),
			folders:   words(".codex"),
			files:     words(".codex/config.toml"),
			logins:    words(".codex/auth.json"),
		},
		"gemini": {
			install: "npm install -g @google/gemini-cli",
			arguments: func(string) []string {
				return append(words("--approval-mode auto_edit --output-format json --skip-trust -p"), "Do what the briefing above asks.")
			},
			variables: words("GEMINI_* GOOGLE_API_KEY GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_* GOOGLE_GENAI_*"),
			folders:   words(".gemini"),
			files:     words(".gemini/settings.json .gemini/google_accounts.json"),
			logins:    words(".gemini/oauth_creds.json"),
			unwanted:  words(".gemini"),
		},
	}
}

// anyAgent serves a user's own command, which often starts one of the others.
func anyAgent() (all preset) {
	for _, p := range presets() {
		all.variables, all.folders, all.files = append(all.variables, p.variables...), append(all.folders, p.folders...), append(all.files, p.files...)
		all.logins = append(all.logins, p.logins...)
	}
	return all
}
