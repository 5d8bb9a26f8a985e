package agent

import (
	"maps"
	"slices"
	"strings"

	"actiond/internal/logs/match"
	"actiond/internal/sys/environ"
)

// shortestCredential keeps a placeholder such as "x" from matching every value.
const shortestCredential = 8

// Credentials returns the variables that would let their holder act on GitHub
// or on actiond: by name, by the shape of the value, or as a copy of another.
func Credentials(env environ.Env) environ.Env {
	found := env.Select(strings.Fields(`GH_*TOKEN* GITHUB_*TOKEN* *_GH_TOKEN *_GITHUB_TOKEN GH_PAT GITHUB_PAT *_GH_PAT *_GITHUB_PAT GH_*KEY* GITHUB_*KEY*
		GH_*SECRET* GITHUB_*SECRET* GH_*PASSWORD GITHUB_*PASSWORD ACTIONS_*TOKEN WEBHOOK_SECRET ACTIOND_*TOKEN ACTIOND_DATABASE_URL`)...)
	values := slices.DeleteFunc(slices.Collect(maps.Values(found)), func(value string) bool { return len(value) < shortestCredential })
	for name, value := range env {
		isCopy := slices.ContainsFunc(values, func(secret string) bool { return strings.Contains(value, secret) })
		if isCopy || match.Groups(`\b(gh[pousr]_|github_pat_)\w{16}`, value) != nil {
			found[name] = value
		}
	}
	return found
}

// WithoutCredentials drops those variables, and the ones that lead to a program that holds credentials.
func WithoutCredentials(env environ.Env) environ.Env {
	clean := maps.Clone(env)
	for name := range Credentials(env).With(env.Select("SSH_*", "GIT_ASKPASS", "GIT_SSH*", "GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS",
		"VSCODE_GIT_*", "GH_CONFIG_DIR", "NETRC", "GOAUTH", "DBUS_*")) {
		delete(clean, name)
	}
	return clean
}
