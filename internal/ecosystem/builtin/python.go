package builtin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/builtin/reading"
)

// pythonProject is a project with what its manifests say.
type pythonProject struct {
	*project
	nested   []string // the folders of other Python projects below it
	manifest pyproject
	toml     string // pyproject.toml
	ini      string // setup.cfg, tox.ini and pytest.ini
	declared string // the dependencies that set-up installs, as text
	commands string // the text in which it says how it is checked
	tests    pythonTests
}

func (d *detector) detectPython() {
	dirs := d.pythonFolders()
	for _, dir := range dirs {
		p := &pythonProject{project: d.newProject("python", dir), nested: below(dirs, dir), toml: d.read(dir, "pyproject.toml")}
		p.ini = d.read(dir, "setup.cfg") + d.read(dir, "tox.ini") + d.read(dir, "pytest.ini")
		p.commands = p.readCommands(dir, "pyproject.toml", "setup.cfg", "tox.ini") + p.ownCommands()
		p.env = map[string]string{"PYTHONPYCACHEPREFIX": "${" + check.CacheVariable + "}"}
		p.prepend = map[string][]string{}
		if d.anyFile(path.Join(dir, "src"), nil, nil, endsIn(".py")) && !d.has(dir, "src/__init__.py") {
			p.prepend["PYTHONPATH"] = p.paths("src")
		}
		p.install()
		p.addTests()
		p.addLinters()
		p.addBuild()
	}
}

