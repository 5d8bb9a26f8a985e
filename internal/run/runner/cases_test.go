package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem"
	"actiond/internal/logs/testlog"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/proc"
	"actiond/internal/testing/testkit"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	if len(os.Args) > 2 && os.Args[1] == "builtin" { // a tool's stand-in calls the program that made it
		if ecosystem.RunHelper(context.Background(), ".", os.Stdout, os.Args[2], os.Args[3:]) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

const madeUpSecret = "made-up-value-4711"

// taskIn returns a check in a new workspace with these files.
func taskIn(t testing.TB, files map[string]string, reader, run string) Task {
	t.Helper()
	root := filepath.Join(t.TempDir(), "a workspace")
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	env := environ.Env{"PATH": os.Getenv("PATH"), "HOME": t.TempDir(), "CI": "true", "TOKEN": madeUpSecret}
	env["RUSTUP_HOME"] = environ.Parse(os.Environ()).Place("$RUSTUP_HOME|~/.rustup")
	if strings.HasPrefix(run, "go ") {
		cache, _ := exec.Command("go", "env", "GOCACHE").Output()
		env["GOCACHE"] = strings.TrimSpace(string(cache))
	}
	return Task{
		Name: "test", Kind: check.Test, Command: check.New("test", check.Test, run).Command, Reader: reader,
		Root: root, Env: env, Secrets: []string{madeUpSecret}, OutputDir: t.TempDir(),
	}
}

func run(t testing.TB, task Task) verdict.Result {
	t.Helper()
	var procs proc.Pool
	defer procs.Close()
	return Run(t.Context(), &procs, task)
}

func logOf(task Task) string {
	log, _ := os.ReadFile(filepath.Join(task.OutputDir, "output.log"))
	return string(log)
}

const (
	javaScriptTests = `describe('cart', () => {
  it('adds', () => {});
  it.skip('waits', () => {});
  it('pays', () => {
    throw new Error('declined ' + process.env.TOKEN);
  });
});
`
	javaScriptCases = "cart.test.js|cart > adds|passed\ncart.test.js|cart > pays|failed|cart.test.js:%d\ncart.test.js|cart > waits|skipped"
	pythonTests     = `import os, pytest
def test_adds(): pass
@pytest.mark.skip
def test_waits(): pass
def test_pays():
    raise ValueError("declined " + os.environ["TOKEN"])
`
	goTests = `package cart
import ("os"; "testing")
func TestAdds(t *testing.T) {}
func TestWaits(t *testing.T) { t.Skip() }
func TestPays(t *testing.T) { t.Log("trying"); t.Run("by card", func(t *testing.T) {
	t.Fatal("declined", os.Getenv("TOKEN")) }) }
`
	rustTests = `#[test] fn adds() {}
#[test] #[ignore] fn waits() {}
#[test] fn pays() { panic!("declined {}", std::env::var("TOKEN").unwrap()) }
`
)

func TestEachRunnerGivesItsCases(t *testing.T) {
	if testing.Short() {
		t.Skip("it spends its time in the runners")
	}
	javaScript := map[string]string{"package.json": "{}", "cart.test.js": javaScriptTests}
	golang := map[string]string{"go.mod": "module cart\n", "cart_test.go": goTests}
	pythonCases := "test_cart.py|test_cart.py::test_adds|passed\ntest_cart.py|test_cart.py::test_pays|failed|test_cart.py:6\n" +
		"test_cart.py|test_cart.py::test_waits|skipped"
	goCases := "cart|TestAdds|passed\ncart|TestPays/by_card|failed|%s\ncart|TestPays|failed|%s\ncart|TestWaits|skipped"
	for name, c := range map[string]struct {
		files                      map[string]string
		program, reader, run, want string
	}{
		"jest":            {javaScript, "jest", "node-test", "jest", fmt.Sprintf(javaScriptCases, 5)},
		"jest, by script": {map[string]string{"package.json": `{"scripts": {"test": "jest --silent"}}`, "cart.test.js": javaScriptTests}, "jest", "", "npm test", fmt.Sprintf(javaScriptCases, 5)},
		"vitest":          {javaScript, "vitest", "node-test", "vitest run --globals --reporter=dot", fmt.Sprintf(javaScriptCases, 5)},
		"mocha":           {javaScript, "mocha", "node-test", "mocha cart.test.js", fmt.Sprintf(javaScriptCases, 5)},
		"mocha, parallel": {javaScript, "mocha", "node-test", "mocha --parallel --jobs 2 --no-warnings cart.test.js", fmt.Sprintf(javaScriptCases, 5)},
		"node:test": {
			map[string]string{"cart.test.js": "const { describe, it } = require('node:test');\n" + javaScriptTests},
			"node", "node-test", "node --test", fmt.Sprintf(javaScriptCases, 6),
		},
		"pytest":            {map[string]string{"test_cart.py": pythonTests}, "pytest", "pytest", "pytest", pythonCases},
		"pytest, own check": {map[string]string{"test_cart.py": pythonTests}, "pytest", "", "pytest -qq", pythonCases},
		"go":                {golang, "go", "go-test", "go test -json ./...", fmt.Sprintf(goCases, "cart_test.go:6", "cart_test.go:5")},
		"go, own -json":     {golang, "go", "", "go test -json ./...", fmt.Sprintf(goCases, "cart_test.go:6", "cart_test.go:5")},
		"go, in a proof":    {golang, "go", "", "go vet && go test ./...", fmt.Sprintf(goCases, ":0", ":0")},
		"cargo": {
			map[string]string{"Cargo.toml": "[package]\nname = \"cart\"\nversion = \"1.0.0\"\n", "src/lib.rs": rustTests},
			"cargo", "cargo-test", "cargo test --offline --lib",
			"cart src/lib.rs|adds|passed\ncart src/lib.rs|pays|failed|src/lib.rs:3\ncart src/lib.rs|waits|skipped",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, c.program)
			task := taskIn(t, c.files, c.reader, c.run)
			task.NamesTests = name == "go, in a proof"
			result := run(t, task)
			var got []string
			var counts testrun.Counts
			for test := range testlog.Read(task.OutputDir) {
				line := fmt.Sprintf("%s|%s|%s", test.Unit, test.ID, test.Outcome)
				if test.Outcome == testrun.Failed {
					line += fmt.Sprintf("|%s:%d", test.File, test.Line)
				}
				explained := strings.Contains(test.Message, "declined") || test.Line == 0 || test.ID == "TestPays"
				if test.Outcome == testrun.Failed && !explained || strings.Contains(fmt.Sprint(test), madeUpSecret) {
					t.Errorf("got %+v", test)
				}
				got, counts = append(got, line), counts.With(test.Outcome, 1)
			}
			slices.Sort(got)
			if strings.Join(got, "\n") != c.want || result.Outcome != verdict.Failed || result.Tests == nil || *result.Tests != counts {
				t.Errorf("got %+v, %v:\n%s\nwant\n%s\nlog:\n%s", result, result.Tests, strings.Join(got, "\n"), c.want, logOf(task))
			}
		})
	}
}

