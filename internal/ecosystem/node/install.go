package node

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/sys/git"
)

var lockfiles = []detect.Lockfile{
	{
		Name: "package-lock.json", Signs: []string{"can only install packages when your package.json and"},
		Update:  "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
		Insists: []string{"npm ci", "npm clean-install", "npm-install@"},
	},
	{
		Name: "pnpm-lock.yaml", Signs: []string{"ERR_PNPM_OUTDATED_LOCKFILE", "ERR_PNPM_LOCKFILE_CONFIG_MISMATCH"},
		Update: "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
	},
	{
		Name: "yarn.lock", Signs: []string{"Your lockfile needs to be updated"},
		Update: "yarn install --ignore-scripts --non-interactive", Insists: []string{"--frozen-lockfile", "npm-install@"},
	},
	{
		Name: "yarn.lock", Signs: []string{"The lockfile would have been modified by this install"},
		Update: "yarn install --no-immutable --mode=update-lockfile", Insists: []string{"--immutable", "--frozen-lockfile"},
	},
	{
		Name: "bun.lock", Signs: []string{"lockfile had changes, but lockfile is frozen"},
		Update: "bun install --lockfile-only", Insists: []string{"--frozen-lockfile", "bun ci"},
	},
}

// chooseManager follows the packageManager field, then the lockfile.
func (p *project) chooseManager() (locked bool) {
	names := map[string][]string{
		"pnpm": {"pnpm-lock.yaml"}, "yarn": {"yarn.lock"}, "bun": {"bun.lock", "bun.lockb"},
		"npm": {"package-lock.json", "npm-shrinkwrap.json"},
	}
	named, _ := p.root.PackageManager.(string)
	if p.manager, _, _ = strings.Cut(named, "@"); names[p.manager] != nil {
		return p.Has(p.Dir, names[p.manager]...)
	}
	for _, p.manager = range []string{"pnpm", "yarn", "bun", "npm"} {
		if p.Has(p.Dir, names[p.manager]...) {
			return true
		}
	}
	if p.Has(p.Dir, "pnpm-workspace.yaml") {
		p.manager = "pnpm"
	}
	return false
}

func (p *project) programs() []string {
	if p.manager == "bun" {
		return []string{"bun"}
	}
	return []string{"node", p.manager}
}

func (p *project) isModernYarn() bool {
	named, _ := p.root.PackageManager.(string)
	return p.manager == "yarn" && (p.Has(p.Dir, ".yarnrc.yml") || named != "" && !strings.HasPrefix(named, "yarn@1."))
}

// installCommand never changes a lockfile: one that is out of date fails the set-up.
func (p *project) installCommand(locked bool) string {
	commands := map[string][2]string{
		"npm": {"npm ci --include=dev --no-audit --no-fund",
			"npm install --include=dev --no-package-lock --no-audit --no-fund"},
		"pnpm": {"pnpm install --frozen-lockfile", "pnpm install --no-frozen-lockfile"},
		"yarn": {"yarn install --frozen-lockfile --non-interactive", "yarn install --no-lockfile --non-interactive"},
		"bun":  {"bun install --frozen-lockfile", "bun install --no-save"},
	}[p.manager]
	if p.isModernYarn() {
		commands = [2]string{"yarn install --immutable", "yarn install --no-immutable"}
	}
	if locked {
		return commands[0]
	}
	return commands[1]
}

// resolvingOptions has, for each manager, those without which it may refuse to install a project or lay it out otherwise.
var resolvingOptions = map[string]string{
	"npm":  "--legacy-peer-deps --force",
	"pnpm": "--no-strict-peer-dependencies --shamefully-hoist",
	"yarn": "--ignore-engines",
}

// adaptInstall gives the set-up such an option if CI always has it. If one job does without, so must the tree.
func adaptInstall(p *detect.Project, commands [][]string) {
	at := slices.IndexFunc(p.Suite.Setups, func(setup check.Setup) bool {
		return strings.HasPrefix(setup.Name, "node-install") && setup.Dir == p.Dir
	})
	if at < 0 {
		return
	}
	setup := &p.Suite.Setups[at]
	manager, _, _ := strings.Cut(setup.Run, " ")
	commands = slices.DeleteFunc(commands, func(words []string) bool {
		isOther := func(word string) bool {
			return !strings.HasPrefix(word, "-") && !detect.IsAmong(word, "install i ci clean-install")
		}
		return words[0] != manager || slices.ContainsFunc(words[1:], isOther) // it names packages, or a setting
	})
	for option := range strings.FieldsSeq(resolvingOptions[manager]) {
		lacks := func(words []string) bool {
			return !slices.Contains(words, option) && !slices.Contains(words, option+"=true")
		}
		if len(commands) > 0 && !slices.ContainsFunc(commands, lacks) {
			setup.Run += " " + option
		}
	}
}

