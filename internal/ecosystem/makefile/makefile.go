// Package makefile describes make.
package makefile

import (
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "make", TestTools: []string{"docker"}, Checks: checks, Find: find,
			Tools: map[string]string{"make": "install make"},
			Tasks: []*detect.TaskFile{{Programs: []string{"make", "gmake"}, Tasks: targetsCalled}},
		},
		Readers: map[string]reading.Format{testReader: {
			Scans: []reading.Scan{findIdleMake}, Vacuous: []string{"No tests were found!!!", "Result: NOTESTS"},
			Unsure: true, Reporters: true, Reports: true,
			Advice: "give the target a recipe that finds them, and list it under .PHONY",
		}},
		Guard: spec.Guard{
			Settings: []string{`(gnu)?makefile|[^/]*\.mk`}, Narrows: []string{`^\.IGNORE`},
			Recipes: map[string]spec.Recipes{"make": {File: "Makefile", Commands: asShell, Targets: fileTargets}},
		},
	}
}

const testReader = "make"

var makefiles = []string{"GNUmakefile", "makefile", "Makefile"}

var checks = []detect.Definition{
	{
		Name: "make-test", Kind: check.Test, Opaque: true,
		Description: "make test, where no other built-in runs the tests",
	},
}

func findIdleMake(t *reading.Tally, line string) {
	t.Empty = t.Empty || strings.HasPrefix(line, "make: ") &&
		detect.Mentions(line, "test' is up to date", "Nothing to be done for 'test'", "Nothing to be done for `test'")
}
