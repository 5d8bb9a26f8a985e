package python

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/logs/match"
)

// pyproject is the part of pyproject.toml that says what to install.
type pyproject struct {
	BuildSystem map[string]any `toml:"build-system"`
	Project     struct {
		Name         string
		Dependencies []string
		Extras       map[string][]string `toml:"optional-dependencies"`
		Dynamic      []string
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct{ Poetry map[string]any }
}

const (
	generatedFile   = `(?:write_to|version[_-]file)["']?\s*[=:]\s*["']([\w/-]+\.py)["']`
	localDependency = `(?m)^\s*(?:\.|[\w-]+/)|^(?:-e|--editable)[ =]+(?:\.\.|\./\w|[\w-]+(?:/|$))|` +
		`\bfile:|\bpath\s*=\s*["'][^"']*["']\s*[,}]|editable\s*=\s*false`
	includedFile = `(?m)^\s*(?:-r|-c|--requirement|--constraint)[ =]*(\S+)`
	textFile     = `["']([\w./-]+\.(?:txt|in))["']`
	toxDeps      = `(?m)^\[testenv\]\s*\n(?:[^\[\n].*\n|\n)*?deps *=(.*\n?(?:[ \t#].*\n?|\r?\n)*)`
	setupExtra   = `(?m)(?:["']|^)(tests?|testing|dev)(?:["']\s*:\s*[\[\w]| *=)`
)

// checkingGroups names the extras and groups that hold what checks need.
var checkingGroups = []string{"test", "tests", "testing", "dev", "lint", "typing"}

func chosen[V any](groups map[string]V) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), func(name string) bool {
		return !slices.Contains(checkingGroups, name)
	})
}

func (p *project) usesPoetry() bool {
	return p.Has(p.Dir, "poetry.lock") || p.manifest.Tool.Poetry["dependencies"] != nil
}

func (p *project) isPackage() bool {
	return p.manifest.BuildSystem != nil || p.Has(p.Dir, "setup.py")
}

// install adds the set-up that fills .venv. A project with nothing to install borrows the caller's interpreter.
func (p *project) install() {
	_ = toml.Unmarshal([]byte(p.toml), &p.manifest) // pytest and the installers say what is wrong with it
	setup := check.Setup{SelfContained: true, Outputs: p.Paths(".venv")}
	setup.Inputs = p.Paths("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "uv.lock", "uv.toml", "poetry.lock",
		"poetry.toml", "requirements*")
	for _, named := range match.AllGroups(textFile, p.toml+p.Read(p.Dir, "setup.py")) {
		// a manifest may read its dependencies from there
		setup.Inputs = append(setup.Inputs, path.Join(p.Dir, named[1]))
	}
	for _, dir := range detect.Below(p.Folders["pyproject.toml"], p.Dir) {
		setup.Inputs = append(setup.Inputs, path.Join(dir, "pyproject.toml"))
	}
	var steps []string
	extras, addPytest := chosen(p.manifest.Project.Extras), ".venv/bin/python3 -m pip install pytest"
	switch {
	case p.Has(p.Dir, "uv.lock"):
		p.declared, setup.Tools = p.toml, p.Tools("uv")
		flags := detect.Prefixed(" --extra ", extras) + detect.Prefixed(" --group ", chosen(p.manifest.Groups))
		if strings.Contains(p.toml, "[tool.uv.workspace]") {
			flags += " --all-packages"
		}
		steps, addPytest = []string{"UV_PROJECT_ENVIRONMENT=.venv uv sync --locked" + flags},
			"uv pip install --python .venv pytest"
	case p.usesPoetry():
		p.declared, setup.Tools = p.toml, p.Tools("poetry")
		steps = []string{"POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction" + detect.Prefixed(" --extras ", extras)}
		addPytest = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry run pip install pytest"
	default:
		arguments := p.pipArguments(extras, &setup.Inputs)
		if arguments != "" {
			steps, setup.Tools = []string{"python3 -m venv .venv",
				".venv/bin/python3 -m pip install --disable-pip-version-check" + arguments}, p.Tools("python3")
		}
	}
	if p.tests = p.findTests(); steps == nil {
		return
	}
	if p.tests.pytest {
		steps = append(steps, "[ -e .venv/bin/pytest ] || "+addPytest)
	}
	// With any of these set, an installer would write into the user's own environment.
	setup.Run = "unset VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PIP_TARGET PIP_PREFIX PIP_ROOT PIP_USER PIP_PYTHON UV_SYSTEM_PYTHON\n" + strings.Join(steps, "\n")
	compiled := p.isPackage() && p.any(detect.EndsIn(".c", ".cc", ".cpp", ".pyx", ".rs"))
	if compiled || match.Lazy(localDependency).Regexp().MatchString(p.declared) {
		setup.Inputs, setup.SelfContained = nil, !compiled // what is installed is made from the sources
	}
	for _, generated := range match.AllGroups(generatedFile, p.toml+p.Read(p.Dir, "setup.py")) {
		p.Suite.Keep = append(p.Suite.Keep, path.Join("/", p.Dir, generated[1]))
	}
	p.SetUp("python-install", setup)
	p.Prepend["PATH"] = p.Paths(".venv/bin")
}

