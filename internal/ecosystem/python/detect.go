package python

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
)

// project is a project with what its manifests say.
type project struct {
	*detect.Project
	nested   []string // the folders of other Python projects below it
	manifest pyproject
	toml     string // pyproject.toml
	ini      string // setup.cfg, tox.ini and pytest.ini
	declared string // the dependencies that set-up installs, as text
	commands string // the text in which it says how it is checked
	tests    pythonTests
}

func find(d *detect.Detector) {
	dirs := pythonFolders(d)
	for _, dir := range dirs {
		p := &project{Project: d.NewProject(dir), nested: detect.Below(dirs, dir), toml: d.Read(dir, "pyproject.toml")}
		p.ini = d.Read(dir, "setup.cfg") + d.Read(dir, "tox.ini") + d.Read(dir, "pytest.ini")
		p.commands = p.ReadCommands(dir, "pyproject.toml", "setup.cfg", "tox.ini") + p.OwnCommands()
		p.Env = map[string]string{bytecodeVariable: "${" + check.CacheVariable + "}"}
		p.Prepend = map[string][]string{}
		if d.AnyFile(path.Join(dir, "src"), nil, nil, detect.EndsIn(".py")) && !d.Has(dir, "src/__init__.py") {
			p.Prepend["PYTHONPATH"] = p.Paths("src")
		}
		p.install()
		p.Declares = func(program string) bool {
			return p.Setups != nil && (program == "python3" || program == "pytest" && p.tests.pytest ||
				p.declares(program))
		}
		p.addTests()
		p.addLinters()
		p.addBuild()
	}
}

