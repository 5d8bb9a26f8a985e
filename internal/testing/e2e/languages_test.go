package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/testing/testkit"
)

// systemPython is the interpreter for which Debian installs pytest.
const systemPython = "/usr/bin/python3"

// newToolMachine is a machine on which the real toolchains work despite its empty home.
func newToolMachine(t *testing.T, programs ...string) shell {
	t.Helper()
	return newMachine(t).withTools(programs...)
}

func (s shell) withTools(programs ...string) shell {
	t := s.t
	t.Helper()
	if testing.Short() {
		t.Skip("spends its time in real toolchains")
	}
	libraries := map[string][]string{
		systemPython: {"/usr/lib/python3/dist-packages/pytest", "/usr/share/python-wheels"},
		"mvn":        {"/usr/share/maven-repo/org/apache/maven/plugins/maven-compiler-plugin", "/usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin"},
	}
	for _, program := range programs {
		testkit.Need(t, append(libraries[program], program)...)
	}
	must(t, os.Symlink(systemPython, s.scratch("bin/python3")))
	realHome, _ := os.UserHomeDir()
	return s.with(
		"RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(realHome, ".rustup")), "CARGO_NET_OFFLINE=true",
		"GRADLE_USER_HOME="+s.scratch("gradle"), "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
		"ACTIOND_LEARN=eager", // the other tests leave no idle time
		"npm_config_offline=true", "PIP_NO_INDEX=1", "UV_OFFLINE=1", "UV_PYTHON="+systemPython,
	)
}

