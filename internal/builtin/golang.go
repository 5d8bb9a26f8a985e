package builtin

import (
	"context"
	"slices"
	"strings"

	"actiond/internal/check"
	"actiond/internal/git"
)

func detectGo(_ context.Context, tree *git.Tree, suite *check.Suite) error {
	if !tree.Has("go.mod") {
		return nil
	}
	goTool := check.Tool{Name: "go", Install: "install Go from https://go.dev/dl"}

	lint := check.New("go-lint", check.Lint, "go vet ./...")
	lint.Tools, lint.Reader = []check.Tool{goTool}, "go"
	if slices.ContainsFunc([]string{".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"}, tree.Has) {
		lint.Run = "golangci-lint run --allow-parallel-runners ./..."
		lint.Tools = append(lint.Tools, check.Tool{
			Name:    "golangci-lint",
			Install: "the project has its configuration: install it, or put `checks: {go-lint: go vet ./...}` in .actiond.yml",
		})
	}

	test := check.New("go-test-fast", check.Test, "go test -short -json ./...")
	test.Tools, test.Reader, test.ForcedRun = []check.Tool{goTool}, "go-test", "go test -short -json -count=1 ./..."
	if !slices.ContainsFunc(tree.Files, func(file git.File) bool { return strings.HasSuffix(file.Path, "_test.go") }) {
		test.Skip = "the project has no tests"
	}

	if tree.Has("go.sum") && !tree.Has("vendor/modules.txt") {
		// Fetches just what the build needs, and leaves every complaint to the checks.
		download := check.Setup{Name: "go-download", SelfContained: true, Command: check.Command{
			Run: "go list -e -deps -test ./... >/dev/null || true", Inputs: []string{"go.mod", "go.sum"},
			Tools: []check.Tool{goTool}, Timeout: check.DefaultTimeout,
		}}
		suite.Setups = append(suite.Setups, download)
		lint.Setups, test.Setups = []string{download.Name}, []string{download.Name}
	}
	suite.Checks = append(suite.Checks, lint, test)
	return nil
}