func (p *project) install() {
	locked := p.chooseManager()
	p.Env = map[string]string{"npm_config_update_notifier": "false"}
	p.Env["NX_DEFAULT_OUTPUT_STYLE"] = "static" // or it hides the totals of a task that succeeds
	p.Prepend = map[string][]string{"PATH": p.Paths("node_modules/.bin")}
	setup := check.Setup{SelfContained: true,
		Command: check.Command{Run: p.installCommand(locked), Env: p.Env, Tools: p.Tools(p.programs()...)}}
	setup.Inputs = p.Paths("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml",
		".pnpmfile.cjs", "yarn.lock", ".yarnrc", ".yarnrc.yml", ".yarn", "bun.lock", "bun.lockb", "bunfig.toml",
		".npmrc", "patches")
	needed, fromSources := len(p.members) > 0 || p.isModernYarn(), false
	var hooks []string
	for _, pkg := range inDependencyOrder(append(slices.Clone(p.members), p.root)) {
		setup.Inputs = append(setup.Inputs, path.Join(pkg.dir, "package.json"))
		setup.Outputs = append(setup.Outputs, path.Join(pkg.dir, "node_modules"))
		for _, version := range pkg.dependencies() {
			// Some managers copy such a dependency, where others link it.
			needed, fromSources = true, fromSources || strings.HasPrefix(version, "file:") ||
				strings.HasPrefix(version, "./") || strings.HasPrefix(version, "../")
		}
		if p.Has(pkg.dir, "binding.gyp") {
			needed, fromSources, setup.SelfContained = true, true, false
		}
		if pkg.dependsOn("@prisma/client") { // its install generates code from the schema
			setup.Inputs = append(setup.Inputs, path.Join(pkg.dir, "**/*.prisma"))
		}
		for _, hook := range []string{"install", "postinstall", "prepare"} {
			if pkg.script(hook) == "" || isHousekeeping(pkg.text(hook)) {
				continue
			}
			run := p.manager + " run " + hook
			if p.builds(pkg) && pkg.onlyBuilds(hook) {
				run += " || true" // web-build then fails, where a failed set-up would judge nothing
			}
			hooks = append(hooks, "(cd "+shell.Quote("./"+detect.Relative(pkg.dir, p.Dir))+" && "+run+")")
		}
	}
	if fromSources {
		setup.Inputs = nil
	}
	if p.isModernYarn() {
		for _, made := range []string{".pnp.cjs", ".pnp.loader.mjs", ".yarn/cache", ".yarn/unplugged",
			".yarn/install-state.gz"} {
			p.Suite.Keep = append(p.Suite.Keep, path.Join("/", p.Dir, made))
		}
	}
	if needed {
		p.SetUp("node-install", setup)
	}
	if len(hooks) > 0 {
		// The project's own install scripts may build from its sources, so they run for every tree.
		p.SetUp("node-prepare", check.Setup{Command: check.Command{Run: strings.Join(hooks, " && "), Env: p.Env,
			Tools: setup.Tools}})
	}
}

// isHousekeeping recognises install scripts whose result does not depend on the sources.
func isHousekeeping(script string) bool {
	calls := shell.Calls(script)
	isOne := len(slices.DeleteFunc(calls, func(call shell.Call) bool { return call.Then == "||" })) == 1
	return isOne && detect.Mentions(script, "husky", "lefthook", "simple-git-hooks", "patch-package", "core.hooksPath")
}

// takeTurnsWithReinstalls keeps a check that empties node_modules from running beside those that use the same install.
func takeTurnsWithReinstalls(_ *git.Tree, suite *check.Suite) {
	var emptied []string
	for _, c := range suite.Checks {
		if c.Kind == check.Custom && shell.Runs(c.Run, "npm ci") {
			emptied = append(emptied, c.Setups...)
		}
	}
	for i, c := range suite.Checks {
		if slices.ContainsFunc(c.Setups, func(setup string) bool { return slices.Contains(emptied, setup) }) {
			suite.Checks[i].Exclusive = "reinstall"
		}
	}
}
