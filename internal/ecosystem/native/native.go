// Package native describes C and C++, with CMake and Meson.
package native

import (
	"cmp"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/match"
)

const testReader = "native"

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "native", Checks: checks, Conventions: conventions, Trace: spec.CFiles,
			Everywhere: []string{"CMakeLists.txt", "meson.build"},
			Tools:      map[string]string{"cmake": "install CMake", "meson": "install Meson and Ninja"},
			Menders:    []detect.Mender{{Fits: "clang-format", Drops: "--dry-run -n --Werror -Werror -i", Adds: "-i"}},

			ProgramOptions: "-DCMAKE_C_COMPILER -DCMAKE_CXX_COMPILER",
			Commands: detect.Commands{
				"cmake-tests": "ctest", "meson-tests": "meson test, ninja test",
				detect.Lints:    "clang-format --dry-run, clang-format -n, clang-tidy, cppcheck, cpplint",
				detect.Builds:   "cmake, meson, ninja, configure, autoreconf, cc, c++, gcc, g++, clang, clang++",
				detect.Rewrites: "clang-format -i",
				detect.Installs: "vcpkg, conan",
				// No set-up stands in for these, so the tests after them would be without.
				detect.Provides: "cmake --install, cmake --build install, meson install, ninja install",
			},
		},
		Readers: reading.OfTotals(testReader, countTests, reading.Format{
			Obstacles: []string{"Could NOT find ", "No CMAKE_C_COMPILER", "No CMAKE_CXX_COMPILER",
				"or higher is required",
				"ERROR: Dependency ", "Unknown compiler(s)", "Could not detect Ninja"},
			Empty:  []string{"No tests were found!!!", "No tests defined."},
			Advice: "its build may need an option to define them; give the check your command",
		}),
		Variables: spec.Variables{
			Passed: strings.Fields(`
				CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH
				PKG_CONFIG_PATH CMAKE_PREFIX_PATH SDKROOT DEVELOPER_DIR NIX_CFLAGS_COMPILE NIX_LDFLAGS`),
			SearchPaths: strings.Fields("CPATH LIBRARY_PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH PKG_CONFIG_PATH"),
		},
		Diagnosis: diagnosis(),
		Guard:     spec.Guard{Settings: []string{`CMakeLists\.txt|meson\.build`}},
	}
}

var checks = []detect.Definition{
	{Name: "cmake-tests", Kind: check.Test, Languages: []string{"c"}, Description: "Builds with CMake, and runs CTest"},
	{Name: "meson-tests", Kind: check.Test, Languages: []string{"c"},
		Description: "Builds with Meson, and runs its tests"},
}

var native = []string{"ctest", "meson test", "ninja test", "make check", "bazel test"}

var conventions = []detect.Convention{
	{
		Name: "cmake-tests", What: "CTest", Extensions: []string{".txt"}, Anywhere: []string{"CMakeLists"},
		Holds: []string{
			"enable_testing(", "enable_testing (", "ENABLE_TESTING(", "include(CTest", "include (CTest", "add_test(",
			"_discover_tests(",
		},
		Manifests: []string{"CMakeLists.txt"},
		Run:       "cmake -B build && cmake --build build && cd build && ctest --output-on-failure", Runners: native,
		Example: "CMakeLists.txt",
		Adapt:   runCTest,
	},
	{
		Name: "meson-tests", What: "Meson", Extensions: []string{".build"}, Anywhere: []string{"meson"},
		Holds: []string{"\ntest(", " test(", "\ttest("}, Manifests: []string{"meson.build"},
		Run: "meson setup build && meson test -C build", Runners: native, YieldsTo: []string{"cmake-tests"},
		Example: "meson.build",
		Adapt:   runMeson,
	},
	{
		Name: "c-tests", What: "C or C++", Extensions: []string{".c", ".cc", ".cpp", ".cxx"},
		Anywhere: []string{"*_test", "*_unittest"},
		InTests:  []string{"test_*", "test-*", "*-test", "*_tests", "*Test", "check_*"}, Loose: true,
		YieldsTo:  []string{"cmake-tests", "meson-tests"},
		Manifests: []string{"configure.ac", "CMakeLists.txt", "meson.build"}, Run: "make check", Runners: native,
		Interpreters: []string{"cc", "gcc", "g++", "c++", "clang", "clang++"}, Example: "tests/test_list.c",
	},
}

// Each builds from nothing: a kept folder would hold on to old options, and to the outputs of deleted files.
func runCTest(p *detect.Project, c *check.Check) {
	const build = detect.OutputDir + "/cmake"
	c.Run = "cmake -S . -B " + build + " && cmake --build " + build + ` --parallel "$(getconf _NPROCESSORS_ONLN)"` +
		" && cd " + build + " && ctest --output-on-failure"
	c.Reader, c.Tools = testReader, p.Tools("cmake")
}

func runMeson(p *detect.Project, c *check.Check) {
	const build = detect.OutputDir + "/meson"
	c.Run = "meson setup " + build + " && meson test -C " + build + " --print-errorlogs"
	c.Reader, c.Tools = testReader, p.Tools("meson")
}

// countTests knows the totals of CTest and Meson.
func countTests(t *reading.Tally, line string) {
	if !reading.StartsIn(line, reading.Digits+"OEFSTU") {
		return
	}
	if n := match.Groups(`^\d+% tests passed(?:, (\d+) tests failed)? out of (\d+)`, line); n != nil {
		t.AddTotals(reading.Number(n[2]), reading.Number(n[1]), 0)
	} else if n := match.Groups(`^(Ok|Expected Fail|Fail|Unexpected Pass|Timeout|Skipped): {2,}(\d+)$`, line); n != nil {
		outcomes := map[string]string{"Ok": "passed", "Expected Fail": "passed", "Skipped": "skipped"}
		t.Add(cmp.Or(outcomes[n[1]], "failed"), reading.Number(n[2]))
	}
}
