package builtin

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/builtin/reading"
	"actiond/internal/sys/git"
)

// pythonTests says how a project is tested. pytest cannot stand in for the other two: it ignores
// load_tests, and runs doctests only when told.
type pythonTests struct {
	exist    bool
	pytest   bool
	unittest []string // arguments of python3
	doctest  []string // the same
}

func (p *pythonProject) findTests() (tests pythonTests) {
	pytestCalls, pytestIsPlain := callsOf("pytest", p.commands)
	for _, arguments := range pytestCalls {
		if strings.Contains(arguments, "--doctest-") {
			tests.doctest = append(tests.doctest, "-m pytest "+arguments)
		}
	}
	tests.pytest = len(tests.doctest) > 0
	doctestCalls, _ := callsOf("doctest", p.commands)
	for _, arguments := range slices.DeleteFunc(doctestCalls, func(arguments string) bool { return arguments == "" }) {
		tests.doctest = append(tests.doctest, "-m doctest -v "+arguments) // without -v it says nothing of what it found
	}
	if tests.exist = p.hasTests(); !tests.exist {
		return tests
	}
	calls, isPlain := callsOf("unittest", p.commands)
	for _, arguments := range calls {
		if arguments == "discover" {
			arguments = "" // which is what it does unasked
		}
		if call := strings.TrimSpace("-m unittest " + arguments); !slices.Contains(tests.unittest, call) && !namesSlowTests(call) {
			tests.unittest = append(tests.unittest, call)
		}
	}
	findsAll := isPlain && slices.ContainsFunc(tests.unittest, func(call string) bool { return call == "-m unittest" || strings.Contains(call, " discover ") })
	onlyPytest := (len(pytestCalls) > 0 || !pytestIsPlain) && !mentions(p.commands, "unittest", "setup.py test")
	switch {
	case p.has(p.dir, "manage.py") && (!p.knowsPytest() || strings.Contains(p.commands, "manage.py test")):
		tests.unittest, findsAll = append(tests.unittest, "manage.py test"), true
	case !findsAll && !onlyPytest:
		tests.unittest = append(tests.unittest, p.loadTestsCalls()...)
	}
	tests.pytest = !findsAll || p.knowsPytest()
	return tests
}

func (p *pythonProject) knowsPytest() bool {
	return strings.Contains(p.commands+p.declared, "pytest") || p.has(p.dir, "pytest.ini") || p.any(endsIn("conftest.py"))
}

func (p *pythonProject) hasTests() bool {
	return mentions(p.toml+p.ini, "python_files", "--doctest") || len(p.unittestOnlyFiles()) > 0 || p.any(func(name string) bool {
		inTests := strings.HasPrefix(name, "tests/") || strings.HasPrefix(name, "test/")
		return isPytestFile(name) || isUnittestFile(name) || inTests && strings.HasSuffix(name, ".py") && !endsIn("__init__.py", "conftest.py")(name)
	})
}

func isPytestFile(name string) bool {
	return strings.HasSuffix(name, ".py") && (strings.HasPrefix(path.Base(name), "test_") || strings.HasSuffix(name, "_test.py"))
}

// isUnittestFile matches the usual names that unittest finds, and pytest only when told.
func isUnittestFile(name string) bool {
	return path.Base(name) == "test.py" || path.Base(name) == "tests.py"
}

// testModules lists the project's Python files whose own name, or for a package that of its folder, starts with "test".
func (p *pythonProject) testModules(wanted func(base string) bool, phrase string) (modules []string) {
	for _, file := range p.tree.Under(p.dir) {
		dir, base := path.Split(file.Path)
		isNamed := strings.HasPrefix(base, "test") || base == "__init__.py" && strings.HasPrefix(path.Base(dir), "test")
		if isNamed && strings.HasSuffix(base, ".py") && wanted(base) && owns(p.dir, p.nested, isSideFolder, file.Path) && p.contains(file, phrase) {
			modules = append(modules, relative(file.Path, p.dir))
		}
	}
	return modules
}

// searched makes a new tree cost only its changed files.
var searched = sync.OnceValue(func() memo.Table[[2]string, bool] { return memo.New[[2]string, bool](50_000) })

func (d *detector) contains(file git.File, phrase string) bool {
	found, _ := searched().Load([2]string{file.ID, phrase}, func() (bool, error) {
		text := d.read(file.Path)
		return strings.Contains(text, phrase), d.err
	})
	return found
}

// unittestOnlyFiles lists the test files that unittest finds and pytest would pass over.
func (p *pythonProject) unittestOnlyFiles() []string {
	return p.testModules(func(base string) bool { return !isPytestFile(base) && base != "__init__.py" }, "TestCase")
}