func merged(sets ...files) files {
	all := files{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

func firstFile(job verdict.Job) string {
	if job.Diagnosis == nil || len(job.Diagnosis.SuspectFiles) == 0 {
		return ""
	}
	return job.Diagnosis.SuspectFiles[0]
}

func goProject() files {
	return files{
		"go.mod":       "module calc\n\ngo 1.23\n",
		"calc.go":      "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
		"calc_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal(\"wrong sum\")\n\t}\n}\n",
	}
}

func pythonProject() files {
	return files{
		"pyproject.toml":       "[project]\nname = \"calc\"\nversion = \"1\"\n",
		"src/calc/__init__.py": "",
		"src/calc/sums.py":     "def add(a: int, b: int) -> int:\n    return a + b\n",
		"tests/test_sums.py":   "from calc.sums import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n",
	}
}

func nodeProject() files {
	return files{
		"package.json":      `{"name": "calc", "scripts": {"test": "node --test"}}`,
		"calc.js":           "/** @type {(a: number, b: number) => number} */\nexports.add = (a, b) => a + b;\n",
		"test/calc.test.js": "const assert = require('assert');\nrequire('node:test')('adds', () => {\n  assert.equal(require('../calc').add(1, 2), 3);\n});\n",
	}
}

// pom builds offline, from the repository that Debian installs, whose Surefire takes 10 s to end a fork.
func pom(name, rest string) string {
	plugin := func(name, version string) string {
		return "<plugin><artifactId>maven-" + name + "-plugin</artifactId><version>" + version + "</version></plugin>"
	}
	return `<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>` + name + `</artifactId><version>1</version>` + rest + `
<properties><forkCount>0</forkCount><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency></dependencies>
<build><plugins>` + plugin("resources", "3.3.0") + plugin("compiler", "3.10.1") + plugin("surefire", "2.22.3") + `</plugins></build></project>`
}

const mavenOffline = "-o\n-Dmaven.repo.local=/usr/share/maven-repo\n"

// javaClass is a class with an add method, and its test, in a module's folder.
func javaClass(dir, name, sum string) files {
	return files{
		dir + "src/main/java/x/" + name + ".java": fmt.Sprintf("package x;\n\npublic class %s {\n  static int add(int a, int b) { return %s; }\n}\n", name, sum),
		dir + "src/test/java/x/" + name + "Test.java": fmt.Sprintf(
			"package x;\n\npublic class %sTest {\n  @org.junit.Test public void adds() { org.junit.Assert.assertEquals(3, %[1]s.add(1, 2)); }\n}\n", name),
	}
}

func rustProject() files {
	return files{
		"Cargo.toml":    "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs":    "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n",
		"tests/sums.rs": "#[test]\nfn adds() {\n    assert_eq!(calc::add(1, 2), 3);\n}\n",
	}
}

func TestEachLanguagePassesUnconfiguredAndFailsWithTheRightFileFirst(t *testing.T) {
	type breakage struct{ check, file, old, replacement string }
	for _, language := range []struct {
		name     string
		programs []string
		project  files
		green    string
		broken   []breakage // a test, a compile or type error, and a lint error
	}{
		{"go", []string{"go"}, goProject(), "go-lint:passed go-test-fast:passed", []breakage{
			{"go-test-fast", "calc_test.go", "!= 3", "!= 4"},
			{"go-test-fast", "calc.go", "a + b", "a + c"},
			{"go-lint", "calc.go", "return", "a = a; return"},
		}},
		{"python", []string{systemPython, "ruff", "mypy"}, merged(pythonProject(), files{"ruff.toml": "lint.select = [\"F\"]\n", "mypy.ini": "[mypy]\n"}),
			"python-pytest:passed python-ruff:passed python-mypy:passed", []breakage{
				{"python-pytest", "tests/test_sums.py", "== 3", "== 4"},
				{"python-mypy", "src/calc/sums.py", "-> int", "-> str"},
				{"python-ruff", "src/calc/sums.py", "def add", "import os\n\n\ndef add"},
			}},
		{"node", []string{"npm", "tsc", "eslint"}, merged(nodeProject(), files{
			"limits.ts":        "export const most: number = 9;\n",
			"tsconfig.json":    `{"compilerOptions": {"lib": ["es5"], "types": [], "skipLibCheck": true}}`,
			"eslint.config.js": "module.exports = [{rules: {'no-debugger': 'error'}}];\n",
		}), "web-test:passed web-typecheck:passed web-lint:passed", []breakage{
			{"web-test", "test/calc.test.js", ", 3)", ", 4)"},
			{"web-typecheck", "limits.ts", "9", "'9'"},
			{"web-lint", "calc.js", "exports", "debugger;\nexports"},
		}},
		{"java", []string{"mvn", "checkstyle"}, merged(javaClass("", "Calc", "a + b"), files{
			"pom.xml": pom("calc", ""), ".mvn/maven.config": mavenOffline,
			"checkstyle.xml": `<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" "https://checkstyle.org/dtds/configuration_1_3.dtd">
<module name="Checker"><module name="FileTabCharacter"/></module>`,
		}), "java-quicktest:passed java-checkstyle:passed", []breakage{
			{"java-quicktest", "src/test/java/x/CalcTest.java", "(3,", "(4,"},
			{"java-quicktest", "src/main/java/x/Calc.java", "a + b", "a + c"},
			{"java-checkstyle", "src/main/java/x/Calc.java", "  static", "\tstatic"},
		}},
		{"rust", []string{"cargo", "cargo-clippy"}, merged(rustProject(), files{"clippy.toml": ""}), "rust-test:passed rust-clippy:passed", []breakage{
			{"rust-test", "tests/sums.rs", ", 3)", ", 4)"},
			{"rust-test", "src/lib.rs", "a + b", "a + c"},
			{"rust-clippy", "src/lib.rs", "a + b", "return a + b;"},
		}},
	} {
		t.Run(language.name, func(t *testing.T) {
			repo := newToolMachine(t, language.programs...).repo("calc", language.project)
			green := repo.check(verdict.Pass)
			equal(t, outcomes(green), language.green)
			contains(t, green.Summary, "1 test")
			for _, b := range language.broken {
				repo.write(files{b.file: strings.Replace(language.project[b.file], b.old, b.replacement, 1)})
				if job := jobOf(t, repo.check(verdict.Fail, b.check), b.check); firstFile(job) != b.file {
					t.Errorf("%s with %q blames %q, not %s:\n%s", b.check, b.replacement, firstFile(job), b.file, repo.log(job))
				}
				repo.write(files{b.file: language.project[b.file]})
			}
		})
	}
}

func TestMavenTestsTheModulesThatDependOnAnEdit(t *testing.T) {
	module := func(name, dependencies string) string {
		return `<project><modelVersion>4.0.0</modelVersion><parent><groupId>x</groupId><artifactId>top</artifactId><version>1</version></parent><artifactId>` +
			name + `</artifactId><dependencies>` + dependencies + `</dependencies></project>`
	}
	classes := merged(javaClass("base/", "Base", "a + b"), javaClass("till/", "Till", "Base.add(b, a)"))
	repo := newToolMachine(t, "mvn").repo("shop", merged(classes, files{
		"pom.xml":      pom("top", "<packaging>pom</packaging><modules><module>base</module><module>till</module></modules>"),
		"base/pom.xml": module("base", ""), ".mvn/maven.config": mavenOffline,
		"till/pom.xml": module("till", "<dependency><groupId>x</groupId><artifactId>base</artifactId><version>1</version></dependency>"),
	}))
	equal(t, jobOf(t, repo.check(verdict.Pass), "java-quicktest").Tests.Run, 2)
	repo.write(javaClass("base/", "Base", "a == 1 ? 3 : 0")) // passes its own test, and breaks the other module's
	contains(t, repo.log(jobOf(t, repo.check(verdict.Fail), "java-quicktest")), "TillTest")
}

func TestGradleCountsTheTestsOfAllModules(t *testing.T) {
	const build = "apply plugin: 'java'\ndependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n"
	repo := newToolMachine(t, "gradle").repo("shop", merged(javaClass("base/", "Base", "a + b"), javaClass("till/", "Till", "a + b"), files{
		"settings.gradle": "include 'base', 'till'\n", "base/build.gradle": build, "till/build.gradle": build,
	}))
	equal(t, *jobOf(t, repo.check(verdict.Pass), "java-quicktest").Tests, testrun.Counts{Run: 2})
	repo.write(javaClass("till/", "Till", "a - b"))
	job := jobOf(t, repo.check(verdict.Fail), "java-quicktest")
	equal(t, *job.Tests, testrun.Counts{Run: 2, Failed: 1})
	equal(t, firstFile(job), "till/src/main/java/x/Till.java") // which has changed since the pass
}

func TestTestsThatDidNotRunAreAnErrorAndNoTestsAreASkip(t *testing.T) {
	without := func(project files, name string) files {
		delete(project, name)
		return project
	}
	const benchmarkOnly = "package calc\n\nimport \"testing\"\n\nfunc BenchmarkAdd(b *testing.B) {}\n"
	for name, c := range map[string]struct {
		program, check string
		project        files
		want           verdict.Outcome
	}{
		"pytest deselects all": {systemPython, "python-pytest", merged(pythonProject(), files{"pytest.ini": "[pytest]\naddopts = -k nothing\n"}), verdict.Error},
		"pytest exits early":   {systemPython, "python-pytest", merged(pythonProject(), files{"conftest.py": "import os\nos._exit(0)\n"}), verdict.Error},
		"python has none":      {systemPython, "python-pytest", without(pythonProject(), "tests/test_sums.py"), verdict.Skipped},
		"go tags hide all":     {"go", "go-test-fast", merged(goProject(), files{"calc_test.go": "//go:build never\n\n" + goProject()["calc_test.go"]}), verdict.Error},
		"go has benchmarks":    {"go", "go-test-fast", merged(goProject(), files{"calc_test.go": benchmarkOnly}), verdict.Skipped},
		"node looks elsewhere": {"npm", "web-test", merged(nodeProject(), files{"package.json": `{"scripts": {"test": "cd empty && node --test"}}`, "empty/.keep": ""}), verdict.Error},
		"node has no script":   {"npm", "web-test", merged(nodeProject(), files{"package.json": `{"scripts": {"test": "exit 0"}}`}), verdict.Error},
		"npm init":             {"npm", "web-test", files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, verdict.Skipped},
		"rust ignores all":     {"cargo", "rust-test", merged(rustProject(), files{"tests/sums.rs": "#[test]\n#[ignore]\nfn adds() {}\n"}), verdict.Error},
		"rust has none":        {"cargo", "rust-test", without(rustProject(), "tests/sums.rs"), verdict.Skipped},
		"make sees a folder":   {"make", "make-test", files{"Makefile": "test:\n\tfalse\n", "test/a.c": ""}, verdict.Error},
	} {
		t.Run(name, func(t *testing.T) {
			run := newToolMachine(t, c.program).repo("calc", c.project).check(verdict.Unknown, c.check)
			equal(t, jobOf(t, run, c.check).Outcome, c.want)
			contains(t, run.Summary, map[verdict.Outcome]string{verdict.Error: "the project has tests, but", verdict.Skipped: "the project has no tests"}[c.want])
		})
	}
}

func TestDoctestsFailWhereTheProjectsOwnCommandWouldRunThem(t *testing.T) {
	const loadTests = "import doctest, calc.sums\ndef load_tests(loader, tests, pattern):\n    return doctest.DocTestSuite(calc.sums)\n"
	repo := newToolMachine(t, systemPython).repo("calc", merged(pythonProject(), files{
		"pytest.ini": "", "tests/test_docs.py": loadTests, "src/calc/sums.py": "def add(a, b):\n    '>>> add(1, 2)\\n4'\n    return a + b\n",
	}))
	equal(t, outcomes(repo.check(verdict.Fail)), "python-pytest:passed python-unittest:failed")
	repo.write(files{"tox.ini": "[testenv]\ncommands =\n  pytest\n  pytest --doctest-modules src\n"})
	equal(t, outcomes(repo.check(verdict.Fail)), "python-pytest:passed python-doctest:failed")
}

func TestWatchModeAndStdinDoNotHang(t *testing.T) {
	repo := newToolMachine(t, "npm").repo("calc", merged(nodeProject(), files{
		"package.json": `{"scripts": {"pretest": "cat", "test": "npm run unit", "unit": "node --test --watch test/calc.test.js"}}`,
	}))
	equal(t, jobOf(t, repo.check(verdict.Pass), "web-test").Tests.Run, 1)
}

func TestMissingToolIsAnErrorWithItsInstallHint(t *testing.T) {
	m := newMachine(t)
	repo := m.repo("calc", rustProject())
	m.sh(`ln -s "$(command -v git)" bin/git`).exits(0)
	contains(t, repo.with("PATH="+m.scratch("bin")).check(verdict.Unknown).Summary, "cargo is not installed", "rustup.rs")
}

func TestMakeTestIsTheFallback(t *testing.T) {
	testkit.Need(t, "make")
	repo := newMachine(t).repo("calc", files{"Makefile": "test:\n\tgrep -q 3 sum\n", "sum": "3\n"})
	equal(t, outcomes(repo.check(verdict.Pass)), "make-test:passed")
	repo.write(files{"sum": "4\n"})
	repo.check(verdict.Fail)
}
