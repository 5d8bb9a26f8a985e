package rust

import (
	"path/filepath"
	"slices"

	"actiond/internal/ecosystem/reading"
)

const testReader = "cargo-test"

func readers() map[string]reading.Format {
	obstacles := []string{
		"failed to download", "as a dependency of package", "is not installed for the toolchain", "no such command: ",
		"error: could not download file from", "error: component download failed",
		"rustup could not choose", "linker `cc` not found", "requires rustc ", "you're using offline mode", reading.DiskFull,
	}
	runners := []func(*reading.Tally) reading.Runner{newLibtest}
	tool := reading.Format{Obstacles: obstacles}
	return map[string]reading.Format{
		reading.Linter: tool, reading.Tool: tool, reading.Coverage: {Obstacles: obstacles},
		reading.Security: {Obstacles: []string{"advisory database: ", "cargo-audit fatal error"}},
		reading.Unknown:  {Runners: runners},
		testReader: {
			Obstacles: obstacles, Runners: runners, HasTests: hasRustTests,
			Advice: "look at #[ignore], #[cfg] and features",
		},
	}
}

func hasRustTests(dir string) bool {
	return reading.AnySource(dir, ".rs", `(?m)^\s*#\[(\w+::)*(rs)?test\b`, func(folder string) bool {
		return slices.Contains([]string{"target", "vendor", "examples", "fixtures", "testdata", "node_modules", ".git"}, filepath.Base(folder))
	})
}
