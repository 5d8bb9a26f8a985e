package diagnose

import (
	"strings"
	"testing"
)

func TestARerunStartsTheToolAsTheCheckDoes(t *testing.T) {
	const (
		pytest = "FAILED tests/test_a.py::test_sum - assert 2 == 3\n"
		mocha  = "\n  1 failing\n\n  1) adds:\n     Error: no sum\n"
		maven  = "[ERROR] /repo/Cart.java:[3,13] cannot find symbol\n"
	)
	unittest := "FAIL: test_sum (test_a.Sums.test_sum)\n" + strings.Repeat("-", 70) + "\nAssertionError: 2 != 3\n"
	for _, c := range []struct{ command, log, want string }{
		{"PYTHONPATH=src python3 -m pytest --cov", pytest, "PYTHONPATH=src python3 -m pytest tests/test_a.py::test_sum"},
		{"pytest --doctest-modules src", pytest, "pytest --doctest-modules tests/test_a.py::test_sum"},
		{"uv run pytest", pytest, "uv run pytest tests/test_a.py::test_sum"},
		{"tox -e pytest", pytest, "pytest tests/test_a.py::test_sum"},
		{"python3 -m unittest discover -s t", unittest, "python3 -m unittest discover -s t -k test_a.Sums.test_sum"},
		{"python3 -m unittest && make", unittest, "python -m unittest test_a.Sums.test_sum"},
		{"./mvnw -B test", maven, "./mvnw test-compile"},
		{"npm run test", "> nyc mocha -r ./setup 'spec/**/*.js' && eslint .\n" + mocha, "npx mocha -r ./setup 'spec/**/*.js' -g adds"},
		{"npm run test", "> mocha $(touch x)\n" + mocha, "npx mocha -g adds"},
		{"npm run test", "> cross-env TZ=Asia/Tokyo mocha spec\n" + mocha, "TZ=Asia/Tokyo npx mocha spec -g adds"},
		{"npm run test", "> MODE=a mocha && MODE=b mocha\n" + mocha, "npm run test"},
		{"npm run test", "> cross-env TZ=UTC npm run unit\n> mocha\n" + mocha, "npm run test"},
		{"npm run test", "> MODE=a rollup -c && mocha\n" + mocha, "npx mocha -g adds"},
	} {
		if got := cause(t, c.log, Options{Command: c.command, Root: "/repo", Failed: true}).Rerun; got != c.want {
			t.Errorf("%s: got %q, want %q", c.command, got, c.want)
		}
	}
}

func TestARerunKeepsWhatMakesTheCheckFail(t *testing.T) {
	for _, c := range []struct{ command, dir, log, want string }{
		{"go test -tags=db,slow ./...", "", "--- FAIL: TestSum (0.00s)\n", "go test -tags=db,slow ./... -run '^TestSum$'"},
		{"npm run check", "", "> vue-tsc --noEmit\na.vue(1,2): error TS2304: no\n", "npx vue-tsc --noEmit"},
		{"tsc --build", "", "a.ts(1,2): error TS2304: no\n", "npx tsc --build"},
		{"python3 manage.py test", "", "FAIL: test_sum (shop.tests.Sum.test_sum)\n" + strings.Repeat("-", 70) + "\nAssertionError: no\n", "python3 manage.py test shop.tests.Sum.test_sum"},
		{"go vet ./...", "api", "../lib/a.go:1:2: undefined: total\n", "cd api && go vet ./..."},
	} {
		if s := cause(t, c.log, Options{Command: c.command, Dir: c.dir, Files: []string{"lib/a.go"}}); s.Rerun != c.want {
			t.Errorf("got %s, want %s", s.Rerun, c.want)
		}
	}
}

func TestOnlyHostedCIIsToldToRerunWithGh(t *testing.T) {
	for command, hosted := range map[string]bool{"": true, "cargo test": false} {
		hint := cause(t, "curl: (6) Could not resolve host: example.com\n", Options{Command: command, Failed: true}).Hints[0]
		if strings.Contains(hint, "gh run") != hosted {
			t.Errorf("%q: got %q", command, hint)
		}
	}
}

func TestAFindingNamesNoPathIntoTheWorkspace(t *testing.T) {
	s := cause(t, "Error: cannot open /ws/app/a.json\n    at load (/ws/app/a.js:3:9)\n", Options{Command: "node a.js", Root: "/ws/app", Failed: true})
	if s.Text != "Error: cannot open a.json" || !strings.Contains(s.Evidence, "at load (a.js:3:9)") {
		t.Errorf("got %q in %q", s.Text, s.Evidence)
	}
}

func TestPnpmsPrefixForTheTopPackageHidesNoPlace(t *testing.T) {
	const log = ". test:types$ tsc\n. test:types: src/a.ts(4,2): error TS2304: Cannot find name 'tax'.\n"
	s := cause(t, log, Options{Command: "pnpm run test", Failed: true})
	if s.File != "src/a.ts" || s.Line != 4 || strings.Contains(s.Text, "test:types") ||
		!strings.HasPrefix(s.Rerun, "npx tsc") {
		t.Errorf("got %+v", s)
	}
}
