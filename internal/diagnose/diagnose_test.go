package diagnose

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"
	"unicode/utf8"

	"actiond/internal/core/finding"
	"actiond/internal/core/testrun"
)

const compileError = "main.go:3:2: undefined: total\n"

func TestAnErrorIsFoundAfterAHugeLine(t *testing.T) {
	huge := strings.Repeat("é", 5<<20)
	for _, log := range []string{huge + "\n" + compileError, huge + " " + compileError, huge + compileError} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		job := analyze(t, log, Options{Failed: true})
		runtime.ReadMemStats(&after)
		if !strings.Contains(job.Signatures[0].Text, "undefined: total") || !strings.Contains(job.LogExcerpt, "é … ") || strings.ContainsRune(job.LogExcerpt, utf8.RuneError) {
			t.Errorf("got %q in %q", job.Signatures[0].Text, job.LogExcerpt)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(huge))*3/4 { // the race detector adds some
			t.Errorf("allocated %d bytes", allocated)
		}
	}
}

func TestAFailureIsFoundInTheMiddleOfAFloodOfErrors(t *testing.T) {
	var flood strings.Builder
	for i := range 150_000 {
		fmt.Fprintf(&flood, "error: request for %c%c%c%c was retried by the proxy\n", 'g'+i%20, 'g'+i/20%20, 'g'+i/400%20, 'g'+i/8000%20)
	}
	s := cause(t, flood.String()+"--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 2, want 3\n"+flood.String(), Options{Failed: true})
	if s.Text != "TestSum: got 2, want 3" || s.LogLine != 150_002 {
		t.Errorf("got %q at %d", s.Text, s.LogLine)
	}
}

func TestAHugeStreamOfGoTestEventsIsExplained(t *testing.T) {
	event := func(test, output string) string {
		return fmt.Sprintf(`{"Action":"output","Package":"shop","Test":%q,"Output":%q}`+"\n", test, output)
	}
	// The test's lines, which follow dropped ones, are moved before the package's.
	log := strings.Repeat(event("", "loading"), 40_000) + strings.Repeat(event("TestSum", "adding"), 10_000) + event("TestSum", "--- FAIL: TestSum (0.00s)")
	if s := cause(t, log, Options{Failed: true}); s.Test != "TestSum" {
		t.Errorf("got %q", s.Text)
	}
}

func TestBrokenTextGivesValidJSON(t *testing.T) {
	log := "caf\xe9 \x00 \xff\xfe\nmain.go:3:2: undefined: größe\x00\xc3\n"
	job, err := Analyze(iotest.OneByteReader(strings.NewReader(log)), Options{})
	if err != nil || job.Signatures[0].Text != "undefined: größe\ufffd" || !utf8.ValidString(job.LogExcerpt) {
		t.Fatalf("got %+v, %v", job, err)
	}
	if encoded, _ := json.Marshal(finding.NewDiagnosis(job)); bytes.Contains(encoded, []byte("null")) || bytes.Contains(encoded, []byte(`\u0000`)) {
		t.Errorf("got %s", encoded)
	}
}

func TestABinaryFileIsRefusedUnlessTheJobFailed(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, compileError); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	if _, err := Analyze(bytes.NewReader(packed.Bytes()), Options{}); !errors.Is(err, ErrBinary) {
		t.Errorf("got %v", err)
	}
	if s := cause(t, packed.String()+"\n"+compileError, Options{Failed: true}); s.Text != "undefined: total" {
		t.Errorf("got %q", s.Text)
	}
}

func TestAReadErrorIsNotAnEmptyLog(t *testing.T) {
	broken := errors.New("broken")
	for _, start := range []string{"", "x", compileError, strings.Repeat(compileError, 5000)} {
		if _, err := Analyze(io.MultiReader(strings.NewReader(start), iotest.ErrReader(broken)), Options{}); !errors.Is(err, broken) {
			t.Errorf("after %d bytes: got %v", len(start), err)
		}
	}
}

func TestAFailedJobAlwaysHasASignature(t *testing.T) {
	for _, log := range []string{"", "\n", "...\n", unknown, "PASS\n", "Finished: SUCCESS\n"} {
		s := cause(t, log, Options{Failed: true, ExitCode: 1, Command: "make test"})
		if s.Category != finding.Unknown || s.Type != "unknown_error" || s.Rerun != "make test" || !strings.Contains(s.Evidence, strings.TrimSpace(log)) {
			t.Errorf("%q: got %+v", log, s)
		}
	}
}

