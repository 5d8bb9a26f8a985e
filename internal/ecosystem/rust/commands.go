package rust

import (
	"slices"
	"strings"

	"actiond/internal/ecosystem/detect"
)

func commands() detect.Commands {
	return detect.Commands{
		"rust-test":   "cargo test, cargo nextest run",
		"rust-clippy": "cargo clippy",
		"formatter":   "cargo fmt --check, rustfmt --check",
		detect.Lints: `cargo doc, cargo hack, cargo machete, cargo udeps, cargo sort --check, cargo semver-checks,
			taplo fmt --check, cargo update --locked`,
		detect.Compiles:  "cargo build, cargo check, cargo test --no-run",
		detect.Rewrites:  "cargo fmt, rustfmt",
		detect.Idles:     "cargo tree, cargo metadata, cargo version, rustc -V*, rustc -vV, rustup show, sccache",
		detect.Installs:  "rustup, cargo install, cargo binstall, cargo fetch, cargo clean, cargo generate-lockfile",
		detect.Provides:  "cross, cargo update, cargo miri, cargo llvm-cov, cargo tarpaulin",
		detect.Publishes: "cargo publish, cargo release, release-plz",
		detect.Measures:  "cargo bench, cargo fuzz",
		detect.Asks:      "cargo audit, cargo deny",
	}
}

var menders = []detect.Mender{
	{Fits: "cargo fmt, rustfmt, cargo sort, taplo fmt", Drops: "--check"},
	{Fits: "cargo clippy", Adds: "--fix --allow-dirty --allow-staged", Signs: []string{"help: "}},
}

// adapt keeps cargo from rewriting a lockfile that is out of date.
func adapt(a detect.Adopted) {
	if len(a.Words) > 1 && a.Words[0] == "cargo" && detect.IsAmong(a.Words[1], "test clippy build check doc") &&
		a.Has(a.Dir, "Cargo.lock") && !detect.Mentions(a.Check.Run, "--locked", "--frozen", "--manifest-path") {
		a.Check.Run = strings.Join(slices.Insert(slices.Clone(a.Words), 2, "--locked"), " ")
	}
}
