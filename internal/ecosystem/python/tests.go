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

// pythonTests says how a project is tested. pytest cannot stand in for the other two: it ignores
// load_tests, and runs doctests only when told.
type pythonTests struct {
	exist    bool
	pytest   bool
	unittest []string // arguments of python3
	doctest  []string // the same
}

func (p *project) findTests() (tests pythonTests) {
	pytestCalls, pytestIsPlain := detect.CallsOf("pytest", p.commands)
	for _, arguments := range pytestCalls {
		if strings.Contains(arguments, "--doctest-") {
			tests.doctest = append(tests.doctest, "-m pytest "+arguments)
		}
	}
	tests.pytest = len(tests.doctest) > 0
	doctestCalls, _ := detect.CallsOf("doctest", p.commands)
	for _, arguments := range slices.DeleteFunc(doctestCalls, func(arguments string) bool { return arguments == "" }) {
		tests.doctest = append(tests.doctest, "-m doctest -v "+arguments) // without -v it says nothing of what it found
	}
	if tests.exist = p.hasTests(); !tests.exist {
		return tests
	}
	calls, isPlain := detect.CallsOf("unittest", p.commands)
	for _, arguments := range calls {
		if arguments == "discover" {
			arguments = "" // which is what it does unasked
		}
		if call := strings.TrimSpace("-m unittest " + arguments); !slices.Contains(tests.unittest, call) &&
			!detect.NamesSlowTests(call) {
			tests.unittest = append(tests.unittest, call)
		}
	}
	findsAll := isPlain && slices.ContainsFunc(tests.unittest, func(call string) bool {
		return call == "-m unittest" || strings.Contains(call, " discover ")
	})
	onlyPytest := (len(pytestCalls) > 0 || !pytestIsPlain) && !detect.Mentions(p.commands, "unittest", "setup.py test")
	switch {
	case p.Has(p.Dir, "manage.py") && (!p.knowsPytest() || strings.Contains(p.commands, "manage.py test")):
		tests.unittest, findsAll = append(tests.unittest, "manage.py test"), true
	case !findsAll && !onlyPytest:
		tests.unittest = append(tests.unittest, p.loadTestsCalls()...)
	}
	tests.pytest = !findsAll || p.knowsPytest()
	return tests
}

func (p *project) knowsPytest() bool {
	return strings.Contains(p.commands+p.declared, "pytest") || p.Has(p.Dir, "pytest.ini") ||
		p.any(detect.EndsIn("conftest.py"))
}

func (p *project) hasTests() bool {
	return detect.Mentions(p.toml+p.ini, "python_files", "--doctest") || len(p.unittestOnlyFiles()) > 0 ||
		p.any(func(name string) bool {
			inTests := strings.HasPrefix(name, "tests/") || strings.HasPrefix(name, "test/")
			return isPytestFile(name) || isUnittestFile(name) ||
				inTests && strings.HasSuffix(name, ".py") && !detect.EndsIn("__init__.py", "conftest.py")(name)
		})
}

func isPytestFile(name string) bool {
	return strings.HasSuffix(name, ".py") &&
		(strings.HasPrefix(path.Base(name), "test_") || strings.HasSuffix(name, "_test.py"))
}

// isUnittestFile matches the usual names that unittest finds, and pytest only when told.
func isUnittestFile(name string) bool {
	return path.Base(name) == "test.py" || path.Base(name) == "tests.py"
}

// testModules lists the project's Python files whose own name, or for a package that of its folder, starts with "test".
func (p *project) testModules(wanted func(base string) bool, phrase string) (modules []string) {
	for _, file := range p.Tree.Under(p.Dir) {
		dir, base := path.Split(file.Path)
		isNamed := strings.HasPrefix(base, "test") || base == "__init__.py" && strings.HasPrefix(path.Base(dir), "test")
		if isNamed && strings.HasSuffix(base, ".py") && wanted(base) &&
			detect.Owns(p.Dir, p.nested, p.IsSideFolder, file.Path) && p.Contains(file, phrase) {
			modules = append(modules, detect.Relative(file.Path, p.Dir))
		}
	}
	return modules
}

// unittestOnlyFiles lists the test files that unittest finds and pytest would pass over.
func (p *project) unittestOnlyFiles() []string {
	return p.testModules(func(base string) bool { return !isPytestFile(base) && base != "__init__.py" }, "TestCase")
}