func TestATimeoutComesFirstAndShowsWhatRanLast(t *testing.T) {
	job := analyze(t, compileError+"waiting for the database\n", Options{TimedOut: true, Command: "make"})
	if s := job.Signatures[0]; s.Type != "timeout" || s.LogLine != 2 || len(job.Signatures) != 2 {
		t.Error(summarize("", job))
	}
}

func TestIDsSurviveWhatVariesAndDifferForDifferentFailures(t *testing.T) {
	goTest := func(seconds, line, message string) string {
		return "--- FAIL: TestSum (" + seconds + "s)\n    sum_test.go:" + line + ": " + message + "\n"
	}
	for _, c := range []struct {
		x, y string
		same bool
	}{
		{goTest("0.00", "9", "got 2"), goTest("0.01", "14", "got 2"), true},
		{goTest("0.00", "9", "open /tmp/TestSum123/001/a: gone"), goTest("0.00", "9", "open /var/folders/x1/T/TestSum9/001/a: gone"), true},
		{goTest("0.00", "9", "0xc000123456 at 2026-01-02T03:04:05Z took 1.5s"), goTest("0.00", "9", "0xc000654321 at 2026-02-03T04:05:06Z took 20ms"), true},
		{"error: dial 127.0.0.1:41234 failed", "error: dial 127.0.0.1:39871 failed", true},
		{"run.sh: line 3: 123 Killed ./shop", "run.sh: line 9: 45678 Killed ./shop", true},
		{"/home/runner/work/shop/shop/a.c:1:2: error: no", "a.c:7:9: error: no", true},
		{"a.c:1:2: error: no", "b.c:1:2: error: no", false},
		{goTest("0.00", "9", "got 2"), goTest("0.00", "9", "got 4"), true},
		{goTest("0.00", "9", "got 2"), goTest("0.00", "9", "no sum"), false},
		{goTest("0.00", "9", "status 401, want 200"), goTest("0.00", "9", "status 503, want 200"), false},
		{"--- FAIL: TestV1 (0.00s)", "--- FAIL: TestV2 (0.00s)", false},
		{"error: HTTP 401", "error: HTTP 503", false},
		{exit1, "##[error]Process completed with exit code 137.", false},
		{unknown + exit1, unknown + "##[error]Process completed with exit code 137.", false},
	} {
		if x, y := cause(t, c.x, Options{Failed: true}), cause(t, c.y, Options{Failed: true}); (x.ID == y.ID) != c.same {
			t.Errorf("%q and %q: same id is %v", c.x, c.y, !c.same)
		}
	}
}

func TestKnownCausesAreClassed(t *testing.T) {
	for line, want := range map[string]string{
		"Killed": "infra out_of_memory transient",
		"cp: error writing 'a': No space left on device":                                 "infra disk_full transient",
		"Segmentation fault (core dumped)":                                               "unknown crash",
		"bash: line 1: pnpm: command not found":                                          "dependency command_not_found",
		"git@example.com: Permission denied (publickey).":                                "permission permission_denied",
		"ModuleNotFoundError: No module named 'yaml'":                                    "dependency python_module_not_found",
		"./main.go:3:2: undefined: total":                                                "build go_build_failed",
		"curl: (22) The requested URL returned error: 503":                               "network network_error transient",
		"No space left on device\n" + compileError:                                       "infra disk_full transient",
		"E: Failed to fetch http://example.com/a.deb  404  Not Found [IP: 192.0.2.1 80]": "dependency dependency_failed",
		"* What went wrong:\nCould not resolve all files.\n> Received status code 502":   "network network_error transient",
		"curl: (22) The requested URL returned error: 401":                               "permission permission_denied",
		"--- FAIL: TestA (0s)\n    a_test.go:1: got Bad Gateway":                         "test go_test_failed",
	} {
		job := analyze(t, "building\n"+line+"\n", Options{})
		if len(job.Signatures) == 0 {
			t.Errorf("%q: no failure found", line)
			continue
		}
		s := job.Signatures[0]
		got := string(s.Category) + " " + s.Type
		if job.Transient {
			got += " transient"
		}
		if got != want || len(s.Hints) == 0 {
			t.Errorf("%q: got %s with hints %q, want %s", line, got, s.Hints, want)
		}
	}
}

