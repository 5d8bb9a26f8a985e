package node

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"actiond/internal/ecosystem/detect"
)

const launchers = `npx, bunx, bun x, bun run, bun, pnpm exec, pnpm dlx, pnpm, npm exec, yarn exec, yarn dlx,
	yarn run, yarn, corepack, cross-env, c8, nyc, dotenv`

func commands() detect.Commands {
	return detect.Commands{
		"web-test": `jest, vitest, mocha, _mocha, ava, tap, tape, jasmine, uvu, borp, node --test, tsx --test, bun test,
			react-scripts test, ng test, karma start, lab, bnt`,
		"web-lint": `eslint, biome lint, biome check, biome ci, oxlint, standard, neostandard, xo, tslint, next lint,
			ng lint`,
		"web-typecheck": "tsc, tsgo, vue-tsc, tsd, tstyche, svelte-check, flow check",
		"formatter":     "prettier, dprint check, biome format, oxfmt --check",
		detect.Tests:    "playwright test, cypress run",
		detect.Lints: `knip, publint, attw, depcheck, madge, stylelint, markdownlint, markdownlint-cli2, cspell, remark,
			size-limit, syncpack, manypkg check, sherif, ts-prune, lockfile-lint, editorconfig-checker,
			pnpm dedupe --check,
			yarn dedupe --check, yarn constraints`,
		detect.Builds:    "rollup, webpack, esbuild, tsup, tsdown, unbuild, babel, vite build, next build, astro build",
		detect.Generates: "prisma generate, graphql-codegen",
		detect.Rewrites:  "prettier --write, prettier -w, dprint fmt, biome format --write",
		detect.Touches:   "rimraf, shx, del-cli, premove",
		detect.Idles: `npm ls, npm list, npm config get, npm pack --dry-run, pnpm store path, yarn cache dir, c8 report,
			nyc report, yarn config get`,
		detect.Installs: `npm ci, npm install, npm i, npm clean-install, npm update, npm link, npm rebuild,
			npm config set,
			pnpm ci, pnpm clean-install, bun ci,
			npm cache, pnpm install, pnpm i, pnpm add, pnpm config set, yarn install, yarn add, yarn global, yarn set,
			yarn config set, yarn --frozen-lockfile, yarn --immutable, bun install, bun i, bun add, corepack enable,
			corepack prepare, corepack install, yarn --ignore-engines $`,
		// playwright-test downloads the browser that it is asked for.
		detect.Provides: `playwright install, playwright install-deps, cypress install, wait-on, start-server-and-test,
			playwright-test, pw-test, puppeteer browsers install, firebase emulators:*, vercel build, netlify build`,
		detect.Publishes: `npm publish, npm version, npm dist-tag, pnpm publish, yarn publish, bun publish,
			semantic-release,
			changeset publish, changeset version, lerna publish, lerna version, release-it, np, pkg-pr-new,
			jsr publish, vercel,
			netlify, wrangler deploy, wrangler publish, gh-pages, firebase, surge, chromatic, vsce publish, coveralls`,
		detect.Measures: "vitest bench",
		detect.Asks:     "npm audit, pnpm audit, yarn audit, snyk, aud, audit-ci, better-npm-audit",
	}
}

var menders = []detect.Mender{
	{Fits: "prettier", Drops: "--check -c --list-different -l --write -w", Adds: "--write"},
	{Fits: "oxfmt", Drops: "--check --list-different"},
	{Fits: "dprint check", Drops: "check", Adds: "fmt"},
	{Fits: "biome ci", Drops: "ci", Adds: "check --write"},
	{Fits: "biome check, biome format, biome lint", Adds: "--write"},
	{Fits: "eslint, next lint, ng lint, stylelint", Adds: "--fix", Signs: []string{"potentially fixable"}},
	{Fits: "standard, semistandard, ts-standard", Adds: "--fix", Signs: []string{"--fix"}},
	{Fits: "xo, oxlint, markdownlint, markdownlint-cli2", Adds: "--fix"},
}

// scriptCall is what a command asks of package.json.
type scriptCall struct {
	patterns []string
	dir      string
	member   string // the one package that it names, if it does
	fansOut  bool   // to the packages below
	isBare   bool   // it has neither options nor arguments
}

