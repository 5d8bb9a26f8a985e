package agent

import "cmp"

func codexPreset() preset {
	keep := words(`profile model_providers openai_base_url cli_auth_credentials_store
		forced_login_method forced_chatgpt_workspace_id`)
	for _, key := range words(`model model_provider oss_provider chatgpt_base_url service_tier model_catalog_json
		model_context_window model_auto_compact_token_limit model_reasoning_* model_verbosity`) {
		keep = append(keep, key, "profiles.*."+key)
	}
	return preset{
		install: "npm install -g @openai/codex",
		arguments: func(workspace string) []string {
			return []string{"exec", "--sandbox", "danger-full-access", "--json", "--ephemeral", "--cd", workspace, "-"}
		},
		variables: words("CODEX_API_KEY CODEX_ACCESS_TOKEN CODEX_CA_CERTIFICATE OPENAI_*"),
		envFiles:  words(".codex/.env"),
		settings: []settingsFile{{
			path: ".codex/config.toml",
			keep: keep,
			fixed: object{
				"allow_login_shell": false, // a profile sets variables and starts programs
				"analytics":         object{"enabled": false},
				// Apps and plugins also come with the account.
				"features": object{"apps": false, "plugins": false, "hooks": false, "shell_snapshot": false},
			},
			narrow: chooseCodexProvider,
		}},
		logins:    []settingsFile{{path: ".codex/auth.json"}},
		ownPrefix: "CODEX_",
		folders:   words(".codex"),
		private:   words(".codex/.credentials.json .codex/shell_snapshots"),
		unwanted:  words(".codex"),
	}
}

// chooseCodexProvider lets the variables through that the provider in use names, and drops the other providers.
func chooseCodexProvider(a *Agent, settings object) {
	chosen := scalarText(settings["profile"])
	profile := objectAt(settings, "profiles", chosen)
	name := cmp.Or(scalarText(profile["model_provider"]), scalarText(settings["model_provider"]))
	provider := objectAt(settings, "model_providers", name)
	a.named = append(a.named, scalarText(provider["env_key"]))
	for _, variable := range objectAt(provider, "env_http_headers") {
		a.named = append(a.named, scalarText(variable))
	}
	a.keepOnly(objectAt(settings, "model_providers"), name)
	a.keepOnly(objectAt(settings, "profiles"), chosen) // others may name a provider that is gone
}
