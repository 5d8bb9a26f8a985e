// Package golang describes Go.
package golang

import (
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/sandbox"
	"actiond/internal/sys/toolchain"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "go", Manifests: []string{"go.mod"}, Tags: map[string]string{"go.mod go.work": "go"},
			TestTools: []string{"go test", "gotestsum"},
			Checks:    checks, Conventions: conventions, Find: find, Trace: "go.mod",
			Commands: commands(), Launchers: "go run, go tool", Adapt: adapt, Menders: menders,
			Unmeasured: withoutBenchmarks,
			Shares:     map[string][]string{"coverage_report": {"go"}, "security_scan": {"go"}},
			Audits:     []detect.Audit{{Mention: "govulncheck", Run: "govulncheck ./...", Tool: "govulncheck"}},
			Tools: map[string]string{
				"go":    "install Go from https://go.dev/dl",
				"gofmt": "it comes with Go; put the bin folder of `go env GOROOT` on PATH",
				"golangci-lint": "the project has its configuration: install it, " +
					"or put `checks: {go-lint: go vet ./...}` in .actiond.yml",
				"gosec":       "the project uses it: go install github.com/securego/gosec/v2/cmd/gosec@latest",
				"govulncheck": "the project uses it: go install golang.org/x/vuln/cmd/govulncheck@latest",
			},
		},
		Readers: readers(),
		Helpers: []helper.Command{
			{Name: "gofmt", Run: gofmt}, {Name: "go-build", MinArgs: 1, Run: build},
			{Name: "go-test", MinArgs: 1, Run: runTests}, {Name: "go-learn", MinArgs: 1, Run: learnTests},
			{Name: "go-cache", MinArgs: 2, Run: serveCache}, {Name: "go-compile", MinArgs: 2, Run: compile},
		},
		Variables: spec.Variables{
			Passed: strings.Fields(`
				GOROOT GOPATH GOBIN GOCACHE GOMODCACHE GOTMPDIR GOENV GOFLAGS GOWORK GOTOOLCHAIN GOOS GOARCH GOAMD64
				GOARM GOARM64 GOEXPERIMENT GODEBUG GOFIPS140 GO111MODULE GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB
				GOINSECURE GOVCS CGO_* GOLANGCI_LINT_CACHE GOENV_ROOT GOENV_VERSION`),
			Downloads: []string{"GOAUTH"}, SearchPaths: []string{"GOWORK"}, Sources: map[string]string{"go": "GOWORK"},
			Unwritable: []string{"GOTMPDIR"}, Salts: map[string]string{"GODEBUG": salt},
		},
		Prepare: []func(*spec.Launch) error{bypassCache, nameTests, offerPackages},
		Observing: spec.Observing{
			Scratch: []environ.Files{
				{In: "$GOCACHE", Names: "."}, {In: "%cache", Names: "go-build golangci-lint"},
				{In: "$GOLANGCI_LINT_CACHE", Names: "."}, {In: "%config", Names: "go/telemetry"},
			},
			Sources: map[string][]string{
				"go": strings.Fields(`
					.go .c .cc .cpp .cxx .m .h .hh .hpp .hxx .f .F .for .f90 .s .S .sx .swig .swigcxx .syso`),
			},
		},
		Tools: toolchain.Signs{
			Pins: []string{".go-version"}, Managers: []string{"$GOENV_ROOT|~/.goenv"},
			Settings: []environ.Files{{In: settingsFile, Names: "."}, {In: "$GOROOT", Names: "VERSION"}},
			Versions: map[string]string{"go": "version"},
		},
		Sandbox: sandbox.Places{
			Needs:  []environ.Files{{In: "~", Names: "sdk"}, {In: "%config", Names: "go"}},
			Stored: []func(environ.Env) environ.Env{storedSettings},
			Caches: []sandbox.Cache{
				{Program: "go", Variable: "GOPATH", Default: "~/go"},
				{Program: "go", Variable: "GOMODCACHE", Default: "$GOPATH/pkg/mod|~/go/pkg/mod", Borrow: borrowModules},
				{Program: "go", Variable: "GOCACHE", Default: "%cache/go-build", Borrow: borrowBuilds},
				{Program: "golangci-lint", Variable: "GOLANGCI_LINT_CACHE", Default: "%cache/golangci-lint"},
			},
			Shared: []environ.Files{
				{In: "$GOCACHE", Names: "."}, {In: "$GOMODCACHE", Names: "."},
				{In: "%cache", Names: "go-build golangci-lint"},
				{In: "$GOPATH|~/go", Names: "pkg/mod pkg/sumdb"},
			},
		},
		Files:     spec.Files{LocalPaths: []string{"go.mod", "go.work"}, ExactPaths: []string{"go.mod", "go.work"}},
		Diagnosis: diagnosis(),
		Guard: spec.Guard{
			Settings: []string{`\.golangci\.\w+|staticcheck\.conf|go\.work`}, Launchers: []string{"go", "run"},
			Narrows: []string{`test.*[\s"']-(run|skip)[\s="']`}, Skips: []string{`\b[tb]b?\.Skip(f|Now)?\(`},
			Manifests: map[string]spec.Manifest{"go.mod": {Bounds: true, Swaps: `^replace\b|=>\s*\.|^ignore\b`}},
		},
		Programs: [][2]string{{"go", "to check Go projects"}, {"golangci-lint", "to lint Go with more than `go vet`"}},
		Runtimes: map[string]string{"go.mod go.sum": "go"},
		Stacks:   []string{"go"},
		Frameworks: map[string]map[string]string{
			"go.mod": {"gin": "gin-gonic/gin", "echo": "labstack/echo", "fiber": "gofiber/fiber",
				"cobra": "spf13/cobra"},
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
