// Package scripts describes shell scripts.
package scripts

import (
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/match"
)

const testReader = "bats"

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "shell", Checks: checks, Conventions: conventions, Find: find,
			Tools: map[string]string{"bats": "install bats-core",
				"shellcheck": "the project has its configuration: install ShellCheck"},
			Menders: []detect.Mender{{Fits: "shfmt", Drops: "-d --diff -l -w", Adds: "-w"}},
			Commands: detect.Commands{
				"bats-tests": "bats", "shellcheck": "shellcheck", detect.Tests: "shellspec, prove",
				detect.Lints: "shfmt -d, bash -n, sh -n, checkbashisms", detect.Rewrites: "shfmt -w",
			},
		},
		Readers: map[string]reading.Format{
			testReader: {Scans: []reading.Scan{countTests}, Advice: "look at the skipped tests"},
		},
		Guard: spec.Guard{Settings: []string{`\.shellcheckrc`}},
	}
}

var checks = []detect.Definition{
	{Name: "bats-tests", Kind: check.Test, Languages: []string{"shell"}, Description: "Bats"},
	{Name: "shellcheck", Kind: check.Lint, Languages: []string{"shell"},
		Description: "ShellCheck, where it is configured"},
}

var conventions = []detect.Convention{
	{
		Name: "bats-tests", What: "Bats", Extensions: []string{".bats"}, Anywhere: []string{"*"},
		Run: "bats -r {folder}", Runners: []string{"bats"}, Example: "test/cli.bats",
		Adapt: runBats,
	},
	{
		Name: "shell-tests", What: "shell", Extensions: []string{".sh", ".bash", ".zsh"},
		Anywhere: []string{"*.test", "*_spec"}, InTests: []string{"test_*", "test-*", "*_test", "*-test", "*_tests"},
		Loose: true, YieldsTo: []string{"cmake-tests", "meson-tests"},
		Run: "bash {file}", Runners: []string{"shellspec", "shunit2", "bashunit", "bash_unit", "zunit"},
		Interpreters: []string{"sh", "bash", "dash", "zsh"}, Example: "tests/test_cli.sh",
	},
}

func find(d *detect.Detector) {
	if d.Has("", ".shellcheckrc") {
		const run = "git ls-files -z '*.sh' '*.bash' | xargs -0 -r shellcheck --format gcc"
		d.NewProject("").Add("shellcheck", run, reading.Linter, "shellcheck")
	}
}

// runBats leaves out the folders below, which often hold the tests of Bats's own libraries.
func runBats(p *detect.Project, c *check.Check) {
	c.Reader, c.Tools = testReader, p.Tools("bats")
	isLibrary := func(file string) bool {
		return detect.Mentions(file, "bats-support", "bats-assert", "bats-core", "/bats/")
	}
	if p.AnyFile(p.Dir, nil, nil, isLibrary) {
		c.Run = strings.Replace(c.Run, " -r ", " ", 1)
	}
}

func countTests(t *reading.Tally, line string) {
	switch result := match.Groups(`^(?:(not )?ok \d+ .*?( # skip.*)?|1\.\.\d+)$`, line); {
	case result == nil:
	case line[0] == '1':
		t.Counted = true
	case result[1] != "":
		t.Add("failed", 1)
	case result[2] != "":
		t.Add("skipped", 1)
	default:
		t.Add("passed", 1)
	}
}
