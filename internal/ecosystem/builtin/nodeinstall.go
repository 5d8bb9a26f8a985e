package builtin

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
)

// chooseManager follows the packageManager field, then the lockfile.
func (p *nodeProject) chooseManager() (locked bool) {
	lockfiles := map[string][]string{
		"pnpm": {"pnpm-lock.yaml"}, "yarn": {"yarn.lock"}, "bun": {"bun.lock", "bun.lockb"}, "npm": {"package-lock.json", "npm-shrinkwrap.json"},
	}
	named, _ := p.root.PackageManager.(string)
	if p.manager, _, _ = strings.Cut(named, "@"); lockfiles[p.manager] != nil {
		return p.has(p.dir, lockfiles[p.manager]...)
	}
	for _, p.manager = range []string{"pnpm", "yarn", "bun", "npm"} {
		if p.has(p.dir, lockfiles[p.manager]...) {
			return true
		}
	}
	if p.has(p.dir, "pnpm-workspace.yaml") {
		p.manager = "pnpm"
	}
	return false
}

func (p *nodeProject) programs() []string {
	if p.manager == "bun" {
		return []string{"bun"}
	}
	return []string{"node", p.manager}
}

func (p *nodeProject) isModernYarn() bool {
	named, _ := p.root.PackageManager.(string)
	return p.manager == "yarn" && (p.has(p.dir, ".yarnrc.yml") || named != "" && !strings.HasPrefix(named, "yarn@1."))
}

// installCommand never changes a lockfile: one that is out of date fails the set-up.
func (p *nodeProject) installCommand(locked bool) string {
	commands := map[string][2]string{
		"npm":  {"npm ci --include=dev --no-audit --no-fund", "npm install --include=dev --no-package-lock --no-audit --no-fund"},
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

func (p *nodeProject) install() {
	locked := p.chooseManager()
	p.env = map[string]string{"npm_config_update_notifier": "false"}
	p.env["NX_DEFAULT_OUTPUT_STYLE"] = "static" // or it hides the totals of a task that succeeds
	p.prepend = map[string][]string{"PATH": p.paths("node_modules/.bin")}
	setup := check.Setup{SelfContained: true, Command: check.Command{Run: p.installCommand(locked), Env: p.env, Tools: tools(p.programs()...)}}
	setup.Inputs = p.paths("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.cjs",
		"yarn.lock", ".yarnrc", ".yarnrc.yml", ".yarn", "bun.lock", "bun.lockb", "bunfig.toml", ".npmrc", "patches")
	needed, fromSources := len(p.members) > 0 || p.isModernYarn(), false
	var hooks []string
	for _, pkg := range inDependencyOrder(append(slices.Clone(p.members), p.root)) {
		setup.Inputs = append(setup.Inputs, path.Join(pkg.dir, "package.json"))
		setup.Outputs = append(setup.Outputs, path.Join(pkg.dir, "node_modules"))
		for _, version := range pkg.dependencies() {
			// Some managers copy such a dependency, where others link it.
			needed, fromSources = true, fromSources || strings.HasPrefix(version, "file:") || strings.HasPrefix(version, "./") || strings.HasPrefix(version, "../")
		}
		if p.has(pkg.dir, "binding.gyp") {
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
			hooks = append(hooks, "(cd "+shell.Quote("./"+relative(pkg.dir, p.dir))+" && "+run+")")
		}
	}
	if fromSources {
		setup.Inputs = nil
	}
	if p.isModernYarn() {
		for _, made := range []string{".pnp.cjs", ".pnp.loader.mjs", ".yarn/cache", ".yarn/unplugged", ".yarn/install-state.gz"} {
			p.suite.Keep = append(p.suite.Keep, path.Join("/", p.dir, made))
		}
	}
	if needed {
		p.setUp("node-install", setup)
	}
	if len(hooks) > 0 {
		// The project's own install scripts may build from its sources, so they run for every tree.
		p.setUp("node-prepare", check.Setup{Command: check.Command{Run: strings.Join(hooks, " && "), Env: p.env, Tools: setup.Tools}})
	}
}

// isHousekeeping recognises install scripts whose result does not depend on the sources.
func isHousekeeping(script string) bool {
	return !mentions(script, "&&", ";") && mentions(script, "husky", "lefthook", "simple-git-hooks", "patch-package", "core.hooksPath")
}
