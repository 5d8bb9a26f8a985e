package ecosystem

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem/reading"
)

func read(name, output string, end reading.Ending) reading.Reading {
	reader := NewReader(name, io.Discard, func(testrun.Case) {})
	_, _ = io.WriteString(reader, output)
	_ = reader.Close()
	return reader.Conclude(end)
}

func recorded(t *testing.T, tool string) string {
	t.Helper()
	log, err := os.ReadFile("../diagnose/testdata/tools/" + tool + ".log")
	if err != nil {
		t.Fatal(err)
	}
	return string(log)
}

func TestFailedTestsFailWhateverTheExitCode(t *testing.T) {
	for tool, reader := range map[string]string{
		"jest": "node-test", "vitest": "node-test", "mocha": "node-test", "node-test-spec": "node-test", "node-test-tap": "node-test",
		"cargo-test": "cargo-test", "go-test-json": "go-test",
	} {
		if got := read(reader, recorded(t, tool), reading.Ending{}); got.Outcome != verdict.Failed || got.Tests.Failed == 0 {
			t.Errorf("%s: got %+v", tool, got)
		}
	}
}

func TestOutputCorrectsTheExitCode(t *testing.T) {
	for _, c := range []struct {
		reader, output string
		exit           int
		want           verdict.Outcome
	}{
		{"node-test", recorded(t, "jest-pass"), 0, ""},
		{"node-test", "No tests found, exiting with code 0\n", 0, verdict.Error},
		{"node-script", "No tests found, exiting with code 1\n", 1, verdict.Error},
		{"node-script", "Error: No test files found: \"test\"\n", 1, verdict.Error},
		{"node-script", "No tests found, exiting with code 0\n", 0, verdict.Skipped},
		{"cargo-test", "error: no matching package named `rand` found\nAs a reminder, you're using offline mode (--offline) which can\n", 101, verdict.Error},
		{"script", "An unexpected error has occurred: CalledProcessError: command: ('git', 'fetch')\n", 3, verdict.Error},
		{"script", "error: could not download file from 'https://example.test/channel-rust-stable.toml'\n", 1, verdict.Error},
		{"node-script", "No tests found, exiting with code 0\na.ts(1,1): error TS2322\n", 2, ""},
		{"go", "level=error msg=\"Running error: context loading failed: no go files to analyze\"\n", 5, verdict.Error},
		{"node-test", "\x1b[32m  0 passing\x1b[0m (1ms)\r\n", 0, verdict.Error},
		{"node-test", "Tests:       2 skipped, 2 total\n", 0, verdict.Error},
		{"node-test", "Tests:       0 total\n", 1, ""}, // a suite that does not compile
		{"node-test", "p/a test: No test files found\np/b test:       Tests  2 passed (2)\n", 0, ""},
		{"node-test", "# { total: 2, pass: 0, skip: 2 }\n", 0, verdict.Error},
		{"node-test", "Running 2 tests using 1 worker\n°°\n  2 skipped\n", 0, verdict.Error},
		{"node-test", "Running 2 tests using 1 worker\n  1 failed\n    a.spec.js:1:1 › a\n  1 passed (1.2s)\n", 0, verdict.Failed},
		{"node-test", "1 failed\n", 0, ""},
		{"node-test", "all is well", 0, ""},
		{"maven", "[INFO] Tests are skipped.\n", 0, verdict.Error},
		{"maven", "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n", 0, verdict.Failed},
		{"maven", recorded(t, "maven-offline"), 1, verdict.Error},
		{"doctest", "0 tests in 1 items.\n0 passed and 0 failed.\nTest passed.\n", 0, verdict.Error},
		{"doctest", "0 passed.\nTest passed.\n2 passed.\nTest passed.\n", 0, ""},
		{"doctest", "==== 2 skipped in 0.01s ====\n", 0, verdict.Error},
		{"doctest", "==== no tests ran in 0.01s ====\n", 5, verdict.Error},
		{reading.Linter, "warning: No Python files found under the given path(s)\nAll checks passed!\n", 0, verdict.Skipped},
		{reading.Linter, "Checked 0 files in 2ms. No fixes applied.\na.ts(1,1): error TS2322\n", 2, ""},
		{"node-test", " WARNING  No tasks were executed as part of this run.\n", 0, verdict.Error},
		{"make", "Test project /build\nNo tests were found!!!\n", 0, verdict.Error},
		{"gradle", "BUILD SUCCESSFUL\n", 0, verdict.Error},
		{"pytest", "/usr/bin/python3: No module named pytest\n", 1, verdict.Error},
		{"unittest", "Ran 0 tests in 0.000s\n\nOK\n", 0, verdict.Error},
		{"unittest", "Ran 0 tests in 0.000s\n\nNO TESTS RAN\n", 5, verdict.Error},
		{"unittest", "Ran 2 tests in 0.001s\n\nOK (skipped=2)\n", 0, verdict.Error},
		{"unittest", "Ran 2 tests in 0.001s\n\nOK (skipped=1, expected failures=1)\n", 0, ""},
		{"unittest", "Ran 1 test in 0.1s\nFAILED (errors=1)\nRan 3 tests in 0.2s\nOK\n", 0, ""},
		{"unittest", "Ran 1 test in 0.1s\nFAILED (failures=2, errors=1)\n", 0, verdict.Failed},
		{"go", "dial tcp: lookup failed\n", 1, verdict.Error},
	} {
		if got := read(c.reader, c.output, reading.Ending{ExitCode: c.exit, Dir: t.TempDir()}); got.Outcome != c.want {
			t.Errorf("%s on %.80q: got %q, want %q", c.reader, c.output, got.Outcome, c.want)
		}
	}
}

