package node

import (
	"testing"

	"actiond/internal/ecosystem/detect"
)

func TestAScriptIsChangedOnlyIfItCanStillFail(t *testing.T) {
	const asWritten = "npm run lint"
	for script, want := range map[string]string{
		"prettier --write .":                         "prettier --check .",
		"npx prettier@3 -w 'a  b' && eslint --fix":   "npx prettier@3 --check 'a  b' && eslint",
		"prettier --check --write=true .":            "prettier --check .",
		"A=1 node_modules/.bin/stylelint --fix a":    "A=1 node_modules/.bin/stylelint a",
		"biome check --write --unsafe":               "biome check",
		"dprint fmt":                                 "dprint check",
		"uv run ruff check --fix":                    "uv run ruff check --no-fix",
		"tsc -w --noEmit >log":                       "tsc --noEmit >log",
		"vitest watch":                               "vitest run",
		"ng test":                                    "ng test --watch=false",
		"xo --fix; tsc | cat":                        "sh -c 'xo; tsc | cat'",
		"npm run format && tsc":                      "sh -c '( prettier --check . ) && tsc'",
		"eslint --fix --fix-type layout":             asWritten,
		"node format.js --write":                     asWritten,
		"oxlint --fix":                               asWritten,
		"node run.js prettier --write":               asWritten,
		"npm run print -- --write":                   asWritten,
		"npm run format src":                         asWritten,
		`concurrently "prettier --write ." "tsc -b"`: asWritten,
		"echo 'use --fix to mend'; jest -w 2":        asWritten,
		"nodemon --watch src":                        asWritten,
		"prettier --write '":                         asWritten,
	} {
		pkg := nodePackage{catalog: &detect.Catalog{}, Scripts: map[string]any{
			"lint": script, "format": "prettier --write .", "print": "prettier .",
		}}
		if got := pkg.command("npm", "lint"); got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}
