// Package node describes JavaScript and TypeScript, with npm, pnpm, yarn or bun.
package node

import (
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/sandbox"
	"actiond/internal/sys/toolchain"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "node", Manifests: []string{"package.json"}, Trace: "package.json", Lockfiles: lockfiles,
			Menders: menders,
			Tags: map[string]string{
				"package.json package-lock.json pnpm-lock.yaml yarn.lock": "node web javascript",
				"tsconfig.json tsconfig.app.json tsconfig.build.json":     "typescript web",
				"next.config.js next.config.mjs next.config.ts":           "nextjs web",
			},
			Installed: []string{"node_modules", "bower_components"}, Keep: []string{"node_modules/"},
			Tasks: []*detect.TaskFile{{
				Programs: strings.Fields("npm pnpm yarn bun node run-s run-p npm-run-all turbo nx lerna"),
				Tasks:    scriptsCalled, BringsTools: true,
			}},
			Commands: commands(), Launchers: launchers, Adapt: adapt, AdaptInstall: adaptInstall,
			TestTools: []string{"npm ", "yarn "},
			Checks:    checks, Conventions: conventions, Find: find, Complete: takeTurnsWithReinstalls,
			Shares: map[string][]string{"coverage_report": scripts, "security_scan": scripts},
			Audits: []detect.Audit{
				{Mention: "npm audit", Needs: "package-lock.json", Run: "npm audit --audit-level=high", Tool: "npm"},
			},
			Tools: map[string]string{
				"node": "install Node.js from https://nodejs.org",
				"npm":  "install Node.js from https://nodejs.org",
				"pnpm": "the project uses it: npm install -g pnpm, or corepack enable",
				"yarn": "the project uses it: corepack enable, or npm install -g yarn",
				"bun":  "the project uses it: npm install -g bun",
			},
		},
		Readers: readers(),
		Prepare: []func(*spec.Launch) error{bypassCaches, preloadReporter},
		Observing: spec.Observing{Scratch: []environ.Files{
			{In: "$npm_config_cache|~/.npm", Names: "_cacache _logs _update-notifier-last-checked"},
			{In: "$TMPDIR|/tmp", Names: "node-compile-cache v8-compile-cache* jest_*"},
			{In: "$XDG_DATA_HOME", Names: "pnpm/store"}, {In: "$XDG_CACHE_HOME", Names: "yarn pnpm"},
		}},
		Variables: spec.Variables{
			Passed: strings.Fields(`
				NODE_OPTIONS NODE_PATH NODE_EXTRA_CA_CERTS NVM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME BUN_INSTALL
				NODENV_ROOT NODENV_VERSION`),
			Downloads: strings.Fields(
				"NPM_TOKEN NODE_AUTH_TOKEN NPM_CONFIG_* npm_config_* YARN_* COREPACK_* BUN_CONFIG_*"),
			SearchPaths: []string{"NODE_PATH"},
		},
		Tools: toolchain.Signs{
			Pins: []string{".node-version", ".nvmrc"}, Managers: []string{"$NODENV_ROOT|~/.nodenv"},
			Settings: []environ.Files{
				{In: "~", Names: ".npmrc"}, {In: "$VOLTA_HOME|~/.volta", Names: "tools/user/platform.json"},
			},
			Versions:     map[string]string{"node": "-v"},
			Interpreters: []string{"node", "npx", "npm"}, Packages: []string{"lib/node_modules"},
		},
		Sandbox: sandbox.Places{
			Caches: []sandbox.Cache{
				{Program: "npm", Variable: "npm_config_cache", Default: "~/.npm"},
				{Program: "pnpm", Variable: "npm_config_store_dir", Default: "~/.local/share/pnpm/store"},
				{Program: "yarn", Variable: "YARN_GLOBAL_FOLDER", Default: "~/.yarn/berry"},
			},
			Shared: []environ.Files{
				{In: "$npm_config_cache", Names: "."}, {In: "~", Names: ".npm .local/share/pnpm/store"},
				{In: "$XDG_CACHE_HOME", Names: "yarn pnpm"},
			},
			Logins: []string{".npmrc"}, Settings: []string{".yarnrc.yml", ".yarnrc"},
			Registries: []sandbox.Registry{{
				File: "$npm_config_userconfig|$NPM_CONFIG_USERCONFIG|~/.npmrc", Variable: "npm_config_userconfig",
				Adds: "prefer-offline=true\n",
			}},
			Needs: []environ.Files{
				{In: "~", Names: ".nvm .volta .bun .deno .npm-global"}, {In: "$XDG_DATA_HOME", Names: "pnpm fnm"},
				{In: "%cache", Names: "ms-playwright Cypress puppeteer"},
			},
		},
		Files:     spec.Files{LocalPaths: []string{"package.json", "tsconfig.json", "pnpm-workspace.yaml"}},
		Diagnosis: diagnosis(),
		Guard:     guard(),
		Programs:  [][2]string{{"node", "to check JavaScript projects"}},
		Runtimes:  map[string]string{"package.json package-lock.json pnpm-lock.yaml yarn.lock bun.lock": "node"},
		Stacks:    []string{"web"},
		Frameworks: map[string]map[string]string{"package.json": {
			"react": `"react"`, "vue": `"vue"`, "svelte": `"svelte"`, "angular": `"@angular/core"`, "nextjs": `"next"`,
			"express": `"express"`, "vite": `"vite"`,
		}},
	}
}

var (
	web        = []string{"web", "node", "javascript", "typescript", "nextjs"}
	scripts    = []string{"typescript", "javascript"}
	extensions = []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"}
)

var checks = []detect.Definition{
	{
		Name: "web-lint", Kind: check.Lint, Languages: web,
		Description: "The lint script, else ESLint or Biome where configured",
	},
	{Name: "web-test", Kind: check.Test, Languages: web, Description: "The test script, with npm, pnpm, yarn or bun"},
	{
		Name: "web-typecheck", Kind: check.Typecheck, Languages: []string{"typescript", "nextjs"},
		Description: "The typecheck script, else tsc",
	},
	{
		Name: "web-build", Kind: check.Build, Languages: scripts, On: detect.OnPushAndTag,
		Description: "The build script",
	},
}

var conventions = []detect.Convention{{
	Name: "javascript-tests", What: "JavaScript or TypeScript",
	Extensions: extensions,
	Anywhere:   []string{"*.test", "*.spec", "*_test"}, Holds: []string{"test(", "it(", "describe(", "assert"},
	Manifests: []string{"package.json", "deno.json", "deno.jsonc"}, Run: "node --test",
	Runners: []string{
		"jest", "vitest", "mocha", "ava", "jasmine", "karma", "node --test", "bun test", "deno test", "playwright test",
		"npm test", "pnpm test", "yarn test",
	},
	Interpreters: []string{"node", "tsx", "deno", "bun"}, Example: "web/cart.test.js",
}}
