// Package golang describes Go.
package golang

import (
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/git"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "go", Manifests: []string{"go.mod"}, Tags: map[string]string{"go.mod go.work": "go"},
			Checks: checks, Conventions: conventions, Find: find, Complete: complete,
			Shares: map[string][]string{"coverage_report": {"go"}, "security_scan": {"go"}},
			Audits: []detect.Audit{{Mention: "govulncheck", Run: "govulncheck ./...", Tool: "govulncheck"}},
			Tools: map[string]string{
				"go":            "install Go from https://go.dev/dl",
				"gofmt":         "it comes with Go; put the bin folder of `go env GOROOT` on PATH",
				"golangci-lint": "the project has its configuration: install it, or put `checks: {go-lint: go vet ./...}` in .actiond.yml",
				"gosec":         "the project uses it: go install github.com/securego/gosec/v2/cmd/gosec@latest",
				"govulncheck":   "the project uses it: go install golang.org/x/vuln/cmd/govulncheck@latest",
			},
		},
		Readers: readers(),
		Helpers: []helper.Command{
			{Name: "gofmt", Run: gofmt}, {Name: "go-test", MinArgs: 1, Run: runTests}, {Name: "go-build", MinArgs: 1, Run: build},
		},
	}
}

var checks = []detect.Definition{
	{
		Name: "go-lint", Kind: check.Lint, Profiles: detect.Everyday,
		Description: "golangci-lint where it is configured, else go vet",
	},
	{Name: "go-test-fast", Kind: check.Test, Profiles: detect.Everyday, Description: "go test -short"},
	{
		Name: "go-mod-tidy-check", Kind: check.Report, Profiles: detect.Thorough,
		Description: "Fails when go mod tidy would change go.mod or go.sum",
	},
	{Name: "go-race", Kind: check.Test, Profiles: detect.Thorough, Description: "All Go tests under the race detector"},
	{
		Name: "gosec-scan", Kind: check.Report, Profiles: detect.Thorough,
		Description: "gosec, failing on findings of high severity",
	},
	{
		Name: "go-build", Kind: check.Build, Profiles: detect.Release, On: detect.OnTag,
		Description: "Builds each main package for Linux, macOS and Windows",
	},
}

var conventions = []detect.Convention{{
	Name: "go-tests", What: "Go", Extensions: []string{".go"}, Anywhere: []string{"*_test"}, Run: "go test ./...",
	Runners: []string{"go test", "gotestsum", "ginkgo"}, Example: "cart/cart_test.go",
}}

func complete(tree *git.Tree, suite *check.Suite) {
	found := slices.ContainsFunc(tree.Files, func(file git.File) bool { return strings.HasSuffix(file.Path, "go.mod") })
	for i, c := range suite.Checks {
		suite.Checks[i].GuardGo = found && c.HasCommand()
	}
}
