package reading

import (
	"slices"
	"sync"
)

// The readers that a check can name.
const (
	Go            = "go"
	GoTest        = "go-test"
	Pytest        = "pytest"
	Unittest      = "unittest"
	Doctest       = "doctest"
	NodeTest      = "node-test"
	NodeScript    = "node-script" // a test script in a project where no file looks like a test
	Maven         = "maven"
	Gradle        = "gradle"
	CargoTest     = "cargo-test"
	Make          = "make"
	Tool          = "tool"   // a build or a benchmark
	Linter        = "linter" // also a type checker or formatter
	Coverage      = "coverage"
	Benchmark     = "go-benchmark"
	Security      = "security"
	noSpaceOnDisk = "o space left on device"
)

// format describes one family of tools.
type format struct {
	obstacles []string // phrases of a tool that could not do its work, as against code that is wrong
	empty     []string // phrases of a tool that found nothing to work on
	vacuous   []string // the same, but saying nothing of a command that fails
	scans     []func(t *tally, line string)
	finish    func(t *tally, end Ending)
	security  bool

	// When nothing ran, the check is an error with this advice if there are tests, and else skipped as idle.
	advice   string
	hasTests func(dir string) bool // nil when detection has seen them
	idle     string
	// A command of the project's own that fails for want of tests is never skipped, but an error for this reason.
	failedIdle string
}

var formats = sync.OnceValue(func() map[string]*format {
	golang := []string{"dial tcp", "module lookup disabled by GOPROXY", "toolchain not available", "requires go >= ", "terminal prompts disabled",
		noSpaceOnDisk, "can't load config", `C compiler "`, "-race requires cgo", "not defined: -diff", "no go files to analyze"}
	java := []string{"Could not transfer artifact", "in offline mode and the artifact", "could not be resolved: ", "available for offline mode", "Could not GET ",
		"JAVA_HOME environment variable is not defined", "JAVA_HOME is not ", "JAVA_HOME is set to an invalid", "No compiler is provided",
		"invalid target release", "error: release version", "at org.gradle.wrapper.Download", noSpaceOnDisk}
	cargo := []string{"failed to download", "as a dependency of package", "is not installed for the toolchain", "no such command: ",
		"rustup could not choose", "linker `cc` not found", "requires rustc ", "you're using offline mode", noSpaceOnDisk}
	all := slices.Concat(golang, java, cargo, []string{"No module named coverage", "No module named build"})
	noTasks := []string{"No tasks were executed as part of this run", "No tasks were run", "None of the selected packages has a",
		"No projects matched the filters", "No packages found with the lifecycle script"}
	noFiles := []string{"No Python files found under the given path", "No Python files are present to be formatted",
		"Checked 0 files in", " on 0 files "}
	node := format{
		scans: scans(countNodeTests), empty: []string{"No tests found", "No test files found", "No specs found"}, vacuous: noTasks,
		advice: "look at the test script, its file patterns and skipped tests",
	}
	script := node
	script.hasTests = func(string) bool { return false }
	script.failedIdle = "the test script finds no tests, and fails; add one, correct its file patterns, or remove the script"
	return map[string]*format{
		Go: {obstacles: golang, scans: scans(countProblems), empty: []string{"no packages to vet"}, idle: "the module has no packages"},
		GoTest: {
			obstacles: golang, empty: []string{"no packages to test"}, hasTests: hasGoTests,
			advice: "look at build tags, GOFLAGS, TestMain and t.Skip",
		},
		Pytest:   {scans: scans(findCoverage, findMissingPytest), finish: finishPytest, advice: "look at pytest's addopts, markers, testpaths and skips"},
		Unittest: {scans: scans(countUnittests), empty: []string{"NO TESTS RAN"}, advice: "look at skips, and for test folders without __init__.py"},
		Doctest: {
			scans: scans(countDoctests, findMissingPytest), finish: finishDoctests,
			advice: "the doctest command finds no example; look at the files that it names",
		},
		NodeTest: &node, NodeScript: &script,
		Maven: {
			obstacles: java, scans: scans(countMavenTests), finish: func(t *tally, _ Ending) { t.counted = true },
			advice: "look at skipTests, the names of the test classes and whether this Surefire version supports your JUnit",
		},
		Gradle:    {obstacles: java, finish: countReports, advice: "look at the test task's filters and useJUnitPlatform()"},
		CargoTest: {obstacles: cargo, scans: scans(countCargoTests, findStaleCargoLock), hasTests: hasRustTests, advice: "look at #[ignore], #[cfg] and features"},
		Make: {
			scans: scans(findIdleMake), vacuous: []string{"No tests were found!!!", "Result: NOTESTS"},
			advice: "give the target a recipe that finds them, and list it under .PHONY",
		},
		Linter: {
			obstacles: all, scans: scans(countProblems, findStaleCargoLock),
			vacuous: slices.Concat(noTasks, noFiles), idle: "it found nothing to check",
		},
		Tool:      {obstacles: all, scans: scans(countProblems, findStaleCargoLock)},
		Coverage:  {obstacles: all, scans: scans(findCoverage), finish: readJaCoCo},
		Security:  {obstacles: append([]string{"audit endpoint returned an error", "advisory database: ", "cargo-audit fatal error"}, golang...), security: true},
		Benchmark: {obstacles: golang, scans: scans(countBenchmarks), finish: finishBenchmarks, idle: "the project has no benchmarks"},
	}
})

func scans(list ...func(*tally, string)) []func(*tally, string) { return list }
