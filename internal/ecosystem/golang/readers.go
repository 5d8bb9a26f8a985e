package golang

import (
	"path/filepath"
	"strings"

	"actiond/internal/ecosystem/reading"
	"actiond/internal/sys/disk"
)

const (
	toolReader      = "go"
	testReader      = "go-test"
	benchmarkReader = "go-benchmark"
)

func readers() map[string]reading.Format {
	obstacles := []string{
		"dial tcp", "module lookup disabled by GOPROXY", "toolchain not available", "requires go >= ",
		"terminal prompts disabled", "can't load config", `C compiler "`, "-race requires cgo", "not defined: -diff",
		"no go files to analyze", reading.DiskFull,
	}
	general := reading.Format{Obstacles: obstacles}
	return map[string]reading.Format{
		reading.Linter: general, reading.Tool: general, reading.Coverage: general, reading.Security: general,
		reading.Unknown: {Runners: []func(*reading.Tally) reading.Runner{newPrinted}},
		toolReader: {
			Obstacles: obstacles, Scans: []reading.Scan{reading.CountProblems},
			Empty: []string{"no packages to vet"}, Idle: "the module has no packages",
		},
		testReader: {
			Obstacles: obstacles, Decoder: newEvents, Empty: []string{"no packages to test"}, HasTests: hasGoTests,
			Advice: "look at build tags, GOFLAGS, TestMain and t.Skip",
		},
		benchmarkReader: {
			Obstacles: obstacles, Scans: []reading.Scan{countBenchmarks}, Finish: finishBenchmarks,
			Idle: "the project has no benchmarks",
		},
	}
}

// Benchmarks are tallied as places, because they are not tests.
func countBenchmarks(t *reading.Tally, line string) {
	if strings.HasPrefix(line, "Benchmark") {
		t.Places++
	}
}

func finishBenchmarks(t *reading.Tally, end reading.Ending) {
	t.Empty = end.ExitCode == 0 && t.Places == 0
}

func hasGoTests(dir string) bool {
	return reading.AnySource(dir, "_test.go", `(?m)^func (Test\w*\(\w+ \*\w+\.T\)|Fuzz\w*\()`, func(folder string) bool {
		return isIgnored(filepath.Base(folder)) || disk.StampOf(filepath.Join(folder, "go.mod")).Exists()
	})
}

// isIgnored reports whether ./... passes over a folder of that name.
func isIgnored(name string) bool {
	return name == "testdata" || name == "vendor" || strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}
