package node

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/logs/match"
	"actiond/internal/sys/git"
)

// project is a package, or the top of a workspace with its members.
type project struct {
	*detect.Project
	root    *nodePackage
	members []*nodePackage
	nested  []string // the folders of all packages below it
	manager string
}

func find(d *detect.Detector) {
	var claimed []string
	for _, dir := range d.Candidates("package.json") {
		if slices.Contains(claimed, dir) {
			continue
		}
		root, err := readPackage(d, dir)
		if err != nil {
			d.NewProject(dir).Refuse("web-test", "npm test", err.Error())
			continue
		}
		members := readMembers(d, root)
		if dir != "" && len(root.Scripts)+len(members) == 0 && !d.Has(dir, "tsconfig.json") {
			continue // such a file only tells Node how to load its neighbours
		}
		p := &project{Project: d.NewProject(dir), root: root, members: members,
			nested: detect.Below(d.Folders["package.json"], dir)}
		for _, member := range members {
			claimed = append(claimed, member.dir)
		}
		p.Declares = func(program string) bool { return strings.Contains(d.Read(dir, "package.json"), program) }
		p.install()
		p.addChecks()
	}
}

func (p *project) addChecks() {
	built := p.addBuild()
	p.serveEmbedders()
	for _, c := range slices.Concat(p.addTests(), p.addTypechecks(), p.addLinters(), p.addExtras()) {
		if c.Skip == "" {
			c.Needs = built
		}
	}
}

// in returns the project as seen from one of its packages, whose checks run there.
func (p *project) in(pkg *nodePackage) *detect.Project {
	if pkg == p.root {
		return p.Project
	}
	if pkg.project == nil {
		pkg.project = p.NewProject(pkg.dir)
		pkg.project.Setups, pkg.project.Env = p.Setups, p.Env
		pkg.project.Prepend = map[string][]string{"PATH": append(pkg.project.Paths("node_modules/.bin"),
			p.Prepend["PATH"]...)}
	}
	return pkg.project
}

func (p *project) addScript(pkg *nodePackage, builtin, script, reader string) *check.Check {
	p.nameAudits(pkg, script)
	return p.in(pkg).Add(builtin, pkg.command(p.manager, script), reader, p.programs()...)
}

// covers reports whether a member is checked. One that has tests and runs them is, whatever its folder is called.
func (p *project) covers(member *nodePackage) bool {
	return p.MayBeProject(member.dir) ||
		member.script(testScripts...) != "" && p.AnyFile(member.dir, nil, p.IsSideFolder, isNodeTest)
}

// addScripts runs a script once: at the top where that covers the members, and else in each package that has it.
func (p *project) addScripts(builtin, reader string, names ...string) (added []*check.Check) {
	for _, pkg := range append([]*nodePackage{p.root}, p.members...) {
		script := pkg.script(names...)
		if script == "" || pkg != p.root && !p.covers(pkg) {
			continue
		}
		added = append(added, p.addScript(pkg, builtin, script, reader))
		if pkg == p.root && pkg.fansOut(script) {
			break
		}
	}
	return added
}

func isNodeTest(name string) bool {
	return slices.Contains(extensions, path.Ext(name)) &&
		detect.Mentions("/"+name, ".test.", ".spec.", "/test.", "/tests.", "/test/", "/tests/", "/spec/", "/__tests__/")
}

func (p *project) addTests() []*check.Check {
	hasTests := func(dir string, except []string) bool { return p.AnyFile(dir, except, p.IsSideFolder, isNodeTest) }
	// A runner at the top with no tests of its own is there for the members' tests.
	rootScript, ownTests := p.root.script(testScripts...), hasTests(p.Dir, p.nested)
	var tests []*check.Check
	if rootScript != "" && !ownTests && p.root.startsRunner(rootScript) {
		tests = append(tests, p.addScript(p.root, "web-test", rootScript, testReader))
	} else {
		tests = p.addScripts("web-test", testReader, testScripts...)
	}
	for _, test := range tests {
		if !hasTests(test.Dir, nil) {
			test.Reader = scriptReader
		}
	}
	if rootScript != "" {
		p.TestScript = p.root.reached(rootScript)
		return tests
	}
	const noScript = "the project has tests, but %s has no test script that runs them; add one, or disable this check in .actiond.yml"
	for _, pkg := range append([]*nodePackage{p.root}, p.members...) {
		if p.MayBeProject(pkg.dir) && pkg.script(testScripts...)+pkg.script(integrationScripts...) == "" &&
			p.ownsTests(pkg, hasTests) {
			p.in(pkg).Refuse("web-test", "node --test", fmt.Sprintf(noScript, path.Join(pkg.dir, "package.json")))
			return tests
		}
	}
	testedFromAbove := slices.ContainsFunc(p.Projects, func(other *detect.Project) bool {
		return other.Language == "node" && detect.Within(p.Dir, other.Dir) && other.RunsTests()
	})
	if len(tests) == 0 && !testedFromAbove {
		none := p.Add("web-test", p.manager+" run test", scriptReader)
		none.Skip, none.Setups = reading.NoTests, nil
	}
	return tests
}

