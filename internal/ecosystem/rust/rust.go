// Package rust describes Rust.
package rust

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

const home = "$CARGO_HOME|~/.cargo"

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "rust", Manifests: []string{"Cargo.toml"}, Tags: map[string]string{"Cargo.toml": "rust"},
			Checks: checks, Conventions: conventions, Find: find, Complete: retain, Trace: "Cargo.toml",
			Commands: commands(), Adapt: adapt, Menders: menders,
			Lockfiles: []detect.Lockfile{{
				Name: "Cargo.lock", Signs: []string{"--locked was passed to prevent this"},
				Update: "cargo update --workspace", Insists: []string{"--locked", "--frozen"},
			}},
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
		Helpers: []helper.Command{
			{Name: "cargo-forget", Run: forgetCrates}, {Name: "cargo-test", MinArgs: 1, Run: runTests},
		},
		Variables: spec.Variables{
			Passed: strings.Fields(`
				CARGO_HOME CARGO_NET_OFFLINE RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS RUSTC_WRAPPER RUST_BACKTRACE`),
			Downloads: strings.Fields("CARGO_REGISTRY_* CARGO_REGISTRIES_* CARGO_HTTP_* CARGO_NET_*"),
		},
		Prepare: []func(*spec.Launch) error{keepCargoInside, offerTargets},
		Observing: spec.Observing{
			Scratch: []environ.Files{{In: home, Names: ".global-cache* .package-cache*"}},
			Locks:   []string{".cargo-lock", ".cargo-build-lock", ".cargo-artifact-lock"},
		},
		Tools: toolchain.Signs{
			Pins:     []string{"rust-toolchain", "rust-toolchain.toml"},
			Versions: map[string]string{"cargo": "-V", "rustc": "-V"},
			Settings: []environ.Files{
				{In: "$RUSTUP_HOME|~/.rustup", Names: "settings.toml toolchains/*/bin/rustc"},
				{In: home, Names: "config.toml"},
			},
		},
		Sandbox: sandbox.Places{
			Caches: []sandbox.Cache{{Program: "cargo", Variable: "CARGO_HOME", Default: "~/.cargo"}},
			Shared: []environ.Files{{In: home, Names: "registry git"}}, Logins: []string{".cargo/credentials.toml", ".cargo/credentials"},
			Needs: []environ.Files{{In: "~", Names: ".rustup"}},
		},
		Files:     spec.Files{LocalPaths: []string{"Cargo.toml"}},
		Diagnosis: spec.Diagnosis{ForeignFolders: []string{"/.cargo/", "/.rustup/"}, ForeignRoots: []string{"/rustc/"}},
		Guard: spec.Guard{
			Settings: []string{`rust-toolchain(\.toml)?|\.?(clippy|rustfmt)\.toml|\.cargo/config(\.toml)?`},
			Skips:    []string{`#\[(ignore|should_panic)`},
			Manifests: map[string]spec.Manifest{"Cargo.toml": {
				Checking: spec.Tables(`lib\b|test\b|lints|workspace\]|profile\.(test|dev)|features`),
				Swaps:    `^replace\b|"file:|^auto(tests|bins)`,
			}},
		},
		Programs: [][2]string{{"cargo", "to check Rust projects"}},
		Runtimes: map[string]string{"Cargo.toml Cargo.lock": "rustc"},
		Stacks:   []string{"rust"},
		Frameworks: map[string]map[string]string{"Cargo.toml": {"axum": "axum", "actix": "actix-web",
			"tokio": "tokio"}},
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
