package builtin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"actiond/internal/builtin/reading"
)

// ownCommands is the text in which the project says how it is tested.
func (p *pythonProject) ownCommands() string {
	if p.dir != "" {
		return p.toml + p.ini // the automation at the top may be about any project
	}
	return p.toml + p.ini + p.automationText()
}

func (p *pythonProject) knowsPytest() bool {
	return strings.Contains(p.ownCommands()+p.declared, "pytest") || p.has(p.dir, "pytest.ini") || p.any(endsIn("conftest.py"))
}

// unittestCommand returns how a project that has no use for pytest calls unittest, or "" unless it
// has one plain way. pytest cannot stand in: it ignores load_tests, and so the doctests that this adds.
func (p *pythonProject) unittestCommand() (command string) {
	text := p.ownCommands()
	if !strings.Contains(text, "-m unittest") || p.knowsPytest() || mentions(text, "working-directory", "changedir", "change_dir", "PYTHONPATH") {
		return ""
	}
	noise := regexp.MustCompile(`\{posargs\}|\s(?:-[vbfq]+|--verbose|--buffer|--failfast)\b`)
	plain := regexp.MustCompile(`^(?:discover(?: [\w./-]+| '[\w.*]+'| "[\w.*]+")*)?$`)
	for line := range strings.Lines(text) {
		before, arguments, found := strings.Cut(line, "-m unittest")
		if !found {
			continue
		}
		arguments = strings.Join(strings.Fields(noise.ReplaceAllString(arguments, "")), " ")
		if arguments == "discover" {
			arguments = "" // which is what it does unasked
		}
		call := strings.TrimSpace("python3 -m unittest " + arguments)
		if !plain.MatchString(arguments) || strings.Contains(before, "cd ") || command != "" && command != call {
			return ""
		}
		command = call
	}
	return command
}

func (p *pythonProject) addUnittest(run string) {
	test := p.add("python-unittest", run, reading.Unittest, "python3")
	test.Manual = p.launcher() + run
	if p.measuresCoverage() {
		test.Exclusive = "python:" + p.dir
		p.addCoverage(strings.TrimPrefix(run, "python3 "))
	}
}

// unittestOnlyFiles lists the names of test files that unittest finds and pytest would pass over.
func (p *pythonProject) unittestOnlyFiles() (names []string) {
	for _, file := range p.tree.Under(p.dir) {
		base := path.Base(file.Path)
		if !strings.HasPrefix(base, "test") || !strings.HasSuffix(base, ".py") || isPytestFile(base) || slices.Contains(names, base) {
			continue
		}
		isOwn := p.any(func(name string) bool { return name == relative(file.Path, p.dir) })
		if isOwn && strings.Contains(p.read(file.Path), "TestCase") {
			names = append(names, base)
		}
	}
	return names
}