func TestNoSecretIsQuoted(t *testing.T) {
	token, keyLine := "ghp_"+strings.Repeat("aB3dE6", 6), strings.Repeat("MIIEvQ7xZ2pKq9Lm", 4)
	key := "-----BEGIN RSA PRIVATE" + " KEY-----\n" + strings.Repeat(keyLine+"\n", 50) + "-----END RSA PRIVATE KEY-----\n"
	split := token[:10] + "\x1b[1m" + token[10:]
	report := `<testsuite><testcase name="` + token + `"><failure message="` + token + `">` + key + `</failure></testcase></testsuite>`
	for _, c := range []struct {
		log  string
		opts Options
	}{
		{key + "error: bad key\n", Options{MaxLines: 20}},
		{"--- FAIL: TestLogin/" + token + " (0.00s)\n    a_test.go:9: sent " + split + ` {"password": "hunter2hunter2", "user": "ann"}` + "\n", Options{}},
		{"error: " + strings.Repeat("x ", 85) + token + strings.Repeat(" y", 200), Options{}},
		{actionsLog(actionsStep("login "+token, exit1)), Options{}},
		{"", Options{Command: "login " + token, TimedOut: true}},
		{"", Options{Cases: failedIn(report)}},
	} {
		c.opts.Failed = true
		encoded, _ := json.Marshal(finding.NewDiagnosis(analyze(t, c.log, c.opts)))
		for _, secret := range []string{"aB3dE6", keyLine[:16], "hunter2"} {
			if bytes.Contains(encoded, []byte(secret)) {
				t.Errorf("%s is in %s", secret, encoded)
			}
		}
		if strings.Contains(c.log, "ann") && !bytes.Contains(encoded, []byte(`\"user\": \"ann\"`)) {
			t.Errorf("ordinary text is gone from %s", encoded)
		}
	}
}

func TestFilesAreRelativeToTheRepository(t *testing.T) {
	files := []string{"api/cart/cart_test.go", "api/tax/cart_test.go", "api/cart_test.go", "app/src/test/java/shop/CartTest.java", "web/src/a.ts", "lib/main.py"}
	goTest := func(pkg string) string {
		return "--- FAIL: TestSum (0.00s)\n    cart_test.go:9: no\nFAIL\nFAIL\t" + pkg + "\t0.1s\n"
	}
	for _, c := range []struct{ log, dir, file, rerun string }{
		{goTest("example.com/shop/tax"), "api", "api/tax/cart_test.go", "cd api && go test example.com/shop/tax -run '^TestSum$'"},
		{goTest("example.com/shop"), "api", "api/cart_test.go", "cd api && go test example.com/shop -run '^TestSum$'"},
		{"CartTest > adds() FAILED\n    java.lang.AssertionError at CartTest.java:9\n", "", "app/src/test/java/shop/CartTest.java", "./gradlew test --tests 'CartTest.adds*'"},
		{"src/a.ts(1,2): error TS2304: no\n", "web", "web/src/a.ts", "cd web && npx tsc --noEmit"},
		{"/ws/web/src/a.ts\n  1:2  error  no  rule\n", "web", "web/src/a.ts", "cd web && npx eslint src/a.ts"},
		{"D:\\a\\shop\\shop\\web\\src\\a.ts(1,2): error TS2304: no\n", ".", "web/src/a.ts", "npx tsc --noEmit"},
		{"Traceback (most recent call last):\n  File \"/app/lib/main.py\", line 1, in f\n  File \"/ws/.venv/lib/site-packages/x.py\", line 2, in g\nKeyError: 1\n", "", "lib/main.py", ""},
	} {
		job := analyze(t, c.log, Options{Root: "/ws", Dir: c.dir, Files: files})
		if s := job.Signatures[0]; s.File != c.file || s.Rerun != c.rerun || !slices.Equal(job.SuspectFiles, []string{c.file}) {
			t.Errorf("suspects %q of %s", job.SuspectFiles, summarize(c.log, job))
		}
	}
}

func TestChangedFilesRankHigher(t *testing.T) {
	job := analyze(t, "a/x.go:1:1: undefined: x\nb/y.go:1:1: undefined: y\n", Options{ChangedFiles: []string{"README.md", "a/z.go", "b/y.go"}})
	if want := []string{"b/y.go", "a/x.go", "a/z.go"}; !slices.Equal(job.SuspectFiles, want) {
		t.Errorf("got %q, want %q", job.SuspectFiles, want)
	}
}