// pipArguments says what pip is to install, and adds the files that it reads to inputs.
func (p *project) pipArguments(extras []string, inputs *[]string) (arguments string) {
	toxFiles, toxRequirements := p.toxDependencies()
	for _, name := range append(requirementFiles(), toxFiles...) {
		if flag := " -r " + shell.Quote(name); !strings.Contains(arguments+" ", flag+" ") &&
			p.readRequirements(path.Join(p.Dir, name), inputs) {
			arguments += flag
		}
	}
	own := slices.Clone(p.manifest.Project.Dependencies)
	for _, extra := range extras {
		own = append(own, p.manifest.Project.Extras[extra]...)
	}
	legacy := p.Read(p.Dir, "setup.py") + p.Read(p.Dir, "setup.cfg")
	if _, declared, found := strings.Cut(legacy, "extras_require"); found {
		for _, extra := range match.AllGroups(setupExtra, declared) {
			extras = append(extras, extra[1])
		}
	}
	grouped := append(p.groupRequirements(chosen(p.manifest.Groups), map[string]bool{}), toxRequirements...)
	needsOwn := len(own) > 0 || len(extras) > 0 || strings.Contains(legacy, "install_requires") ||
		slices.Contains(p.manifest.Project.Dynamic, "dependencies") || p.readsOwnMetadata()
	p.declared += strings.Join(slices.Concat(own, grouped), "\n") + "\n"
	if arguments += detect.Prefixed(" ", grouped); !p.isPackage() {
		return arguments + detect.Prefixed(" ", own)
	}
	if arguments == "" && !needsOwn {
		return ""
	}
	if len(extras) > 0 {
		p.declared += strings.Join(strings.Fields(legacy), " ")
		return arguments + " -e " + shell.Quote(fmt.Sprintf(".[%s]", strings.Join(extras, ",")))
	}
	return arguments + " -e ."
}

// readsOwnMetadata reports whether the package asks for its installed version, and has no fallback.
func (p *project) readsOwnMetadata() bool {
	name := p.manifest.Project.Name
	module := strings.ToLower(strings.ReplaceAll(name, "-", "_"))
	for _, dir := range []string{module, "src/" + module} {
		for _, base := range []string{"__init__.py", "_version.py", "version.py"} {
			file, exists := p.Tree.Find(path.Join(p.Dir, dir, base))
			asksFor := func(argument string) bool { return p.Contains(file, "version("+argument+")") }
			own := []string{`"` + name + `"`, "'" + name + "'", "__name__", "__package__"}
			if exists && slices.ContainsFunc(own, asksFor) && !p.Contains(file, "PackageNotFoundError") {
				return true
			}
		}
	}
	return false
}

// toxDependencies returns what tox installs in every environment. pytest alone is no reason for a set-up.
func (p *project) toxDependencies() (files, requirements []string) {
	found := match.Lazy(toxDeps).Regexp().FindStringSubmatch(p.Read(p.Dir, "tox.ini"))
	if found == nil {
		return nil, nil
	}
	for line := range strings.Lines(strings.ReplaceAll(found[1], "{toxinidir}/", "")) {
		line, _, _ = strings.Cut(line, "#")
		// the last depend on the environment
		if line = strings.TrimSpace(line); line == "" || line == "pytest" || strings.ContainsAny(line, ":{") {
			continue
		}
		if file, isFile := strings.CutPrefix(line, "-r"); isFile {
			files = append(files, strings.TrimSpace(file))
		} else if !strings.HasPrefix(line, "-") {
			requirements = append(requirements, line)
		}
	}
	return files, requirements
}

func requirementFiles() []string {
	names := []string{"requirements.txt", "requirements/base.txt", "tests/requirements.txt", "test/requirements.txt"}
	for _, group := range checkingGroups {
		names = append(names, "requirements-"+group+".txt", "requirements_"+group+".txt", group+"-requirements.txt",
			"requirements/"+group+".txt")
	}
	return names
}

// readRequirements follows a requirements file into those it includes, and reports whether it asks for anything.
func (p *project) readRequirements(name string, inputs *[]string) (asks bool) {
	if !p.Tree.Has(name) {
		return false
	}
	text, known := p.Read(name), slices.Contains(*inputs, name)
	if !known {
		*inputs = append(*inputs, name)
		for _, included := range match.AllGroups(includedFile, text) {
			p.readRequirements(path.Join(path.Dir(name), included[1]), inputs)
		}
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			p.declared, asks = p.declared+line+"\n", true
		}
	}
	return asks
}

// groupRequirements expands dependency groups, which only the newest pip reads.
func (p *project) groupRequirements(groups []string, seen map[string]bool) (requirements []string) {
	for _, group := range groups {
		if seen[group] {
			continue
		}
		seen[group] = true
		for _, entry := range p.manifest.Groups[group] {
			switch entry := entry.(type) {
			case string:
				requirements = append(requirements, entry)
			case map[string]any:
				requirements = append(requirements,
					p.groupRequirements([]string{fmt.Sprint(entry["include-group"])}, seen)...)
			}
		}
	}
	return requirements
}
