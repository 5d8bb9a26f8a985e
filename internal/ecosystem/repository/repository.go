// Package repository describes the checks that cover a whole repository, and what holds in every ecosystem.
package repository

import (
	"strings"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/sandbox"
	"actiond/internal/sys/toolchain"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "all", Checks: checks, Find: find,
		},
		Helpers: []helper.Command{
			{Name: "security_scan", Run: scanSecrets},
			{Name: "release-note", MinArgs: 1, Run: writeReleaseNotes},
			{Name: "artifact_manifest", MinArgs: 1, Run: writeManifest},
		},
		Variables: spec.Variables{
			Passed: strings.Fields(`
				PATH HOME USER LOGNAME TMPDIR TZ LANG LANGUAGE LC_* XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME
				HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy SSL_CERT_FILE
				SSL_CERT_DIR CURL_CA_BUNDLE GIT_SSL_CAINFO NIX_SSL_CERT_FILE GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM
				GIT_CONFIG_NOSYSTEM ASDF_DIR ASDF_DATA_DIR ASDF_*_VERSION MISE_DATA_DIR MISE_CONFIG_DIR
				MISE_*_VERSION DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_TLS_VERIFY DOCKER_CERT_PATH CONTAINER_HOST
				TESTCONTAINERS_* ACTIOND_CONFINE`),
			Downloads:   strings.Fields("SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS NETRC"),
			SearchPaths: []string{"PATH"},
		},
		Tools: toolchain.Signs{
			Pins: []string{".tool-versions", ".mise.toml", "mise.toml"}, Installs: []string{"versions"},
			Managers: []string{"$ASDF_DATA_DIR|~/.asdf", "$MISE_DATA_DIR|$XDG_DATA_HOME/mise"},
			Settings: []environ.Files{{In: "$XDG_CONFIG_HOME", Names: "mise/config.toml"},
				{In: "/etc", Names: "alternatives"}},
		},
		Sandbox: sandbox.Places{Needs: []environ.Files{
			{In: "~", Names: ".gitconfig .editorconfig .nix-profile .dotnet .nuget/packages"},
			{In: "$XDG_CONFIG_HOME", Names: "git/config git/ignore git/attributes"},
		}},
		Files: spec.Files{
			Litter: []string{".DS_Store", detect.OutputDir},
			Settings: strings.Fields(`.npmrc .yarnrc .yarnrc.yml .nvmrc .node-version .python-version .ruby-version
				.go-version .tool-versions`),
		},
		Diagnosis: spec.Diagnosis{
			ForeignFolders: []string{"/vendor/", "/.cache/", "/hostedtoolcache/"},
			ForeignRoots: strings.Fields(`
				/usr/lib /usr/local/lib /usr/local/include/ /usr/bin/ /usr/include/ /usr/share/ /opt/homebrew/
				/Library/ /Applications/`),
		},
		Guard: spec.Guard{
			Settings:  []string{`justfile|taskfile\.ya?ml|\.ignore|\.editorconfig`},
			Launchers: strings.Fields("sh bash dash zsh . source exec env"),
		},
	}
}

var checks = []detect.Definition{
	{
		Name: "formatter", Kind: check.Lint, Profiles: detect.Full,
		Description: "Checks formatting with the project's formatter",
	},
	{Name: "coverage_report", Kind: check.Report, Profiles: detect.Thorough, Description: "Measures test coverage"},
	{
		Name: "security_scan", Kind: check.Report, Profiles: detect.Thorough,
		Description: "Finds committed secrets, and runs the dependency audits that the project uses",
	},
	{
		Name: "integration-test", Kind: check.Test, Profiles: detect.Thorough, On: detect.OnPushAndTag,
		Description: "The integration or end-to-end tests that the usual suite leaves out",
	},
	{
		Name: "benchmark", Kind: check.Report, Profiles: detect.Full, Timeout: 30 * time.Minute,
		Description: "Runs the benchmarks",
	},
	{
		Name: "artifact_manifest", Kind: check.Report, Profiles: detect.Thorough, On: detect.OnPushAndTag,
		Description: "Records the commit, toolchains, lockfiles and the SHA-256 of build outputs",
	},
	{
		Name: "release-note", Kind: check.Report, Profiles: detect.Release, On: detect.OnTag,
		Description: "Writes RELEASE_NOTES.md from the commits since the previous tag",
	},
}
