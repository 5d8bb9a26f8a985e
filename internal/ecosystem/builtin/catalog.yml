# What is fixed about each built-in. Its command depends on the project, and comes from detection.
# Left out, `profiles` is all three, `on` is [push], `languages` is ["*"] and `timeout` is 10m.
checks:
  - {name: go-lint, kind: lint, languages: [go], profiles: [fast, full], description: "golangci-lint where it is configured, else go vet"}
  - {name: go-test-fast, kind: test, languages: [go], profiles: [fast, full], description: "go test -short"}
  - {name: go-mod-tidy-check, kind: report, languages: [go], profiles: [full, release], description: "Fails when go mod tidy would change go.mod or go.sum"}
  - {name: go-race, kind: test, languages: [go], profiles: [full, release], description: "All Go tests under the race detector"}
  - {name: gosec-scan, kind: report, languages: [go], profiles: [full, release], description: "gosec, failing on findings of high severity"}
  - {name: go-build, kind: build, languages: [go], profiles: [release], on: [tag], description: "Builds each main package for Linux, macOS and Windows"}
  - {name: python-pytest, kind: test, languages: [python], description: "pytest, with coverage where the project has pytest-cov"}
  - {name: python-unittest, kind: test, languages: [python], description: "unittest or Django's runner, where the project runs it or has load_tests"}
  - {name: python-doctest, kind: test, languages: [python], description: "The doctests that the project's tox, Makefile or CI runs"}
  - {name: python-ruff, kind: lint, languages: [python], profiles: [fast, full], description: "ruff check, where ruff is configured"}
  - {name: python-mypy, kind: typecheck, languages: [python], description: "mypy, where it is configured"}
  - {name: python-build, kind: build, languages: [python], profiles: [release], on: [tag], description: "Builds the source archive and the wheel"}
  - {name: java-quicktest, kind: test, languages: [java], description: "Maven or Gradle tests of the modules affected since the last pass"}
  - {name: java-checkstyle, kind: lint, languages: [java], profiles: [fast, full], description: "Checkstyle with the project's own rules"}
  - {name: java-build, kind: build, languages: [java], profiles: [release], on: [tag], description: "Packages with Maven or Gradle, without tests"}
  - {name: web-lint, kind: lint, languages: &web [web, node, javascript, typescript, nextjs], description: "The lint script, else ESLint or Biome where configured"}
  - {name: web-test, kind: test, languages: *web, description: "The test script, with npm, pnpm, yarn or bun"}
  - {name: web-typecheck, kind: typecheck, languages: [typescript, nextjs], description: "The typecheck script, else tsc"}
  - {name: web-build, kind: build, languages: [typescript, javascript], on: [push, tag], description: "The build script"}
  - {name: rust-test, kind: test, languages: [rust], description: "cargo test"}
  - {name: rust-clippy, kind: lint, languages: [rust], description: "cargo clippy with warnings as errors, where the project uses it"}
  - {name: make-test, kind: test, description: "make test, where no other built-in runs the tests"}
  - {name: formatter, kind: lint, profiles: [full], description: "Checks formatting with gofmt, ruff, Black, Prettier, Spotless or rustfmt"}
  - {name: coverage_report, kind: report, languages: [go, python, java, typescript, javascript], profiles: [full, release], description: "Measures test coverage"}
  - {name: security_scan, kind: report, languages: [go, python, java, typescript, javascript, rust], profiles: [full, release], description: "Finds committed secrets, and runs the dependency audits that the project uses"}
  - {name: integration-test, kind: test, profiles: [full, release], on: [push, tag], description: "The integration or end-to-end tests that the usual suite leaves out"}
  - {name: benchmark, kind: report, profiles: [full], timeout: 30m, description: "Runs the benchmarks"}
  - {name: artifact_manifest, kind: report, profiles: [full, release], on: [push, tag], description: "Records the commit, toolchains, lockfiles and the SHA-256 of build outputs"}
  - {name: release-note, kind: report, profiles: [release], on: [tag], description: "Writes RELEASE_NOTES.md from the commits since the previous tag"}

# What to do when a program is missing.
tools:
  go: install Go from https://go.dev/dl
  gofmt: it comes with Go; put the bin folder of `go env GOROOT` on PATH
  golangci-lint: "the project has its configuration: install it, or put `checks: {go-lint: go vet ./...}` in .actiond.yml"
  gosec: "the project uses it: go install github.com/securego/gosec/v2/cmd/gosec@latest"
  govulncheck: "the project uses it: go install golang.org/x/vuln/cmd/govulncheck@latest"
  python3: install Python 3 from https://www.python.org/downloads
  uv: "the project has uv.lock: pipx install uv"
  poetry: "the project uses it: pipx install poetry"
  ruff: "the project has its configuration: pipx install ruff, or add it to the project's development dependencies"
  mypy: "the project has its configuration: pipx install mypy, or add it to the project's development dependencies"
  black: "the project has its configuration: pipx install black, or add it to the project's development dependencies"
  pip-audit: "the project uses it: pipx install pip-audit"
  node: install Node.js from https://nodejs.org
  npm: install Node.js from https://nodejs.org
  pnpm: "the project uses it: npm install -g pnpm, or corepack enable"
  yarn: "the project uses it: corepack enable, or npm install -g yarn"
  bun: "the project uses it: npm install -g bun"
  mvn: install Maven, or commit its wrapper (mvnw)
  gradle: install Gradle, or commit its wrapper (gradlew)
  checkstyle: "the project has its configuration: install Checkstyle, or add its plugin to the build"
  cargo: install Rust from https://rustup.rs
  cargo-clippy: "the project uses it: rustup component add clippy"
  cargo-fmt: "the project uses it: rustup component add rustfmt"
  cargo-audit: "the project uses it: cargo install cargo-audit"
  make: install make
