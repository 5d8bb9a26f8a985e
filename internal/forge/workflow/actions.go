package workflow

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/logs/match"
)

// judgeNoCode are actions that report, cache, label or guard the runner. A job means the same without them.
const judgeNoCode = `actions/cache actions/cache/* actions/upload-artifact actions/upload-artifact/merge
	actions/labeler actions/stale actions/first-interaction actions/attest* actions/create-github-app-token
	codecov/* coverallsapp/* codacy/codacy-coverage-* qltysh/*/coverage shogo82148/actions-goveralls
	step-security/harden-runner githubsecuritylab/actions-permissions/* swatinem/rust-cache */sccache-action
	*/ccache-action */*-cache */cache-* */*/cache dorny/test-reporter */action-junit-report */publish-unit-test-*
	*/publish-unit-test-*/* test-summary/action */*-coverage-comment* */vitest-coverage-report-action
	*/*sticky-pull-request-comment */*problem-matcher* */cancel-workflow-action */free-disk-space */action-tmate
	slackapi/* */action-slack* release-drafter/* */wrapper-validation-action gradle/actions/wrapper-validation
	github/codeql-action/upload-sarif re-actors/alls-green */workflow-telemetry-action
	*/changed-files`

// installers bring a toolchain, for which this machine's stands.
const installers = `*/setup-* */*-setup */*-setup-* */*/setup-* */install-* */*-install */*-installer */*-toolchain
	*/setup actions-rs/toolchain jdx/mise-action volta-cli/action asdf-vm/actions/install wntrblm/nox */cargo-binstall
	*/install */get-cmake lukka/get-* ilammy/msvc-dev-cmd */cache-apt-pkgs-action */gha-setup-*`

// bringServices are installers of what few machines have, and a check would not be seen to lack.
const bringServices = `*/*graalvm* */*android* */*xcode* */*postgres* */*mysql* */*redis* */*mongo* */*docker* docker/*
	*/*kube*`

func isAmong(action, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matches, _ := path.Match(pattern, action) // ours are valid
		return matches
	})
}

// commandOf returns what an action runs, with {INPUT} or {INPUT:DEFAULT} for its inputs.
func commandOf(action string, input func(name string) string) string {
	switch action {
	case "golangci/golangci-lint-action":
		return unless(input("install-only") == "true", "golangci-lint run {args}"+onlyNew(input))
	case "dominikh/staticcheck-action":
		return "staticcheck -tags '{build-tags}' -checks '{checks:inherit}' ./..."
	case "golang/govulncheck-action":
		return "govulncheck -C {work-dir:.} {go-package:./...}"
	case "pre-commit/action":
		return "pre-commit run --show-diff-on-failure {extra_args:--all-files}"
	case "j178/prek-action":
		return unless(input("install-only") == "true", "prek run --show-diff-on-failure {extra-args:--all-files}")
	case "crate-ci/typos":
		return "typos {files:.}" + unless(input("config") == "", " --config {config}")
	case "codespell-project/actions-codespell":
		return "codespell {path:.}" + unless(input("skip") == "", " --skip '{skip}'") +
			unless(input("ignore_words_list") == "", " -L '{ignore_words_list}'") +
			unless(input("ignore_words_file") == "", " -I '{ignore_words_file}'")
	case "astral-sh/ruff-action", "chartboost/ruff-action":
		return "ruff {args:check} {src:.}"
	case "psf/black":
		return "black {options:--check --diff} {src:.}"
	case "actions-rs/cargo":
		return "cargo {command} {args}"
	case "actions-rs/clippy-check":
		return "cargo clippy {args}"
	case "actions-rust-lang/rustfmt":
		return "cargo fmt --all --check"
	case "embarkstudios/cargo-deny-action":
		return "cargo deny {arguments:--all-features} {command:check} {command-arguments}"
	case "raven-actions/actionlint", "rhysd/actionlint":
		return "actionlint {flags}"
	case "zizmorcore/zizmor-action":
		return "zizmor {inputs:.}"
	case "nick-fields/retry", "nick-invision/retry":
		return "{command}"
	case "gradle/gradle-build-action":
		return unless(input("arguments") == "", "./gradlew {arguments}")
	case "ruby/setup-ruby":
		return unless(input("bundler-cache") != "true",
			"bundle config set --local path vendor/bundle && bundle install")
	case "pnpm/action-setup":
		return unless(input("run_install") != "true", "pnpm install")
	case "ramsey/composer-install":
		return "composer install --no-interaction {composer-options}"
	case "bahmutov/npm-install":
		return "if [ -e yarn.lock ]; then yarn install --frozen-lockfile; else npm ci; fi"
	}
	return ""
}

func onlyNew(input func(name string) string) string {
	return unless(input("only-new-issues") != "true", " --new-from-rev HEAD")
}

func unless(condition bool, text string) string {
	if condition {
		return ""
	}
	return text
}

// fill puts an action's inputs into its command.
func fill(command string, input func(name string) string) string {
	if command == "{command}" { // a script of several lines
		return input("command")
	}
	filled := match.Lazy(`\{[\w-]+(:[^}]*)?\}`).Regexp().ReplaceAllStringFunc(command, func(slot string) string {
		name, preset, _ := strings.Cut(strings.Trim(slot, "{}"), ":")
		if value := strings.Join(strings.Fields(input(name)), " "); value != "" {
			return value
		}
		return preset
	})
	return strings.TrimSpace(filled)
}

// pinOf returns the program that an installer brings, and the version that it asks for.
func pinOf(action, ref string, input func(name string) string) (program, version string) {
	if targets := input("targets") + input("target"); targets != "" && strings.HasSuffix(action, "toolchain") {
		return "rustc", "stable for " + targets
	}
	for _, known := range [][2]string{
		{"go-version", "go"}, {"node-version", "node"}, {"python-version", "python3"}, {"ruby-version", "ruby"},
		{"java-version", "java"}, {"php-version", "php"}, {"deno-version", "deno"}, {"bun-version", "bun"},
		{"dotnet-version", "dotnet"}, {"toolchain", "rustc"},
	} {
		if version = input(known[0]); version != "" {
			return known[1], version
		}
	}
	switch action {
	case "dtolnay/rust-toolchain":
		return "rustc", ref
	case "golangci/golangci-lint-action":
		return "golangci-lint", input("version")
	case "pnpm/setup":
		program, version, _ = strings.Cut(input("runtime"), "@")
		return program, version
	}
	return "", ""
}

// onlyInstallsPackages reports whether a script does nothing but install the system's packages.
func onlyInstallsPackages(script string) bool {
	calls := shell.Calls(script)
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(call shell.Call) bool {
		words := slices.DeleteFunc(slices.Clone(call.Words), func(word string) bool {
			return word == "sudo" || strings.HasPrefix(word, "-") || strings.Contains(word, "=")
		})
		return len(words) == 0 || !slices.Contains([]string{"apt", "apt-get", "add-apt-repository", "brew"}, words[0])
	})
}
