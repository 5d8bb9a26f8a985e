package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
)

// compared requires the exit code and the result of `check --base HEAD`.
func (s shell) compared(want verdict.Change) verdict.Run {
	s.t.Helper()
	code := map[verdict.Change]int{verdict.NoWorse: 0, verdict.Worse: 1, verdict.Undecided: 3}[want]
	run := decode[verdict.Run](s.startCheck("--base", "HEAD").wait().exits(code))
	equal(s.t, run.Base.Result, want)
	return run
}

func TestBaseFailsOnlyForNewFailuresAndStoresNoPass(t *testing.T) {
	repo := newMachine(t).repo("app", cart(t).and(brokenSum))
	repo.write(files{"notes.txt": ""})
	equal(t, repo.compared(verdict.NoWorse).Verification, fail)
	repo.actiond("check", "--base", "HEAD").exits(0).says("FAIL", "no new failure", "still red")
	repo.check(fail)

	repo.write(brokenTax)
	signatures := repo.compared(verdict.Worse).Jobs[0].Diagnosis.Signatures
	equal(t, fmt.Sprint(signatures[0].Test, signatures[0].Label, signatures[1].Label), fmt.Sprint("tax", finding.New, finding.Inherited))
	agent := structured[verdict.Run](repo.mcp().call("actiond_check", arguments{"base": "HEAD"}))
	equal(t, agent.Base.Result, verdict.Worse)

	repo.actiond("check", "--base", "nowhere").exits(2).says("nowhere")
	repo.actiond("check", "--base", "HEAD", "--fail-fast").exits(2)
}

func TestANewFailureIsFoundBehindManyOldOnes(t *testing.T) {
	var problems strings.Builder
	for i := range 300 {
		fmt.Fprintf(&problems, "src/f%d.ts(3,1): error TS2304: Cannot find name 'x'.\n", i)
	}
	old := problems.String()
	repo := newMachine(t).repo("app", config("checks: {lint: 'cat problems; false'}").and(files{"problems": old}))
	for problems, want := range map[string]verdict.Change{
		strings.ReplaceAll(old, "(3,", "(7,"):                           verdict.NoWorse,
		strings.SplitAfterN(old, "\n", 100)[99]:                         verdict.NoWorse,
		old + "src/g.ts(1,1): error TS2304: Cannot find name 'y'.\n":    verdict.Worse,
		old + "src/f250.ts(9,1): error TS2304: Cannot find name 'x'.\n": verdict.Worse,
	} {
		repo.write(files{"problems": problems})
		repo.compared(want)
	}
}

func TestWhatAnUnknownToolSaysAnewIsNew(t *testing.T) {
	repo := newMachine(t).repo("app", config("checks: {own: 'cat said; false'}").and(files{"said": "apples are wrong\nFAILED after 12 s\n"}))
	repo.write(files{"said": "apples are wrong\nFAILED after 9 s\n"})
	repo.compared(verdict.NoWorse)
	repo.write(files{"said": "apples are wrong\npears too\nFAILED after 9 s\n"})
	repo.compared(verdict.Worse)
}

func TestChecksThatTheBaseLacksOrThatAnOldFailureHidesDoNotLookFine(t *testing.T) {
	repo := newMachine(t).repo("app", config("checks: {a: 'false'}"))
	repo.write(config("checks: {a: 'false', b: {run: 'true', needs: [a]}}"))
	contains(t, repo.compared(verdict.Undecided).Base.Summary, "b could not be judged")
	repo.write(config("checks: {a: 'false', b: 'false'}"))
	equal(t, outcomes(repo.compared(verdict.Worse)), "b:failed a:failed")
}

func TestCodeThatBuildsOnNeitherSideDoesNotLookFine(t *testing.T) {
	repo := newMachine(t).repo("app", config("detect: false\nchecks: {test: go test ./...}").and(files{
		"go.mod":    "module p\n",
		"p.go":      "package p\n\nconst Tax = 19\n",
		"old.go":    "package p\n\nvar _ = missing\n",
		"p_test.go": "package p\n\nimport \"testing\"\n\nfunc TestTax(t *testing.T) { if Tax != 19 { t.Fail() } }\n",
	}))
	repo.write(files{"p.go": "package p\n\nconst Tax = 20\n"})
	contains(t, repo.compared(verdict.Undecided).Base.Summary, "kept tests in test from running")
}