// pythonFolders lists the projects: folders with a manifest and Python files of their own.
func (d *detector) pythonFolders() (dirs []string) {
	candidates := d.candidates("pyproject.toml", "setup.py", "requirements.txt")
	candidates = slices.DeleteFunc(candidates, func(dir string) bool {
		// Inside a package, setup.py is a module like any other.
		return dir != "" && d.has(dir, "__init__.py") && !d.has(dir, "pyproject.toml", "requirements.txt")
	})
	var found []string
	for _, dir := range candidates {
		isPart := slices.ContainsFunc(found, func(parent string) bool {
			if !within(dir, parent) {
				return false
			}
			isMember := strings.Contains(d.read(parent, "pyproject.toml"), "[tool.uv.workspace]") && !d.has(dir, "uv.lock")
			// A mere requirements.txt often serves a folder of the parent's tests or scripts.
			isChore := slices.Contains(strings.Fields("test tests scripts tools benchmark benchmarks fuzz fuzzer profiler"), relative(dir, parent))
			return isMember || !d.has(dir, "pyproject.toml", "setup.py") && (isChore || !d.anyFile(dir, nil, isSideFolder, isPytestFile))
		})
		if !isPart {
			found = append(found, dir)
		}
	}
	if !slices.Contains(found, "") && d.looksLikePython(found) {
		found = slices.Insert(found, 0, "")
	}
	for _, dir := range found {
		if d.anyFile(dir, below(found, dir), isSideFolder, endsIn(".py")) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// looksLikePython accepts a top folder without a manifest. In another language's
// project, a script named like a test is not enough.
func (d *detector) looksLikePython(nested []string) bool {
	if d.has("", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py", "manage.py", "requirements-dev.txt", "ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini") {
		return true
	}
	return !d.has("", "go.mod", "package.json", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "CMakeLists.txt") &&
		d.anyFile("", nested, isSideFolder, isPytestFile)
}

func (p *pythonProject) any(match func(string) bool) bool {
	return p.anyFile(p.dir, p.nested, isSideFolder, match)
}

func (p *pythonProject) declares(distribution string) bool {
	return regexp.MustCompile(`(?im)(^|[\s"'])` + strings.ReplaceAll(distribution, "-", "[-_]") + `($|[\s"'\[<>=~!;,])`).MatchString(p.declared)
}

// launcher starts a command typed in the user's checkout so that it imports the project, not an installed copy.
func (p *pythonProject) launcher() string {
	switch {
	case p.has(p.dir, "uv.lock"):
		return "uv run "
	case p.usesPoetry():
		return "poetry run "
	case p.prepend["PYTHONPATH"] != nil:
		return "PYTHONPATH=src "
	}
	return ""
}

// addTool adds a linter. One that the project does not install itself need not wait for set-up.
func (p *pythonProject) addTool(name, run, tool string) {
	c := p.add(name, run, reading.Linter, tool)
	if !p.declares(tool) {
		c.Setups, c.Prepend = nil, nil
	}
}

func (p *pythonProject) addLinters() {
	inherited := ""
	for _, dir := range upward(p.dir) {
		inherited += p.read(dir, "pyproject.toml")
	}
	ruff := p.inherits(p.dir, "ruff.toml", ".ruff.toml") || strings.Contains(inherited, "[tool.ruff")
	if ruff {
		p.addTool("python-ruff", "ruff check --no-fix --no-fix-only --no-cache .", "ruff")
	}
	if p.has(p.dir, "mypy.ini", ".mypy.ini") || strings.Contains(p.toml, "[tool.mypy") || strings.Contains(p.ini, "[mypy]") {
		p.addMypy()
	}
	if strings.Contains(inherited, "[tool.black]") {
		p.addTool("formatter", "black --check --diff .", "black")
	} else if ruff && (mentions(inherited+p.read(p.dir, "ruff.toml"), "[tool.ruff.format]", "[format]") || p.automates("ruff format", "ruff-format")) {
		p.addTool("formatter", "ruff format --check --no-cache .", "ruff")
	}
}

func (p *pythonProject) addMypy() {
	_, settings, _ := strings.Cut(p.read(p.dir, "mypy.ini")+p.read(p.dir, ".mypy.ini")+p.toml+p.ini, "mypy]")
	settings, _, _ = strings.Cut(settings, "\n[")
	sets := func(keys string) bool {
		return regexp.MustCompile(`(?m)^\s*(` + keys + `)\s*[=:]`).MatchString(settings)
	}
	run := "mypy"
	if p.setups != nil {
		run += " --python-executable .venv/bin/python3"
	}
	if own := onlyCallOf("mypy", p.commands); own != "" && !strings.Contains(own, "--install-types") {
		run += " " + own
	} else if !sets("files|packages|modules") {
		if !sets("exclude") {
			excluded := []string{`setup\.py$`, "(docs?|examples?|samples|vendor|build)/", "(.*/)?(fixtures|testdata)/"}
			if !p.automates("mypy .") { // few projects type their tests
				excluded = append(excluded, "tests?/")
			}
			for _, dir := range p.nested {
				excluded = append(excluded, regexp.QuoteMeta(relative(dir, p.dir)+"/"))
			}
			run += " --exclude " + shell.Quote("^("+strings.Join(excluded, "|")+")")
		}
		run += " ."
	}
	mypy := p.add("python-mypy", run, reading.Tool, "mypy")
	mypy.Env["MYPY_CACHE_DIR"] = "${" + check.ResultsVariable + "}"
	mypy.Prepend = map[string][]string{"PATH": p.prepend["PATH"]} // mypy hides the errors of what it finds through PYTHONPATH
}

func (p *pythonProject) addBuild() {
	if !p.isPackage() {
		return
	}
	const dist = outputDir + "/dist"
	run, tool := "python3 -m build --outdir "+dist, "python3"
	if p.has(p.dir, "uv.lock") {
		run, tool = "uv build --out-dir "+dist, "uv"
	} else if p.usesPoetry() {
		run, tool = "poetry build --output "+dist, "poetry"
	}
	build := p.add("python-build", run, reading.Tool, tool)
	build.Artifacts, build.PassEnv = p.paths(dist), []string{"PIP_*", "UV_*", "POETRY_*"} // it downloads its build backend
	if !p.declares("build") {
		build.Setups, build.Prepend = nil, nil
	}
}