// pythonFolders lists the projects: folders with a manifest and Python files of their own.
func pythonFolders(d *detect.Detector) (dirs []string) {
	candidates := d.Candidates("pyproject.toml", "setup.py", "requirements.txt")
	candidates = slices.DeleteFunc(candidates, func(dir string) bool {
		// Inside a package, setup.py is a module like any other.
		return dir != "" && d.Has(dir, "__init__.py") && !d.Has(dir, "pyproject.toml", "requirements.txt")
	})
	var found []string
	for _, dir := range candidates {
		isPart := slices.ContainsFunc(found, func(parent string) bool {
			if !detect.Within(dir, parent) {
				return false
			}
			isMember := strings.Contains(d.Read(parent, "pyproject.toml"), "[tool.uv.workspace]") &&
				!d.Has(dir, "uv.lock")
			// A mere requirements.txt often serves a folder of the parent's tests or scripts.
			isChore := detect.IsAmong(detect.Relative(dir, parent),
				"test tests scripts tools benchmark benchmarks fuzz fuzzer profiler")
			return isMember ||
				!d.Has(dir, "pyproject.toml", "setup.py") && (isChore || !d.AnyFile(dir, nil, d.IsSideFolder, isPytestFile))
		})
		if !isPart {
			found = append(found, dir)
		}
	}
	if !slices.Contains(found, "") && looksLikePython(d, found) {
		found = slices.Insert(found, 0, "")
	}
	for _, dir := range found {
		if d.AnyFile(dir, detect.Below(found, dir), d.IsSideFolder, detect.EndsIn(".py")) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// looksLikePython accepts a top folder without a manifest. In another language's
// project, a script named like a test is not enough.
func looksLikePython(d *detect.Detector, nested []string) bool {
	if d.Has("", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py", "manage.py", "requirements-dev.txt", "ruff.toml",
		".ruff.toml", "mypy.ini", ".mypy.ini") {
		return true
	}
	return !d.Has("", d.Manifests...) && !d.Has("", "CMakeLists.txt") &&
		d.AnyFile("", nested, d.IsSideFolder, isPytestFile)
}

func (p *project) any(match func(string) bool) bool {
	return p.AnyFile(p.Dir, p.nested, p.IsSideFolder, match)
}

func (p *project) declares(distribution string) bool {
	return regexp.MustCompile(`(?im)(^|[\s"'])` + strings.ReplaceAll(distribution, "-", "[-_]") +
		`($|[\s"'\[<>=~!;,])`).MatchString(p.declared)
}

// launcher starts a command typed in the user's checkout so that it imports the project, not an installed copy.
func (p *project) launcher() string {
	switch {
	case p.Has(p.Dir, "uv.lock"):
		return "uv run "
	case p.usesPoetry():
		return "poetry run "
	case p.Prepend["PYTHONPATH"] != nil:
		return "PYTHONPATH=src "
	}
	return ""
}

// addTool adds a linter. One that the project does not install itself need not wait for set-up.
func (p *project) addTool(name, run, tool string) {
	c := p.Add(name, run, reading.Linter, tool)
	if !p.declares(tool) {
		c.Setups, c.Prepend = nil, nil
	}
}

func (p *project) addLinters() {
	inherited := ""
	for _, dir := range detect.Upward(p.Dir) {
		inherited += p.Read(dir, "pyproject.toml")
	}
	ruff := p.Inherits(p.Dir, "ruff.toml", ".ruff.toml") || strings.Contains(inherited, "[tool.ruff")
	if ruff {
		p.addTool("python-ruff", "ruff check --no-fix --no-fix-only --no-cache .", "ruff")
	}
	if p.Has(p.Dir, "mypy.ini", ".mypy.ini") || strings.Contains(p.toml, "[tool.mypy") ||
		strings.Contains(p.ini, "[mypy]") {
		p.addMypy()
	}
	if strings.Contains(inherited, "[tool.black]") {
		p.addTool("formatter", "black --check --diff .", "black")
	} else if ruff && (detect.Mentions(inherited+p.Read(p.Dir, "ruff.toml"), "[tool.ruff.format]", "[format]") ||
		p.Automates("ruff format", "ruff-format")) {
		p.addTool("formatter", "ruff format --check --no-cache .", "ruff")
	}
}

func (p *project) addMypy() {
	_, settings, _ := strings.Cut(p.Read(p.Dir, "mypy.ini")+p.Read(p.Dir, ".mypy.ini")+p.toml+p.ini, "mypy]")
	settings, _, _ = strings.Cut(settings, "\n[")
	sets := func(keys string) bool {
		return regexp.MustCompile(`(?m)^\s*(` + keys + `)\s*[=:]`).MatchString(settings)
	}
	run := "mypy"
	if p.Setups != nil {
		run += " --python-executable .venv/bin/python3"
	}
	if own := detect.OnlyCallOf("mypy", p.commands); own != "" && !strings.Contains(own, "--install-types") {
		run += " " + own
	} else if !sets("files|packages|modules") {
		if !sets("exclude") {
			excluded := []string{`setup\.py$`, "(docs?|examples?|samples|vendor|build)/", "(.*/)?(fixtures|testdata)/"}
			if !p.Automates("mypy .") { // few projects type their tests
				excluded = append(excluded, "tests?/")
			}
			for _, dir := range p.nested {
				excluded = append(excluded, regexp.QuoteMeta(detect.Relative(dir, p.Dir)+"/"))
			}
			run += " --exclude " + shell.Quote("^("+strings.Join(excluded, "|")+")")
		}
		run += " ."
	}
	mypy := p.Add("python-mypy", run, reading.Tool, "mypy")
	mypy.Env["MYPY_CACHE_DIR"] = "${" + check.ResultsVariable + "}"
	// mypy hides the errors of what it finds through PYTHONPATH
	mypy.Prepend = map[string][]string{"PATH": p.Prepend["PATH"]}
}

func (p *project) addBuild() {
	if !p.isPackage() {
		return
	}
	const dist = detect.OutputDir + "/dist"
	run, tool := "python3 -m build --outdir "+dist, "python3"
	if p.Has(p.Dir, "uv.lock") {
		run, tool = "uv build --out-dir "+dist, "uv"
	} else if p.usesPoetry() {
		run, tool = "poetry build --output "+dist, "poetry"
	}
	build := p.Add("python-build", run, reading.Tool, tool)
	// it downloads its build backend
	build.Artifacts, build.PassEnv = p.Paths(dist), []string{"PIP_*", "UV_*", "POETRY_*"}
	if !p.declares("build") {
		build.Setups, build.Prepend = nil, nil
	}
}
