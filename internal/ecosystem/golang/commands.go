package golang

import (
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
)

func commands() detect.Commands {
	return detect.Commands{
		"go-test-fast":      "go test, gotestsum, richgo test, gotest",
		"go-lint":           "go vet, golangci-lint run",
		"formatter":         "gofmt, gofumpt, goimports, golangci-lint fmt --diff, golangci-lint fmt -d",
		"go-mod-tidy-check": "go mod tidy -diff",
		"gosec-scan":        "gosec",
		detect.Tests:        "ginkgo",
		detect.Lints: `staticcheck, revive, golint, errcheck, ineffassign, misspell, deadcode, go mod verify,
			goreleaser check, buf lint, go-licenses check`,
		detect.Compiles:  "go build",
		detect.Builds:    "go build -o, go test -c",
		detect.Generates: "go generate, buf generate, protoc, sqlc generate, templ generate, mockery, mockgen, stringer",
		detect.Rewrites: `go fmt, go fix, go mod tidy, go mod vendor, go work sync, gofmt -w, gofumpt -w, goimports -w,
			golangci-lint fmt`,
		detect.Idles: `go version, go env, go list, go mod download, go tool cover, go tool covdata, go-junit-report,
			tparse, gocovmerge, gocover-cobertura, golangci-lint version, golangci-lint config`,
		detect.Installs:  "go install, go get, go env -w, go clean",
		detect.Publishes: "goreleaser, ko, goveralls",
		detect.Measures:  "go test -bench*, go test -fuzz*, benchstat",
		detect.Asks:      "govulncheck",
	}
}

var menders = []detect.Mender{
	{Fits: "gofmt, gofumpt, goimports, $" + check.ProgramVariable + " builtin gofmt", Drops: "-l -d -w", Adds: "-w"},
	{Fits: "golangci-lint fmt", Drops: "-d --diff"},
	{Fits: "golangci-lint run", Adds: "--fix", Signs: strings.Fields(
		`(gofmt) (gofumpt) (goimports) (gci) (golines) (misspell) (whitespace) (godot) (dupword) (nlreturn) (wsl
		(modernize) (intrange) (copyloopvar) (perfsprint) (usestdlibvars) (testifylint) (importas) (tagalign)`)},
	{Fits: "go mod tidy", Drops: "-diff", Creates: true},
}

// adapt has a `go test` of CI report its events, and leaves out what only measures, since that would keep packages
// from being reused.
func adapt(a detect.Adopted) {
	words := a.Words
	if words[0] == "gotestsum" {
		arguments := []string{"./..."}
		if at := slices.Index(words, "--"); at >= 0 {
			arguments = words[at+1:]
		}
		if !detect.Mentions(a.Check.Run, "--packages", "--raw-command", "--rerun-fails") {
			words = append([]string{"go", "test"}, arguments...)
		}
	}
	switch start := strings.Join(words[:min(2, len(words))], " "); {
	case start == "golangci-lint run":
		a.Check.Run = strings.Replace(a.Check.Run, start, start+" --allow-parallel-runners", 1)
		a.Check.Env["GOLANGCI_LINT_CACHE"] = "${" + check.ResultsVariable + "}"
	case start == "go test" && a.RunsTests:
		arguments := strings.Join(withoutMeasuring(words[2:]), " ")
		a.Check.Run, a.Check.Reader = detect.HelperCommand+"go-test go -json "+arguments, testReader
		a.Check.Manual, a.Check.Exclusive = "go test "+arguments, project{a.Project}.goBuildTurn()
	case a.Check.Reader == testReader: // which reads only events
		a.Check.Reader = reading.Unknown
	}
}

// withoutBenchmarks returns the tests that `go test -bench` runs first. With -run, the aim is mostly to run none.
func withoutBenchmarks(words []string) []string {
	has := func(flag string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return flagOf(word) == flag })
	}
	if len(words) < 2 || words[0] != "go" || words[1] != "test" || !has("bench") || has("run") || has("test.run") {
		return nil
	}
	return withoutFlags(words, "benchmem", "bench benchtime count cpuprofile memprofile")
}

func withoutMeasuring(arguments []string) []string {
	if at := len(arguments) - 2; at >= 0 && arguments[at] == "-args" && strings.Contains(arguments[at+1], "gocoverdir") {
		arguments = arguments[:at]
	}
	return withoutFlags(arguments, "cover v json", "coverprofile covermode coverpkg")
}

// flagOf returns the name of a flag, and "" for another word.
func flagOf(word string) string {
	if !strings.HasPrefix(word, "-") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	return name
}

// withoutFlags drops switches, and settings with their values.
func withoutFlags(arguments []string, switches, settings string) (kept []string) {
	for i := 0; i < len(arguments); i++ {
		if arguments[i] == "-args" {
			return append(kept, arguments[i:]...)
		}
		switch name := flagOf(arguments[i]); {
		case detect.IsAmong(name, settings):
			if !strings.Contains(arguments[i], "=") {
				i++
			}
		case !detect.IsAmong(name, switches):
			kept = append(kept, arguments[i])
		}
	}
	return kept
}
