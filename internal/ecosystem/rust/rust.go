// Package rust describes Rust.
package rust

import (
	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/ecosystem/spec"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "rust", Manifests: []string{"Cargo.toml"}, Tags: map[string]string{"Cargo.toml": "rust"},
			Checks: checks, Conventions: conventions, Find: find, Complete: retain,
			Shares: map[string][]string{"security_scan": {"rust"}},
			Audits: []detect.Audit{{Mention: "cargo audit", Run: "cargo audit", Tool: "cargo-audit"}},
			Tools: map[string]string{
				"cargo":        "install Rust from https://rustup.rs",
				"cargo-clippy": "the project uses it: rustup component add clippy",
				"cargo-fmt":    "the project uses it: rustup component add rustfmt",
				"cargo-audit":  "the project uses it: cargo install cargo-audit",
			},
		},
		Readers: readers(),
		Helpers: []helper.Command{{Name: "cargo-forget", Run: forgetCrates}},
	}
}

var checks = []detect.Definition{
	{Name: "rust-test", Kind: check.Test, Description: "cargo test"},
	{
		Name: "rust-clippy", Kind: check.Lint,
		Description: "cargo clippy with warnings as errors, where the project uses it",
	},
}

var conventions = []detect.Convention{{
	Name: "rust-tests", What: "Rust", Extensions: []string{".rs"}, InTests: []string{"*"}, Holds: []string{"#[test]"},
	Run: "cargo test", Runners: []string{"cargo test", "nextest", "bazel test"}, Example: "tests/cart.rs",
}}
