package plan

import (
	"slices"
	"strings"
	"testing"
)

func TestPnpmsOwnSetUpStrandsNoTest(t *testing.T) {
	files := with(nil, "a.test.js", "", "package.json", `{"scripts": {"unit": "jest"}}`, workflowFile,
		workflowOf("{uses: pnpm/setup@v1, with: {runtime: node@26}}", "pnpm ci", "npm run unit"))
	suite := suiteOf(t, files)
	if got := detectIn(t, files); !slices.Equal(got, []string{"web-test: npm run unit"}) {
		t.Errorf("got %q", got)
	}
	if len(suite.Pins) != 1 || suite.Pins[0].Program != "node" || suite.Pins[0].Version != "26" {
		t.Errorf("got the pins %+v", suite.Pins)
	}
}

func TestAScriptNeitherAuditsNorPublishes(t *testing.T) {
	const audit = " (package.json): it asks a service, whose answer changes"
	for scripts, want := range map[string][]string{
		`"test": "jest", "posttest": "npx npm@'>=10' audit"`: {"web-test: jest", "- npx npm@'>=10' audit" + audit},
		`"test": "npm run scan && jest", "scan": "yarn audit"`: {
			"web-test: sh -c '( true ) && jest'", "- yarn audit" + audit,
		},
		`"pretest": "prettier -w gen", "test": "jest && codecov"`: {"web-test: npm run pretest && ( jest && true )"},
		`"test": "jest", "posttest": "tsc && gh-pages -d out"`:    {"web-test: ( jest ) && ( tsc && true )"},
		`"test": "jest", "lint": "npm audit"`:                     {"web-test: npm run test"},
		`"test": "jest && npm publish --dry-run && rsync -a a b"`: {"web-test: npm run test"},
		`"test": "firebase emulators:exec jest"`:                  {"web-test: npm run test"},
	} {
		got := detectIn(t, with(nil, "a.test.js", "", "package.json", `{"scripts": {`+scripts+`}}`))
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", scripts, got, want)
		}
	}
}

func TestASetUpIsIntroducedByWhatItInstalls(t *testing.T) {
	suite := suiteOf(t, with(pythonTree, "requirements.txt", "six"))
	planned := Plan{Setups: []Setup{{Setup: suite.Setups[0]}}}
	if got := planned.Introduction().Setups[0].Runs; !strings.HasPrefix(got, "python3 -m venv") {
		t.Errorf("got %s", got)
	}
}

func TestAnInstallDependsOnGitOnlyThroughScriptsThatItStarts(t *testing.T) {
	for scripts, want := range map[string]bool{
		`"authors": "git shortlog", "publish": "git push", "lint": "eslint *.js"`: false,
		`"authors": "git shortlog", "prepare": "npm run build", "build": "tsc"`:   false,
		`"prepublish": "is-latest", "test": "git diff", "prepack": "git tag"`:     false,
		`"postinstall": "git describe"`:                                           true,
		`"prepare": "npm run build", "build": "tsc", "prebuild": "git describe"`:  true,
		`"prepare": "run-s make:*", "make:stamp": "git describe"`:                 true,
		`"prepare": "pnpm run /^make/", "make:stamp": "git describe"`:             true,
	} {
		install := scanner{command: "npm install --no-package-lock"}
		text := install.commandsOf("package.json", []byte(`{"scripts": {`+scripts+`}}`))
		if got := strings.Contains(text, "git"); got != want {
			t.Errorf("%s: got %q", scripts, text)
		}
	}
}