func TestAnyCommandsTotalsAreCountedButDecideNothing(t *testing.T) {
	for log, want := range map[string]string{
		"Ran 5 tests in 0.1s\n\nFAILED (failures=1, skipped=2)\nRan 1 test in 0.1s\nOK\n": "4 tests, 1 failed, 2 skipped",
		"==== 1 failed, 2 passed, 4 skipped in 0.03s ====\n":                              "3 tests, 1 failed, 4 skipped",
		"# tests 4\n# pass 2\n# fail 1\n# skipped 1\n":                                    "3 tests, 1 failed, 1 skipped",
		"Tests:       1 failed, 2 passed, 3 total\n":                                      "3 tests, 1 failed",
		"[INFO] Tests run: 3, Failures: 0, Errors: 1, Skipped: 1\n":                       "2 tests, 1 failed, 1 skipped",
		"test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out\n":    "2 tests, 1 skipped",
		"=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tcart\t0.1s\n":              "1 test",
		"--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tcart\t0.1s\n":                               "<nil>",
		"all 7 passed inspection\n":                                                       "<nil>",
	} {
		for _, reader := range []string{reading.Unknown, "make"} {
			if got := read(reader, log, reading.Ending{}); fmt.Sprint(got.Tests) != want || got.Outcome != "" {
				t.Errorf("%q: got %v, %q", log, got.Tests, got.Outcome)
			}
		}
	}
}

func TestResultsCarrySignals(t *testing.T) {
	jacoco := filepath.Join(t.TempDir(), "jacoco.xml")
	const report = `<report><package><counter type="LINE" missed="9" covered="0"/></package><counter type="LINE" missed="1" covered="3"/></report>`
	if err := os.WriteFile(jacoco, []byte(report), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		kind    check.Kind
		outcome verdict.Outcome
		read    reading.Reading
		want    string
	}{
		{check.Lint, verdict.Failed, read(reading.Tool, "✖ 3 problems (2 errors, 1 warning)\n", reading.Ending{}), "map[lint_error_count:2 lint_passed:false]"},
		{check.Typecheck, verdict.Failed, read(reading.Tool, recorded(t, "tsc"), reading.Ending{}), "map[type_error_count:1]"},
		{check.Test, verdict.Passed, read("pytest", "TOTAL     8      2    75%\n", reading.Ending{}), "map[coverage_percent:75 tests_passed:true]"},
		{check.Report, verdict.Passed, read(reading.Coverage, "total:\t\t(statements)\t66.7%\n", reading.Ending{}), "map[coverage_percent:66.7]"},
		{check.Report, verdict.Passed, read(reading.Coverage, "", reading.Ending{Artifacts: []string{jacoco}}), "map[coverage_percent:75]"},
		{check.Report, verdict.Failed, read(reading.Security, "", reading.Ending{}), "map[security_passed:false]"},
		{check.Build, verdict.Error, reading.Reading{}, "map[]"},
	} {
		result := verdict.Result{Outcome: c.outcome}
		if c.read.Describe(c.kind, &result); fmt.Sprint(result.Signals) != c.want {
			t.Errorf("got %v, want %s", result.Signals, c.want)
		}
	}
}

func FuzzNoOutputIsLostOrMadeAPass(f *testing.F) {
	f.Add([]byte("# pass 99999999999999999999\n3 specs, 9 failures\n{\"Action\":\"fail\",\"Test\":\"a/b\"}\n"), 7)
	f.Fuzz(func(t *testing.T, output []byte, split int) {
		split = min(max(split, 0), len(output))
		for name := range formats() {
			var log bytes.Buffer
			reader := NewReader(name, &log, func(testrun.Case) {})
			_, _ = reader.Write(output[:split])
			_, _ = reader.Write(output[split:])
			_ = reader.Close()
			if name != "go-test" && !bytes.Equal(log.Bytes(), output) {
				t.Errorf("%s logged %q", name, log.Bytes())
			}
			if got := reader.Conclude(reading.Ending{ExitCode: 1}); got.Outcome == verdict.Passed || got.Tests != nil && got.Tests.Failed > got.Tests.Run {
				t.Errorf("%s gave %+v", name, got)
			}
		}
	})
}

func BenchmarkAnUnknownCommandsOutput(b *testing.B) {
	output := bytes.Repeat([]byte("an ordinary line of a build log, with a path/to/some/file.go:12 in it\n"), 10_000)
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		_, _ = NewReader(reading.Unknown, io.Discard, nil).Write(output)
	}
}
