package diagnose

import (
	"strings"
	"testing"
)

func TestAWrapperGivesWayToItsCause(t *testing.T) {
	for _, c := range []struct{ log, want string }{
		{"Error: cannot start\n\nCaused by:\n    0: reading the settings\n    1: no port is given\n", "caused by no port is given"},
		{"* What went wrong:\nA problem occurred.\n> Could not start.\n   > no port is given\n> Another\n", "caused by no port is given"},
		{"FATAL ERROR: JavaScript heap out of memory\n 1: 0xb8 node::Abort()\n\nAborted (core dumped)\n", "out of memory"},
		{"error: the lock is stale,\n    because shop has changed\n", "stale, because shop has changed"},
		{"ERROR db: the host did not answer (after 3 tries\n)\nERROR db: giving up, as nothing could be done\n", "did not answer"},
		{" FAIL  a.test.js > f > one\n FAIL  a.test.js > f > two\nAssertionError: no sum\n ❯ a.test.js:2:5\n", "f > one: AssertionError: no sum"},
		{"  × Failed to build `old==1.0`\n  ╰─▶ Call to `build_wheel` failed\n\n      Traceback (most recent call last):\n" +
			"        File \"<string>\", line 5, in <module>\n      ModuleNotFoundError: No module named 'imp'\n", "old==1.0"},
	} {
		if got := cause(t, c.log, Options{Failed: true}).Text; !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q in it", got, c.want)
		}
	}
}

func TestThePlaceIsInTheProject(t *testing.T) {
	const cleanup = "--- FAIL: TestSum (0.00s)\n    sum_test.go:4: starting\n    testing.go:90: cleanup failed\n"
	for _, c := range []struct {
		log, want string
		files     []string
	}{
		{cleanup, "sum_test.go:4", nil},
		{cleanup, "testing.go:90", []string{"sum_test.go", "testing.go"}},
		{"TypeError: no sum\n    at add (<rootDir>/src/sum.js:3:9)\n", "src/sum.js:3", nil},
		{"TypeError: no sum\n    at add (app/(shop)/[id]/page.tsx:3:9)\n", "app/(shop)/[id]/page.tsx:3", nil},
		{"Error: no sum\n    at add (webpack://shop/./src/sum.js:3:9)\n", "src/sum.js:3", nil},
		{"ERROR: conf/shop.toml: no value (at line 6, column 17)\n", "conf/shop.toml:6", nil},
		{"${SRC_DIR}/sum.c:3:1: error: no sum\n", "sum.c:3", nil},
		{"#4 0.1 E: Unable to locate package libsum\n------\nci/Dockerfile.test:7\n------\n", "ci/Dockerfile.test:7", nil},
	} {
		if got := cause(t, c.log, Options{Failed: true, Files: c.files}).Location(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAGuessHasNoHint(t *testing.T) {
	for _, command := range []string{"./ci", "npm install"} {
		if hints := cause(t, "error: the moon is out\n", Options{Command: command, Failed: true}).Hints; hints == nil || len(hints) > 0 {
			t.Errorf("%s: got %#v", command, hints)
		}
	}
}