func readScriptCall(call detect.TaskCall) scriptCall {
	plain, options := call.Arguments("--prefix -C --dir --cwd --filter -F --workspace --max-parallel --concurrency")
	has := func(names string) bool {
		return slices.ContainsFunc(strings.Fields(names), func(name string) bool {
			_, given := options[name]
			return given
		})
	}
	found := scriptCall{
		dir: detect.Folder(call.Dir, cmp.Or(options["--prefix"], options["-C"], options["--dir"],
			options["--cwd"])),
		fansOut: has("-r --recursive --workspaces -ws --workspace -w --filter -F"),
	}
	found.member = cmp.Or(options["--filter"], options["-F"], options["--workspace"])
	program := path.Base(call.Words[0])
	for len(plain) > 1 && detect.IsAmong(plain[0], "run run-script run-many affected workspaces foreach workspace") {
		found.fansOut = found.fansOut || strings.HasPrefix(plain[0], "workspace")
		if plain[0] == "workspace" {
			found.member, plain = plain[1], plain[1:]
		}
		plain = plain[1:]
	}
	switch {
	case len(plain) == 0, program == "node" && !has("--run"), program == "bun" && call.Words[1] == "test":
	case detect.IsAmong(program, "turbo nx lerna"):
		found.patterns, found.fansOut = plain, true
	case detect.IsAmong(program, "run-s run-p npm-run-all"):
		found.patterns = plain
	case program == "npm" && plain[0] == "t":
		found.patterns = []string{"test"}
	default:
		found.patterns, found.isBare = plain[:1], len(plain) == 1 && len(options) == 0 &&
			!slices.Contains(call.Words, "--")
	}
	return found
}

// scriptsCalled returns the scripts that a command runs, with their hooks.
func scriptsCalled(call detect.TaskCall) (tasks []detect.Task, err error) {
	if len(call.Words) == 1 && call.Words[0] == "yarn" {
		return []detect.Task{{Name: "install", Dir: call.Dir, Script: "yarn install"}}, nil
	}
	asked := readScriptCall(call)
	dirs := detect.Upward(asked.dir)
	if at := slices.IndexFunc(dirs, func(dir string) bool { return call.Has(dir, "package.json") }); at >= 0 {
		dirs = dirs[at : at+1]
	}
	if asked.fansOut {
		members := detect.Below(call.Folders["package.json"], dirs[0])
		named := slices.IndexFunc(members, func(dir string) bool {
			pkg, _ := readPackage(call.Detector, dir) // a broken one has no name
			return asked.member != "" && (pkg.Name == asked.member || dir == path.Clean(asked.member))
		})
		if dirs = append(dirs, slices.DeleteFunc(slices.Clone(members),
			func(dir string) bool { return !call.MayBeProject(dir) })...); named >= 0 {
			dirs = members[named : named+1]
		}
	}
	for _, dir := range dirs {
		scripts := scriptsOf(call.Read(dir, "package.json"))
		for _, name := range slices.Sorted(maps.Keys(scripts)) {
			if slices.ContainsFunc(asked.patterns, func(pattern string) bool { return namesScript(pattern, name) }) {
				script := fmt.Sprintf("%s\n%s\n%s", scripts["pre"+name], scripts[name], scripts["post"+name])
				tasks = append(tasks, detect.Task{Name: name, Dir: dir, Script: script})
			}
		}
	}
	return tasks, nil
}

// namesScript knows the globs of npm-run-all and the /expressions/ of pnpm.
func namesScript(pattern, name string) bool {
	pattern, _, _ = strings.Cut(pattern, " ")
	if expression, isOne := strings.CutPrefix(pattern, "/"); isOne {
		matches, _ := regexp.MatchString(strings.TrimSuffix(expression, "/"), name) // pnpm says what is wrong with it
		return matches
	}
	matches, _ := path.Match(pattern, name)
	return matches
}

// adapt has a script of CI only check, and count its tests.
func adapt(a detect.Adopted) {
	if !detect.IsAmong(a.Words[0], "npm pnpm yarn bun") {
		return
	}
	asked := readScriptCall(detect.TaskCall{Dir: a.Check.Dir, Words: a.Words})
	pkg, err := readPackage(a.Detector, a.Check.Dir)
	if err == nil && asked.isBare && pkg.text(asked.patterns[0]) != "" && !a.Compares {
		top, _ := readPackage(a.Detector, a.Dir) // its set-up says what is wrong with it
		p := &project{Project: a.Project, root: top}
		p.chooseManager() // which has installed the dependencies, whichever CI tries
		a.Check.Run, a.Check.Tools = pkg.command(p.manager, asked.patterns[0]), a.Tools(p.programs()...)
	}
	if a.RunsTests && a.Check.Reader == "" && strings.HasPrefix(a.Check.Name, "web-test") {
		a.Check.Reader = testReader
	}
	if a.RunsTests { // they often share ports, databases and output folders
		a.Check.Exclusive = cmp.Or(a.Check.Exclusive, "node-test:"+a.Check.Dir)
	}
}
