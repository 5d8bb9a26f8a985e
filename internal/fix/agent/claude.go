package agent

import (
	"maps"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/sys/environ"
)

func claudePreset() preset {
	return preset{
		install: "npm install -g @anthropic-ai/claude-code",
		arguments: func(string) []string {
			return words(`-p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash,Read,Edit,Write,Glob,Grep
				--setting-sources user --strict-mcp-config --no-session-persistence`)
		},
		fixed: environ.Env{"DISABLE_AUTOUPDATER": "1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
		variables: words(`ANTHROPIC_* CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX
			CLAUDE_CODE_USE_FOUNDRY CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_USE_GATEWAY CLAUDE_CODE_USE_ANTHROPIC_AWS
			CLAUDE_CODE_SKIP_*_AUTH CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY* CLAUDE_CODE_CERT_STORE
			CLAUDE_CODE_API_KEY_HELPER_TTL_MS CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS CLAUDE_CODE_SUBAGENT_MODEL
			CLAUDE_CODE_MAX_OUTPUT_TOKENS CLAUDE_CODE_MAX_RETRIES MAX_THINKING_TOKENS API_TIMEOUT_MS DISABLE_PROMPT_CACHING
			AWS_BEARER_TOKEN_BEDROCK AWS_REGION CLOUD_ML_REGION VERTEX_REGION_*`),
		settings: []settingsFile{
			{
				path: ".claude/settings.json",
				keep: words(`env model modelOverrides effortLevel apiKeyHelper awsAuthRefresh awsCredentialExport
					gcpAuthRefresh forceLoginMethod forceLoginOrgUUID permissions.deny`),
				fixed:  object{"disableAllHooks": true},
				narrow: narrowClaudeSettings,
			},
			{
				path:   ".claude.json",
				keep:   words("env oauthAccount primaryApiKey customApiKeyResponses hasCompletedOnboarding"),
				narrow: narrowClaudeSettings,
			},
		},
		logins:    []settingsFile{{path: ".claude/.credentials.json", keep: words("claudeAiOauth")}},
		ownPrefix: "CLAUDE_",
		folders:   words(".claude"),
		private:   words(".claude.json.backup .claude/backups .claude/settings.local.json .claude/shell-snapshots"),
		unwanted:  words(".claude .mcp.json"),
		notes:     words("CLAUDE.md AGENTS.md"),
	}
}

// narrowClaudeSettings holds "env" to the list that holds for the shell's variables.
func narrowClaudeSettings(a *Agent, settings object) {
	set := environ.Env{}
	for name, value := range objectAt(settings, "env") {
		set[name] = scalarText(value)
	}
	all := a.caller.With(set)
	if all["CLAUDE_CODE_USE_BEDROCK"] != "" {
		a.use(amazon, set)
	}
	if all["CLAUDE_CODE_USE_VERTEX"] != "" {
		a.use(google, set)
	}
	allowed := append(a.allowedVariables(), "NODE_EXTRA_CA_CERTS", "HTTP*_PROXY", "NO_PROXY", "http*_proxy", "no_proxy")
	kept := WithoutCredentials(all).Select(allowed...)
	maps.DeleteFunc(objectAt(settings, "env"), func(name string, _ any) bool {
		_, isKept := kept[name]
		return !isKept
	})

	helper, hasHelper := settings["apiKeyHelper"].(string)
	if hasHelper { // the agent's own folder lacks the script
		settings["apiKeyHelper"] = strings.ReplaceAll(helper, "~/.claude/", shell.Quote(a.caller["HOME"])+"/.claude/")
	}
}