// furtherTestFiles returns the names that pytest must be told of, unless the project has shown which files it means.
func (p *project) furtherTestFiles() (names []string) {
	hasUsual := p.any(isPytestFile)
	if detect.Mentions(p.toml+p.ini, "python_files") || hasUsual && p.knowsPytest() {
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
func (p *project) loadTestsCalls() (calls []string) {
	for _, module := range p.testModules(func(string) bool { return true }, "def load_tests(") {
		dir, top := path.Dir(module), path.Dir(module)
		for top != "." && p.Has(p.Dir, top+"/__init__.py") {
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

func (p *project) addTests() {
	if p.tests.exist && p.tests.pytest {
		p.addPytest()
	} else if !p.tests.exist && len(p.tests.doctest) == 0 {
		p.Add("python-pytest", "python3 -m pytest", pytestReader, "python3").Skip = reading.NoTests
	}
	if calls := p.tests.unittest; len(calls) > 0 {
		if p.addCalls("python-unittest", unittestReader, calls); !p.tests.pytest && len(calls) == 1 &&
			p.measuresCoverage() {
			p.addCoverage(calls[0])
		}
	}
	if calls := p.tests.doctest; len(calls) == 1 && strings.HasPrefix(calls[0], "-m pytest") {
		p.addCalls("python-doctest", pytestReader, calls) // which knows each test, and so how to rerun it
	} else if len(calls) > 0 {
		p.addCalls("python-doctest", doctestReader, calls)
	}
}

func (p *project) addCalls(builtin, reader string, calls []string) *check.Check {
	join := func(python string) string { return python + strings.Join(calls, " && "+python) }
	test := p.Add(builtin, join("python3 "), reader, "python3")
	test.Manual, test.Exclusive = join(p.launcher()+"python3 "), "python:"+p.Dir
	return test
}

func (p *project) addPytest() {
	selection := p.strictness()
	for _, dir := range p.nested {
		selection += " " + shell.Quote("--ignore="+detect.Relative(dir, p.Dir))
	}
	if others := p.furtherTestFiles(); len(others) > 0 {
		selection += " -o " + shell.Quote("python_files=test_*.py *_test.py "+strings.Join(others, " "))
	}
	add := func(name, flags string) *check.Check {
		report := detect.OutputDir + "/" + name + ".xml"
		test := p.addCalls(name, pytestReader, []string{"-m pytest" + flags})
		test.Run, test.Artifacts = test.Run+" --junitxml="+report, p.Paths(report)
		if p.Setups == nil && p.MachineHas("pytest") { // which may have an interpreter of its own
			const choose = `pytest=pytest; ` +
				`if python3 -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("pytest"))'; ` +
				`then pytest='python3 -m pytest'; fi` + "\n"
			test.Run = choose + strings.Replace(test.Run, "python3 -m pytest", `PYTHONPATH=".:$PYTHONPATH" $pytest`, 1)
		}
		return test
	}
	flags, measures := selection, detect.Mentions(p.toml+p.ini, "--cov")
	if !measures && p.declares("pytest-cov") {
		flags, measures = flags+" --cov", true
	}
	test := add("python-pytest", flags)
	if measures {
		p.addCoverage("").Needs = []string{test.Name}
	} else if p.measuresCoverage() {
		p.addCoverage("-m pytest" + selection)
	}
	if detect.Mentions(p.toml+p.ini, "not integration") {
		add("integration-test", selection+" -m integration")
	}
}

// strictness returns the flags by which the project's own call makes pytest fail sooner.
func (p *project) strictness() string {
	strict := regexp.MustCompile(` -W ?(?:[\w.:]+|'[^']*'|"[^"]*")| --strict-(?:markers|config)`)
	return strings.Join(strict.FindAllString(" "+detect.OnlyCallOf("pytest", p.commands), -1), "")
}

func (p *project) measuresCoverage() bool {
	return p.declares("coverage") ||
		p.Setups == nil && (p.Has(p.Dir, ".coveragerc") || detect.Mentions(p.toml+p.ini, "[tool.coverage", "[coverage:"))
}

// addCoverage measures Python with these arguments. Without any, it reports what the tests have measured.
func (p *project) addCoverage(arguments string) *check.Check {
	const report = detect.OutputDir + "/coverage.xml"
	run := "python3 -m coverage report && python3 -m coverage xml -o " + report
	if arguments != "" {
		run = "python3 -m coverage run " + arguments +
			" && { python3 -m coverage combine -q >/dev/null 2>&1 || true; " + run + "; }"
	}
	coverage := p.Add("coverage_report", run, reading.Coverage, "python3")
	coverage.Artifacts, coverage.Exclusive = p.Paths(report), "python:"+p.Dir
	return coverage
}
