package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
)

// goTest is a test file whose test passes while the condition holds. It may use any of the imports.
func goTest(name, condition string, imports ...string) string {
	text := "package " + name + "\nimport \"testing\"\n"
	for _, path := range imports {
		text += fmt.Sprintf("import %q\n", path)
	}
	return text + fmt.Sprintf("func TestIt(t *testing.T) { if !(%s) { t.Error(\"wrong\") } }\n", condition)
}

const goModule = "module app\n\ngo 1.22\n"

// edited returns a file with one text in the place of another.
func (s shell) edited(name, old, replacement string) files {
	s.t.Helper()
	contains(s.t, s.read(name), old)
	return files{name: strings.Replace(s.read(name), old, replacement, 1)}
}

func TestAProjectsOwnGoTestPrintsWhatGoPrints(t *testing.T) {
	m := newRunnerMachine(t, "make")
	commands := []string{
		"./...", "-v ./c ./b ./a", "-p 1 -run Nothing ./...", "-json ./a", "-coverprofile=/dev/null ./a", "",
		"./missing ./a", "-timeout soon ./a",
	}
	script := "#!/bin/sh\n"
	for _, args := range commands {
		script += fmt.Sprintf("go test %s 2>/dev/null; echo \"exit $?\"\n", args)
	}
	r := m.repo("app", testCommand("make -s >"+m.scratch("printed")).and(files{
		"go.mod": goModule, "Makefile": "all:\n\t./tests.sh\n", "tests.sh": script,
		"root.go": "package app\n", "a/a_test.go": goTest("a", "true"), "b/b_test.go": goTest("b", "true"),
		"c/c_test.go": goTest("c", "true"),
	}))
	r.actiond("check")
	r.write(files{"b/b_test.go": goTest("b", "false")})
	run := decode[verdict.Run](r.actiond("check", "--json"))
	if run.Jobs[0].Units.Reused < 5 {
		t.Errorf("only %d packages were reused", run.Jobs[0].Units.Reused)
	}
	times := regexp.MustCompile(`[0-9.]+s\b|"Time":"[^"]*"|"Elapsed":[0-9.]+`)
	plain := r.with("GOFLAGS=-count=1").sh("make -s").stdout
	equal(t, times.ReplaceAllString(m.read("printed"), ""), times.ReplaceAllString(plain, ""))
}

func TestWithoutAnObserverGosPackagesAreStillReusedSafely(t *testing.T) {
	m := newRunnerMachine(t, "go").with("ACTIOND_OBSERVE=off")
	const reads = `func isOne() bool { text, _ := os.ReadFile("../data/one.go"); return len(text) == 13 }` + "\n"
	r := m.repo("app", testCommand("go test ./...").and(files{
		"go.mod": goModule, "data/one.go": "package data\n",
		"plain/a_test.go":  goTest("plain", "true"),
		"logged/a_test.go": goTest("logged", "isOne()", "os") + reads,
		"early/a_test.go":  goTest("early", "was", "os") + reads + "var was bool\nfunc init() { was = isOne() }\n",
		"before/a_test.go": goTest("before", "was", "os") + reads +
			"var was bool\nfunc TestMain(m *testing.M) { was = isOne(); m.Run() }\n",
		"starts/a_test.go": goTest("starts",
			`exec.Command("grep", "-qx", "package data", "../data/one.go").Run() == nil`, "os/exec"),
	}))
	r.check(pass)
	run := r.reruns(files{"data/one.go": "package data // 2\n"}, fail, "before data early logged starts")
	equal(t, jobOf(t, run, "test").Units.Reused, 1)
}

func TestAModuleCountsForThePackagesThatLinkIt(t *testing.T) {
	const requires = goModule + "require dep v1.0.0\nreplace dep => ./%s\n"
	r := newRunnerMachine(t, "go").repo("app", testCommand("go test ./...").and(files{
		"go.mod":      fmt.Sprintf(requires, "one"),
		"a/a_test.go": goTest("a", "dep.N == 1", "dep"), "b/b.go": "package b\n",
		"one/go.mod": "module dep\n", "one/dep.go": "package dep\nconst N = 1\n",
		"two/go.mod": "module dep\n", "two/dep.go": "package dep\nconst N = 2\n",
	}))
	r.check(pass)
	r.reruns(r.edited("one/dep.go", "1", "2"), fail, "a")
	r.git("checkout", ".")
	r.reruns(files{"go.mod": fmt.Sprintf(requires, "two")}, fail, "a b")
	r.git("checkout", ".")
	r.sh("go mod vendor").exits(0)
	r.check(pass)
	r.reruns(r.edited("vendor/dep/dep.go", "1", "2"), fail, "a")
}