func TestWhatTestsDoCannotMisleadAReporter(t *testing.T) {
	if testing.Short() {
		t.Skip("it spends its time in the runners")
	}
	const failing = "it('fails', () => { throw new Error(); });"
	const startsJest = "require('child_process').spawnSync('jest', ['inner'], {env: process.env});"
	for name, c := range map[string]struct {
		files                map[string]string
		program, reader, run string
		want                 verdict.Outcome
		tests                string
	}{
		"mocha exits early": {
			map[string]string{"test/a.js": "it('a', () => {}); it('b', () => process.exit(0));" + failing},
			"mocha", "node-test", "mocha", verdict.Error, "1 test",
		},
		"pytest exits early": {
			map[string]string{"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\ndef test_c(): assert 0\n"},
			"pytest", "pytest", "pytest", verdict.Error, "1 test",
		},
		"a test starts a failing jest": {
			map[string]string{"package.json": "{}", "inner.test.js": failing, "outer.test.js": "it('starts', () => {" + startsJest + "});"},
			"jest", "node-test", "jest outer", verdict.Passed, "1 test",
		},
		"a script does": {
			map[string]string{"package.json": "{}", "inner.test.js": failing, "run.js": startsJest},
			"jest", "node-test", "node run.js", verdict.Passed, "<nil>",
		},
		"a test starts a failing pytest": {
			map[string]string{"test_a.py": "def test_a(pytester):\n  pytester.makepyfile(test_inner='def test_b(): assert 0')\n" +
				"  pytester.runpytest_inprocess().assert_outcomes(failed=1)\n  pytester.runpytest_subprocess().assert_outcomes(failed=1)\n"},
			"pytest", "pytest", "pytest -p pytester", verdict.Passed, "1 test",
		},
		"a script hides a failure": {
			map[string]string{"test/a.js": failing}, "mocha", "node-test", "mocha >/dev/null || true", verdict.Failed, "1 test, 1 failed",
		},
		"which a user's own check may": {
			map[string]string{"test/a.js": failing}, "mocha", "", "mocha >/dev/null || true", verdict.Passed, "1 test, 1 failed",
		},
		"one runner has no reporter": {
			map[string]string{"test/a.js": "it('a', () => {});"}, "mocha", "node-test", "mocha && echo '# pass 2'", verdict.Passed, "3 tests",
		},
		"a script replaces the search path": {
			map[string]string{"test_a.py": "def test_a(): pass\n"}, "pytest", "", "PYTHONPATH=. pytest", verdict.Passed, "1 test",
		},
		"tests see none of it": {
			map[string]string{"test/a.js": "it('a', () => { if (process.env.NODE_OPTIONS || process.env.ACTIOND_TESTS) throw new Error(); });"},
			"mocha", "node-test", "mocha", verdict.Passed, "1 test",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Need(t, c.program)
			task := taskIn(t, c.files, c.reader, c.run)
			if got := run(t, task); got.Outcome != c.want || fmt.Sprint(got.Tests) != c.tests {
				t.Errorf("got %+v, %v; log:\n%s", got, got.Tests, logOf(task))
			}
		})
	}
}

