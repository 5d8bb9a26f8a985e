package builtin

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/builtin/reading"
	"actiond/internal/sys/git"
)

func (d *detector) detectRust() {
	type workspace struct {
		dir      string
		excluded []string
	}
	var workspaces []workspace
	for _, dir := range d.candidates("Cargo.toml") {
		var manifest struct{ Workspace *struct{ Exclude []string } }
		text := d.read(dir, "Cargo.toml")
		_ = toml.Unmarshal([]byte(text), &manifest) // cargo says what is wrong with it
		isMember := slices.ContainsFunc(workspaces, func(w workspace) bool {
			return within(dir, w.dir) && !slices.ContainsFunc(w.excluded, func(excluded string) bool { return within(dir, path.Join(w.dir, excluded)) })
		})
		if isMember && manifest.Workspace == nil || strings.Contains(text, "cargo-fuzz = true") {
			continue
		}
		if manifest.Workspace != nil {
			workspaces = append(workspaces, workspace{dir, manifest.Workspace.Exclude})
		}
		d.newProject("rust", dir).addCargo(text)
	}
}

func (p *project) addCargo(manifest string) {
	locked := ""
	if p.has(p.dir, "Cargo.lock") {
		locked = " --locked" // or cargo would rewrite a lockfile that is out of date
		if strings.Contains(p.read(p.dir, "Cargo.lock"), "\nsource = ") {
			p.setUp("cargo-fetch", check.Setup{SelfContained: true, Command: check.Command{
				Run: "cargo fetch --locked || true", Inputs: p.paths("Cargo.lock"), Tools: tools("cargo"),
			}})
		}
	}
	scope := " --workspace" + locked
	features := sharedFlag("cargo test", `--all-features|--features[ =][\w,/-]+`, p.ownCommands())
	p.add("rust-test", "cargo test"+scope+features+" --no-fail-fast", reading.CargoTest, "cargo")
	crateRoots := p.read(p.dir, "src/lib.rs") + p.read(p.dir, "src/main.rs")
	if p.inherits(p.dir, "clippy.toml", ".clippy.toml") || strings.Contains(manifest, "lints.clippy") || mentions(crateRoots, "deny(clippy::", "forbid(clippy::") || p.automates("clippy") {
		p.add("rust-clippy", p.clippyCommand(locked), reading.Tool, "cargo", "cargo-clippy")
	}
	if p.inherits(p.dir, "rustfmt.toml", ".rustfmt.toml") || p.automates("cargo fmt") {
		p.add("formatter", "cargo fmt --all --check", reading.Tool, "cargo", "cargo-fmt")
	}
	if strings.Contains(manifest, "[[bench]]") {
		p.add("benchmark", "cargo bench"+scope, reading.Tool, "cargo")
	}
}

// clippyCommand follows the project's own calls, because their flags decide what counts as a problem.
func (p *project) clippyCommand(locked string) string {
	own := p.ownCommands()
	calls, all := callsOf("cargo clippy", own)
	// Those need what only their place provides, or change files.
	calls = slices.DeleteFunc(calls, func(call string) bool {
		return mentions(call+" ", "--fix ", "--target ", "--target=", "--manifest-path", "-Z")
	})
	if !all || len(calls) == 0 {
		targets := " --all-targets"
		if slices.ContainsFunc(p.tree.Under(path.Join(p.dir, "benches")), func(file git.File) bool { return strings.Contains(p.read(file.Path), "#![feature(test)]") }) {
			targets = " --bins --tests --examples" // only a nightly compiler takes such benchmarks
		}
		return "cargo clippy --workspace" + locked + targets + " -- -D warnings"
	}
	deniesWarnings := func(text string) bool {
		return mentions(text, "-Dwarnings", "-D warnings", "--deny warnings", "--deny=warnings")
	}
	byVariable := slices.ContainsFunc(strings.Split(own, "\n"), func(line string) bool { return strings.Contains(line, "RUSTFLAGS") && deniesWarnings(line) })
	for i, call := range calls {
		command := "cargo clippy"
		if !mentions(call, "--locked", "--frozen") {
			command += locked
		}
		command = strings.TrimSpace(command + " " + call)
		if byVariable && !deniesWarnings(call) {
			if !slices.Contains(strings.Fields(call), "--") {
				command += " --"
			}
			command += " -D warnings"
		}
		calls[i] = command
	}
	return strings.Join(calls, " && ")
}
