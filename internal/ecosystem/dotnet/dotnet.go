// Package dotnet describes .NET.
package dotnet

import (
	"cmp"
	"path"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/match"
)

const testReader = "dotnet"

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "dotnet", Checks: checks, Conventions: conventions,
			Tools: map[string]string{"dotnet": "install the .NET SDK"},
			Commands: detect.Commands{
				"dotnet-tests":   "dotnet test",
				detect.Lints:     "dotnet format --verify-no-changes",
				detect.Builds:    "dotnet build, dotnet restore, dotnet pack",
				detect.Installs:  "dotnet tool install, dotnet workload",
				detect.Publishes: "dotnet nuget push, nuget push",
			},
		},
		Readers: reading.OfTotals(testReader, countTests, reading.Format{
			Obstacles: []string{"error NU1301", "error NU1101", "error NETSDK1045", "You must install or update .NET"},
			Empty:     []string{"No test is available in"},
			Advice:    "look at the project's test adapter, and at skipped tests",
			Finish: func(t *reading.Tally, _ reading.Ending) {
				t.Counted = true
			}, // it passes in silence without an adapter
		}),
		Variables: spec.Variables{Passed: []string{"DOTNET_ROOT", "NUGET_PACKAGES"}},
	}
}

var checks = []detect.Definition{{Name: "dotnet-tests", Kind: check.Test, Languages: []string{"dotnet"},
	Description: "dotnet test"}}

var conventions = []detect.Convention{
	{
		Name: "dotnet-tests", What: ".NET", Extensions: []string{".csproj", ".fsproj", ".vbproj"},
		Anywhere: []string{"*Test", "*Tests", "*.Specs", "*.tests", "tests"}, Run: "dotnet test {file}",
		Runners: []string{"dotnet test"}, Example: "tests/Shop.Tests/Shop.Tests.csproj",
		Adapt: runTests,
	},
}

// runTests takes every test project beside and below the one found, as a solution would.
func runTests(p *detect.Project, c *check.Check) {
	c.Run = ""
	for _, file := range p.Tree.Under(p.Dir) {
		isProject := detect.EndsIn(".csproj", ".fsproj", ".vbproj")(file.Path)
		if isProject && detect.Owns(p.Dir, nil, p.IsSideFolder, file.Path) &&
			strings.Contains(strings.ToLower(path.Base(file.Path)), "test") {
			c.Run += "dotnet test " + shell.Quote("./"+detect.Relative(file.Path, p.Dir)) + "\n"
		}
	}
	c.Run = cmp.Or(strings.TrimSpace(c.Run), "dotnet test")
	c.Reader, c.Tools, c.Exclusive = testReader, p.Tools("dotnet"), "dotnet"
	c.Env = map[string]string{"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_CLI_UI_LANGUAGE": "en",
		"MSBUILDDISABLENODEREUSE": "1"}
}

func countTests(t *reading.Tally, line string) {
	if n := match.Groups(`^\w+! +- Failed: +(\d+), Passed: +\d+, Skipped: +(\d+), Total: +(\d+)`, line); n != nil {
		t.AddTotals(reading.Number(n[3]), reading.Number(n[1]), reading.Number(n[2]))
	}
}
