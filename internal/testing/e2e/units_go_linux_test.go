package e2e

import (
	"fmt"
	"testing"

	"actiond/internal/testing/testkit"
)

const goLibrary = `package lib

import "runtime"

const Limit = 1

func Unused() int { return 0 }

func A() int { return 1 }

func B() int { return 1 }

func Line() int { _, _, line, _ := runtime.Caller(0); return line }
`

func newLearningMachine(t *testing.T) shell {
	t.Helper()
	if testing.Short() {
		t.Skip("it spends its time in Go")
	}
	return newLoneMachine(t)
}

func (s shell) awaitLearning() {
	s.t.Helper()
	eventually(s.t, "learning has ended", func() bool { return s.daemon().Learning == 0 })
}

func TestAnEditToABodyRerunsThePackagesThatExecuteIt(t *testing.T) {
	r := newLearningMachine(t).repo("app", testCommand("go test -json ./...").and(files{
		"go.mod": goModule, "lib/lib.go": goLibrary, "b/data.txt": "1",
		"lib/lib_test.go": "package lib\nfunc helper() int { return 0 }\n",
		"a/a_test.go":     goTest("a", "lib.A() == lib.Limit", "app/lib"),
		"b/b_test.go": goTest("b", `lib.B() == 1 && data() == "1"`, "app/lib", "os") +
			`func data() string { text, _ := os.ReadFile("data.txt"); return string(text) }`,
	}))
	r.reruns(nil, pass, "a b lib")
	r.awaitLearning()
	run := r.reruns(r.edited("lib/lib.go", "A() int { return 1", "A() int { return 2"), fail, "a lib")
	equal(t, jobOf(t, run, "test").Tests.Run, 2)
	contains(t, r.unitsThatRan()["a"], "it executes A in lib")
	for _, step := range []struct {
		edit  files
		units string
	}{
		{r.edited("b/data.txt", "1", "2"), "b"},
		{files{"lib/lib.go": goLibrary + "func unused() int { return missing }\n"}, "lib"},
		{files{"lib/lib.go": goLibrary + "func unused() int { return helper() }\n"}, "lib"},
		{files{"lib/new.go": "package lib\nfunc init() { panic(0) }\n"}, "a b lib"},
		{files{"lib/lib.go": "//go:build never\n\n" + goLibrary, "lib/new.go": "package lib\n"}, "a b lib"},
	} {
		r.git("stash", "-qu")
		r.reruns(step.edit, fail, step.units)
	}
}

func TestPackagesThatSeeMoreThanTheyExecuteAreNotNarrowed(t *testing.T) {
	m := newLearningMachine(t)
	listens := fmt.Sprintf(`func listens() bool { _, err := net.Listen("tcp", "127.0.0.1:%d"); return err == nil }`,
		testkit.FreePort(t))
	leaves := fmt.Sprintf(`func leaves() bool {
		file, _ := os.OpenFile(%q, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); _, err := file.WriteString("\n")
		return err == nil }`, m.scratch("tally"))
	r := m.repo("app", testCommand("go test ./...").and(files{
		"go.mod": goModule, "lib/lib.go": goLibrary,
		"_tool/main.go":    "package main\nimport \"app/lib\"\nfunc main() { _ = 1 / lib.B() }\n",
		"plain/a_test.go":  goTest("plain", "lib.A() == 1", "app/lib"),
		"lines/a_test.go":  goTest("lines", "lib.Line() == 13", "app/lib"),
		"allocs/a_test.go": goTest("allocs", "testing.AllocsPerRun(1, func() { lib.A() }) == 0", "app/lib"),
		"port/a_test.go":   goTest("port", "lib.A() == 1 && listens()", "app/lib", "net") + listens,
		"leaves/a_test.go": goTest("leaves", "lib.A() == 1 && leaves()", "app/lib", "os") + leaves,
		"gorun/a_test.go":  goTest("gorun", `exec.Command("go", "run", "../_tool").Run() == nil`, "os/exec"),
		"self/a_test.go": goTest("self", `exec.Command(os.Args[0], "child").Run() == nil`, "app/lib", "os", "os/exec") +
			`func init() { if len(os.Args) == 2 && os.Args[1] == "child" { os.Exit(1 - lib.B()) } }`,
	}))
	r.check(pass)
	r.awaitLearning()
	equal(t, m.lines("tally"), 1)
	edit := r.edited("lib/lib.go", "B() int { return 1", "B() int {\n\treturn 0")
	log := r.log(jobOf(t, r.reruns(edit, fail, "allocs gorun leaves lib lines port self"), "test"))
	contains(t, log, "FAIL\tapp/gorun", "FAIL\tapp/lines", "FAIL\tapp/self")
}

func TestLearningYieldsToANewCheck(t *testing.T) {
	m := newLearningMachine(t)
	gate := m.gate("g")
	// Lines move only while a test runs to learn.
	waits := fmt.Sprintf(`lib.Line() == 13 || exec.Command("sh", "-c", %q).Run() == nil`, gate.command())
	r := m.repo("app", testCommand("go test ./...").and(files{
		"go.mod": goModule, "lib/lib.go": goLibrary, "a/a_test.go": goTest("a", waits, "app/lib", "os/exec"),
	}))
	r.check(pass)
	learner := gate.await()
	r.reruns(files{"lib/lib.go": goLibrary + "func unused() int { return missing }\n"}, fail, "a lib")
	eventually(t, "the learner has gone", func() bool { return !alive(learner) })
}