// ownsTests leaves out the tests/ folder of another language's project, whose scripts are its fixtures.
func (p *project) ownsTests(pkg *nodePackage, hasTests func(string, []string) bool) bool {
	nested := detect.Below(p.nested, pkg.dir)
	sharesFolder := func(other *detect.Project) bool { return other.Dir == pkg.dir && other.Language != "node" }
	if slices.ContainsFunc(p.Projects, sharesFolder) {
		return p.AnyFile(pkg.dir, nested, p.IsSideFolder, func(name string) bool { return isNodeTest(path.Base(name)) })
	}
	return hasTests(pkg.dir, nested)
}

var (
	testScripts        = []string{"test", "test:ci", "test:unit"}
	integrationScripts = []string{"test:integration", "test:e2e", "e2e"}
)

func (p *project) addLinters() []*check.Check {
	if scripts := p.addScripts("web-lint", reading.Linter, "lint"); len(scripts) > 0 {
		return scripts
	}
	if p.configures("eslint.config.", ".eslintrc") || p.root.ESLintConfig != nil {
		return []*check.Check{p.addProgram(p.root, "web-lint", "eslint .")}
	}
	if p.configures("biome.json") {
		return []*check.Check{p.addProgram(p.root, "web-lint", "biome lint .")}
	}
	return nil
}