func TestAnOldLintErrorBeforeTheTestsDoesNotLookFine(t *testing.T) {
	repo := newMachine(t).repo("app", config("detect: false\nchecks: {lint: sh lint, all: sh lint && sh test}").and(files{
		"lint": "echo 'cart.py:1:8: F401 `os` imported but unused'; exit 1", "test": "true",
	}))
	repo.write(files{"test": "false"})
	contains(t, repo.compared(verdict.Undecided).Base.Summary, "kept tests in all from running")
}

func TestAKnownFlakyFailureGetsASecondRunAndIsNamed(t *testing.T) {
	m := newMachine(t)
	const moody = `checks: {moody: 'cd; if rm mood; then echo "error: lost the race"; false; fi'}`
	repo := m.repo("app", config("%s", moody))
	m.write(files{"user/mood": ""})
	repo.check(fail)
	repo.check(pass)

	repo.write(files{"edit": ""})
	m.write(files{"user/mood": ""})
	run := repo.compared(verdict.NoWorse)
	equal(t, fmt.Sprint(run.Verification, run.Base.Flaky), "pass[moody]")
}

func TestWatchChecksEachEditAndDropsAnOutdatedRun(t *testing.T) {
	m := newMachine(t)
	slow := m.gate("slow")
	repo := m.repo("app", config("checks: {a: 'sh state'}").and(files{"state": "true"}))
	watch := exec.CommandContext(t.Context(), program, "check", "--watch", "--json")
	watch.Dir, watch.Env = repo.dir, repo.env
	out, err := watch.StdoutPipe()
	must(t, err)
	must(t, watch.Start())
	verdicts := json.NewDecoder(bufio.NewReader(out))
	next := func(want verdict.Verification) {
		t.Helper()
		var run verdict.Run
		must(t, verdicts.Decode(&run))
		equal(t, run.Verification, want)
	}
	next(pass)
	repo.write(config("checks: ["))
	next(unknown)
	repo.write(config("checks: {a: '%s'}", slow.command()))
	outdated := slow.await()
	repo.write(config("checks: {a: 'false'}"))
	next(fail)
	eventually(t, "the outdated check has stopped", func() bool { return !alive(outdated) })
	must(t, watch.Process.Signal(os.Interrupt))
	_ = watch.Wait()
	equal(t, watch.ProcessState.ExitCode(), 1)
}

func TestTheCodingToolsAreFewAndSayAlikeSubtestsOnce(t *testing.T) {
	const table = `package p

import "testing"

func TestTable(t *testing.T) {
	for _, name := range []string{"a", "b", "c"} {
		t.Run(name, func(t *testing.T) { t.Error("wrong for", name) })
	}
}
`
	agent := newMachine(t).repo("app", files{"go.mod": "module p\n", "p_test.go": table}).mcp("--toolsets", "coding")
	list, err := agent.ListTools(t.Context(), nil)
	must(t, err)
	encoded, _ := json.Marshal(list.Tools)
	if t.Logf("%d tools in %d bytes", len(list.Tools), len(encoded)); len(list.Tools) > 6 || len(encoded) > 4000 {
		t.Errorf("too many or too large: %s", encoded)
	}
	run := structured[verdict.Run](agent.call("actiond_check", arguments{"checks": []string{"go-test-fast"}}))
	signatures := run.Jobs[0].Diagnosis.Signatures
	equal(t, fmt.Sprint(len(signatures), signatures[0].Alike), "1 [TestTable/b TestTable/c]")
}

func TestInitAddsItsLinesToAgentsMarkdownOnce(t *testing.T) {
	repo := newMachine(t).repo("app", files{"AGENTS.md": "# Mine\r\n", "sub/file": ""})
	repo.actiond("init", "--agents", "--dry-run").exits(0).says("actiond check")
	equal(t, repo.read("AGENTS.md"), "# Mine\r\n")
	repo.in("sub").actiond("init", "--agents").exits(0)
	repo.actiond("init", "--agents").exits(0).says("already")
	contains(t, repo.read("AGENTS.md"), "# Mine\r\n\r\n## Checking your work\r\n")
	equal(t, repo.git("status", "--porcelain"), "M AGENTS.md")
}
