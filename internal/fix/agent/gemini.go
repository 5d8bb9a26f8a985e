package agent

import "actiond/internal/sys/environ"

func geminiPreset() preset {
	return preset{
		install: "npm install -g @google/gemini-cli",
		arguments: func(string) []string {
			return append(words("--approval-mode yolo --output-format json --skip-trust -p"), "Do what the briefing above asks.")
		},
		// The flag comes too late for its search for an env file.
		fixed: environ.Env{"GEMINI_CLI_TRUST_WORKSPACE": "true"},
		variables: words(`GEMINI_API_* GEMINI_MODEL GEMINI_DEFAULT_AUTH_TYPE GEMINI_CLI_CUSTOM_HEADERS
			GEMINI_CLI_USE_COMPUTE_ADC GOOGLE_API_KEY GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_* GOOGLE_GENAI_*
			GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL CODE_ASSIST_ENDPOINT CODE_ASSIST_API_VERSION`),
		envFiles: words(".gemini/.env"),
		settings: []settingsFile{
			{
				path: ".gemini/settings.json",
				keep: words(`security.auth selectedAuthType model modelConfigs billing general.maxAttempts
					advanced.dnsResolutionOrder tools.exclude`),
				fixed: object{
					"advanced": object{"ignoreLocalEnv": true},
					"general":  object{"enableAutoUpdate": false},
					"privacy":  object{"usageStatisticsEnabled": false},
				},
				narrow: func(a *Agent, settings object) {
					if objectAt(settings, "security", "auth")["selectedType"] == "vertex-ai" || a.caller["GOOGLE_GENAI_USE_VERTEXAI"] == "true" {
						a.use(google, nil)
					}
				},
			},
			{path: ".gemini/google_accounts.json", keep: words("active")},
		},
		logins:    []settingsFile{{path: ".gemini/oauth_creds.json"}, {path: ".gemini/gemini-credentials.json"}},
		ownPrefix: "GEMINI_",
		folders:   words(".gemini"),
		private:   words(".gemini/mcp-oauth-tokens.json .env"),
		unwanted:  words(".gemini"),
		blank:     ".gemini/.env",
	}
}