// configures reports whether the name of a file in the project's folder starts with one of the prefixes.
func (p *project) configures(prefixes ...string) bool {
	return p.AnyFile(p.Dir, nil, nil, func(name string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}

// addProgram runs a program from node_modules/.bin or PATH. Unlike npx, that never downloads one.
func (p *project) addProgram(pkg *nodePackage, builtin, run string) *check.Check {
	program, _, _ := strings.Cut(run, " ")
	if p.isModernYarn() { // which may have no node_modules
		return p.in(pkg).Add(builtin, "yarn run --top-level "+run, reading.Linter, "yarn")
	}
	c := p.in(pkg).Add(builtin, run, reading.Linter)
	c.Tools = []check.Tool{{Name: program, Install: "the project has its configuration: add it to devDependencies"}}
	return c
}

func (p *project) addTypechecks() []*check.Check {
	names := []string{"typecheck", "type-check", "check-types", "check:types", "test:types"}
	checks := p.addScripts("web-typecheck", reading.Linter, names...)
	if p.root.script(names...) != "" {
		return checks
	}
	// At the top of a workspace, a tsconfig.json is usually just the members' base, unless it has
	// references and says which files are its own.
	top := p.Read(p.Dir, "tsconfig.json")
	typed := slices.DeleteFunc(slices.Clone(p.members), func(pkg *nodePackage) bool {
		return !p.covers(pkg) || !p.Has(pkg.dir, "tsconfig.json")
	})
	if len(typed) == 0 ||
		len(checks) == 0 && strings.Contains(top, `"references"`) && detect.Mentions(top, `"files"`, `"include"`) {
		typed = []*nodePackage{p.root}
	}
	for _, pkg := range typed {
		config := p.Read(pkg.dir, "tsconfig.json")
		if config == "" || pkg.script(names...) != "" ||
			!pkg.dependsOn("typescript") && !p.AnyFile(pkg.dir, nil, p.IsSideFolder, isTypeScript) {
			continue
		}
		run := "tsc --noEmit"
		if strings.Contains(config, `"references"`) {
			run = "tsc --build --force" // without --build, tsc does not look at the referenced projects
		}
		if pkg.dependsOn("vue-tsc") {
			run = "vue-" + run
		}
		typecheck := p.addProgram(pkg, "web-typecheck", run)
		if strings.Contains(run, "--build") {
			typecheck.Exclusive = "node:" + p.Dir
		}
		checks = append(checks, typecheck)
	}
	return checks
}

func isTypeScript(name string) bool {
	return detect.EndsIn(".ts", ".tsx", ".mts")(name) && !strings.Contains(name, ".d.")
}

// builds reports whether web-build starts the package's build script.
func (p *project) builds(pkg *nodePackage) bool {
	if pkg.script("build") == "" || len(p.Tree.Under(path.Join(p.Dir, "dist"))) > 0 {
		return false // a build would rewrite the committed output
	}
	return pkg == p.root || p.root.script("build") == "" && p.covers(pkg)
}

// addBuild returns the build's name if the other checks must wait for it: a library's
// tests and its neighbours often load its output, an application's do not.
func (p *project) addBuild() (needs []string) {
	var build *check.Check
	if p.builds(p.root) {
		build = p.addScript(p.root, "web-build", "build", reading.Tool)
	} else {
		var steps []string
		for _, member := range inDependencyOrder(p.members) {
			if p.builds(member) {
				folder := shell.Quote("./" + detect.Relative(member.dir, p.Dir))
				steps = append(steps, "(cd "+folder+" && "+member.command(p.manager, "build")+")")
			}
		}
		if len(steps) == 0 {
			return nil
		}
		build = p.Add("web-build", strings.Join(steps, " && "), reading.Tool, p.programs()...)
	}
	build.Exclusive, p.Built = "node:"+p.Dir, p.Paths("dist", "build", "out")
	isApplication := len(p.members) == 0 && (p.Has(p.Dir, "index.html") ||
		p.root.dependsOn("next", "nuxt", "astro", "react-scripts", "@angular/cli", "@sveltejs/kit"))
	if isApplication {
		return nil
	}
	return []string{build.Name}
}

// serveEmbedders has a Go module's checks wait for the build if they embed files that are not in the tree.
func (p *project) serveEmbedders() {
	at := slices.IndexFunc(p.Checks, func(c *check.Check) bool { return c.Kind == check.Build })
	for _, module := range p.Projects {
		if at < 0 || module.Language != "go" || !detect.Within(p.Dir, module.Dir) || !p.embedsOutput(module.Dir) {
			continue
		}
		for _, c := range module.Checks {
			c.Needs = append(c.Needs, p.Checks[at].Name)
		}
	}
}

func (p *project) embedsOutput(module string) bool {
	return slices.ContainsFunc(p.Tree.Under(module), func(file git.File) bool {
		if path.Ext(file.Path) != ".go" || !p.Contains(file, "//go:embed ") {
			return false
		}
		return slices.ContainsFunc(match.AllGroups(`(?m)^//go:embed +"?(?:all:)?([\w./-]+)`, p.Read(file.Path)),
			func(found []string) bool {
				name := path.Join(path.Dir(file.Path), found[1])
				return !p.Tree.Has(name) && len(p.Tree.Under(name)) == 0
			})
	})
}

func (p *project) addExtras() (added []*check.Check) {
	added = slices.Concat(
		p.addScripts("integration-test", testReader, integrationScripts...),
		p.addScripts("coverage_report", reading.Coverage, "test:coverage", "test:cov", "coverage"),
		p.addScripts("benchmark", reading.Tool, "bench", "benchmark"),
	)
	// They often share ports, databases and output folders with the usual tests.
	for _, other := range p.Projects {
		for _, c := range other.Checks {
			if other.Language == "node" && (c.Kind == check.Test || slices.Contains(added, c)) {
				c.Exclusive = cmp.Or(c.Exclusive, "node-test:"+c.Dir)
			}
		}
	}
	if script := p.root.script("format:check", "check-format", "prettier:check"); script != "" {
		p.addScript(p.root, "formatter", script, reading.Linter)
	} else if p.configures(".prettierrc", "prettier.config.") || p.root.Prettier != nil {
		p.addProgram(p.root, "formatter", "prettier --check . '!**/"+detect.OutputDir+"'")
	}
	return added
}