func TestAJUnitReportGivesTheCasesOfAnyOtherRunner(t *testing.T) {
	const report = `<testsuite><testcase classname="Cart" name="adds"/><testcase classname="Cart" name="pays"><failure message="no"/></testcase></testsuite>`
	task := taskIn(t, map[string]string{"made": report}, "", "cp made junit.xml; exit 1")
	task.Artifacts = []string{"*.xml"}
	result, failures := run(t, task), testlog.Failures(task.OutputDir)
	if fmt.Sprint(result.Tests) != "2 tests, 1 failed" || len(failures) != 1 || failures[0].ID != "Cart.pays" {
		t.Errorf("got %v, %+v", result.Tests, failures)
	}
}

func TestACaseIsStoredWhileItsCheckStillRuns(t *testing.T) {
	const run1 = `echo '{"id": "first", "outcome": "failed"}' >> "$ACTIOND_TESTS"; until [ -e seen ]; do sleep 0.01; done`
	task := taskIn(t, map[string]string{"package.json": "{}"}, "", run1)
	go func() {
		for len(testlog.Failures(task.OutputDir)) == 0 && t.Context().Err() == nil {
			runtime.Gosched()
		}
		_ = os.WriteFile(filepath.Join(task.Root, "seen"), nil, 0o600)
	}()
	task.Command.Timeout = time.Minute
	if got := run(t, task); got.Outcome != verdict.Passed {
		t.Errorf("got %+v", got)
	}
}

// BenchmarkFiftyThousandTests runs empty tests as a check and as a plain command in turn, so the ratio is at its worst.
func BenchmarkFiftyThousandTests(b *testing.B) {
	const javaScript = "for (let i = 0; i < 50000; i++) it(`adds ${i}`, () => {});"
	for _, c := range []struct{ program, file, content, reader, run string }{
		{"go", "a_test.go", "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { for range 49999 { t.Run(\"adds\", func(*testing.T) {}) } }",
			"go-test", "go test -count=1 -json"},
		{"pytest", "test_a.py", "import pytest\n@pytest.mark.parametrize('i', range(50000))\ndef test_adds(i): pass", "pytest", "pytest"},
		{"jest", "a.test.js", javaScript, "node-test", "jest"},
		{"mocha", "test.js", javaScript, "node-test", "mocha"},
	} {
		b.Run(c.program, func(b *testing.B) {
			testkit.Need(b, c.program)
			task := taskIn(b, map[string]string{c.file: c.content, "package.json": "{}", "go.mod": "module a\ngo 1.22\n"}, c.reader, c.run)
			var checked, plain time.Duration
			for b.Loop() {
				command := exec.Command("sh", "-c", c.run)
				command.Dir, command.Env, command.Stdout, command.Stderr = task.Root, task.Env.List(), io.Discard, io.Discard
				started := time.Now()
				err := command.Run()
				plain, started = plain+time.Since(started), time.Now()
				if result := run(b, task); err != nil || result.Outcome != verdict.Passed || result.Tests.Run != 50_000 {
					b.Fatalf("%v, %+v", err, result)
				}
				checked += time.Since(started)
			}
			b.ReportMetric(plain.Seconds()/float64(b.N), "s-plain")
			b.ReportMetric(checked.Seconds()/float64(b.N), "s-check")
			b.ReportMetric(float64(disk.StampOf(testlog.Path(task.OutputDir)).Size)/1000, "kB")
		})
	}
}