// furtherTestFiles returns the names that pytest must be told of, unless the project has shown which files it means.
func (p *pythonProject) furtherTestFiles() (names []string) {
	hasUsual := p.any(isPytestFile)
	if mentions(p.toml+p.ini, "python_files") || hasUsual && p.knowsPytest() {
		return nil
	}
	if !hasUsual && p.any(isUnittestFile) {
		names = []string{"test.py", "tests.py"}
	}
	for _, module := range p.unittestOnlyFiles() {
		names = append(names, path.Base(module))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// loadTestsCalls has unittest run the modules that put their own suite together.
func (p *pythonProject) loadTestsCalls() (calls []string) {
	for _, module := range p.testModules(func(string) bool { return true }, "def load_tests(") {
		dir, top := path.Dir(module), path.Dir(module)
		for top != "." && p.has(p.dir, top+"/__init__.py") {
			top = path.Dir(top)
		}
		call := "-m unittest discover -s " + shell.Quote("./"+dir) + " -t " + shell.Quote("./"+top)
		if base := path.Base(module); base != "__init__.py" {
			call += " -p " + shell.Quote(base)
		}
		calls = append(calls, call)
	}
	return calls
}

func (p *pythonProject) addTests() {
	if p.tests.exist && p.tests.pytest {
		p.addPytest()
	} else if !p.tests.exist && len(p.tests.doctest) == 0 {
		p.add("python-pytest", "python3 -m pytest", reading.Pytest, "python3").Skip = reading.NoTests
	}
	if calls := p.tests.unittest; len(calls) > 0 {
		if p.addCalls("python-unittest", reading.Unittest, calls); !p.tests.pytest && len(calls) == 1 && p.measuresCoverage() {
			p.addCoverage(calls[0])
		}
	}
	if len(p.tests.doctest) > 0 {
		p.addCalls("python-doctest", reading.Doctest, p.tests.doctest)
	}
}

func (p *pythonProject) addCalls(builtin, reader string, calls []string) *check.Check {
	join := func(python string) string { return python + strings.Join(calls, " && "+python) }
	test := p.add(builtin, join("python3 "), reader, "python3")
	test.Manual, test.Exclusive = join(p.launcher()+"python3 "), "python:"+p.dir
	return test
}

func (p *pythonProject) addPytest() {
	selection := p.strictness()
	for _, dir := range p.nested {
		selection += " " + shell.Quote("--ignore="+relative(dir, p.dir))
	}
	if others := p.furtherTestFiles(); len(others) > 0 {
		selection += " -o " + shell.Quote("python_files=test_*.py *_test.py "+strings.Join(others, " "))
	}
	add := func(name, flags string) *check.Check {
		report := outputDir + "/" + name + ".xml"
		test := p.addCalls(name, reading.Pytest, []string{"-m pytest" + flags})
		test.Run, test.Artifacts = test.Run+" --junitxml="+report, p.paths(report)
		return test
	}
	switch configured := mentions(p.toml+p.ini, "--cov"); {
	case configured || p.declares("pytest-cov"):
		flag := " --cov"
		if configured {
			flag = ""
		}
		test := add("python-pytest", selection+flag)
		p.addCoverage("").Needs = []string{test.Name}
	case p.measuresCoverage():
		add("python-pytest", selection)
		p.addCoverage("-m pytest" + selection)
	default:
		add("python-pytest", selection)
	}
	if mentions(p.toml+p.ini, "not integration") {
		add("integration-test", selection+" -m integration")
	}
}

// strictness returns the flags by which the project's own call makes pytest fail sooner.
func (p *pythonProject) strictness() string {
	strict := regexp.MustCompile(` -W ?(?:[\w.:]+|'[^']*'|"[^"]*")| --strict-(?:markers|config)`)
	return strings.Join(strict.FindAllString(" "+onlyCallOf("pytest", p.commands), -1), "")
}

func (p *pythonProject) measuresCoverage() bool {
	return p.declares("coverage") || p.setups == nil && (p.has(p.dir, ".coveragerc") || mentions(p.toml+p.ini, "[tool.coverage", "[coverage:"))
}

// addCoverage measures Python with these arguments. Without any, it reports what the tests have measured.
func (p *pythonProject) addCoverage(arguments string) *check.Check {
	const report = outputDir + "/coverage.xml"
	run := "python3 -m coverage report && python3 -m coverage xml -o " + report
	if arguments != "" {
		run = "python3 -m coverage run " + arguments + " && { python3 -m coverage combine -q >/dev/null 2>&1 || true; " + run + "; }"
	}
	coverage := p.add("coverage_report", run, reading.Coverage, "python3")
	coverage.Artifacts, coverage.Exclusive = p.paths(report), "python:"+p.dir
	return coverage
}