func TestATestNameStaysOneWordOfTheRerunCommand(t *testing.T) {
	s := cause(t, "FAILED a.py::test_a['; $(id)] - assert 0\n", Options{})
	if want := `pytest 'a.py::test_a['\''; $(id)]'`; s.Rerun != want {
		t.Errorf("got %s, want %s", s.Rerun, want)
	}
	if s := cause(t, "FAILED --rootdir=a.py - assert 0\n", Options{}); s.Rerun != "" {
		t.Errorf("got %s", s.Rerun)
	}
}

func TestCasesBeatText(t *testing.T) {
	cases := failedIn(`<testsuite><testcase classname="tests.test_a" name="test_b"><failure message="assert 0">tests/test_a.py:7: AssertionError</failure></testcase></testsuite>`)
	job := analyze(t, "error: something else\n", Options{Failed: true, Cases: cases})
	if s := job.Signatures[0]; len(job.Signatures) != 1 || s.Text != "tests.test_a.test_b: assert 0" || s.Location() != "tests/test_a.py:7" {
		t.Error(summarize("", job))
	}
	job = analyze(t, compileError+"FAILED tests/test_a.py::test_b - assert 0\n", Options{Cases: cases})
	if s := job.Signatures[0]; len(job.Signatures) != 2 || s.Rerun != "pytest tests/test_a.py::test_b" || s.LogLine != 2 {
		t.Error(summarize("", job))
	}
}

func TestTheCasesOfARealRunAddNothingThatItsLogHas(t *testing.T) {
	failed := func(id, message string) testrun.Case {
		return testrun.Case{Name: testrun.Name{ID: id}, Outcome: testrun.Failed, Message: message}
	}
	const mocha = "  0 passing (2ms)\n  1 failing\n\n  1) cart\n       with a card\n         pays:\n     Error: declined\n" +
		"      at Context.<anonymous> (test/cart.js:5:11)\n"
	for log, cases := range map[string][]testrun.Case{
		mocha: {failed("cart > with a card > pays", "declined")},
		"invalid argument \"x\" for flag\nFAIL\tshop\t0.01s\n":                                                 {failed("TestFlags", "")},
		"--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/b (0.00s)\n        a_test.go:3: no\nFAIL\tshop\t0.01s\n": {failed("TestA/b", "no"), failed("TestA", "trying")},
	} {
		alone, joined := analyze(t, log, Options{Failed: true}), analyze(t, log, Options{Failed: true, Cases: cases})
		if len(joined.Signatures) != 1 || joined.Signatures[0].ID != alone.Signatures[0].ID {
			t.Errorf("%s%s", summarize("alone", alone), summarize("joined", joined))
		}
	}
}

func TestBareNamesAreLookedUpWhereConventionPutsThem(t *testing.T) {
	tree := fstest.MapFS{"tax/cart_test.go": {}, "cart_test.go": {}, "src/test/java/shop/CartTest.java": {}, "build.gradle": {}}
	for log, want := range map[string]string{
		"--- FAIL: TestSum (0.00s)\n    cart_test.go:9: no\nFAIL\texample.com/shop/tax\t0.1s\n":                    "tax/cart_test.go: go test",
		"--- FAIL: TestSum (0.00s)\n    cart_test.go:9: no\nFAIL\texample.com/shop\t0.1s\n":                        "cart_test.go: go test",
		"CartTest > adds() FAILED\n    java.lang.AssertionError\n        at shop.CartTest.adds(CartTest.java:9)\n": "src/test/java/shop/CartTest.java: gradle test",
	} {
		if s := cause(t, log, Options{Tree: tree}); !strings.HasPrefix(s.File+": "+s.Rerun, want) {
			t.Errorf("got %s and %s, want %s", s.File, s.Rerun, want)
		}
	}
}

func TestTheEvidenceHoldsNeitherForeignFramesNorRepeats(t *testing.T) {
	_, logs := recordedLogs(t)
	for name, unwanted := range map[string]string{"go-panic": "testing.tRunner", "cargo-panic": "unwrap_failed", "vitest-unhandled": "node_modules", "maven-compile": "Help 1"} {
		if s := cause(t, logs[name], Options{Root: "/repo"}); !strings.Contains(logs[name], unwanted) || strings.Contains(s.Evidence, unwanted) {
			t.Errorf("%s:\n%s", name, s.Evidence)
		}
	}
}
