package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/sys/git"
)

type project struct{ *detect.Project }

func find(d *detect.Detector) {
	type workspace struct {
		dir      string
		excluded []string
	}
	var workspaces []workspace
	for _, dir := range d.Candidates("Cargo.toml") {
		var manifest struct{ Workspace *struct{ Exclude []string } }
		text := d.Read(dir, "Cargo.toml")
		_ = toml.Unmarshal([]byte(text), &manifest) // cargo says what is wrong with it
		isMember := slices.ContainsFunc(workspaces, func(w workspace) bool {
			return detect.Within(dir, w.dir) && !slices.ContainsFunc(w.excluded, func(excluded string) bool {
				return detect.Within(dir, path.Join(w.dir, excluded))
			})
		})
		if isMember && manifest.Workspace == nil || strings.Contains(text, "cargo-fuzz = true") {
			continue
		}
		if manifest.Workspace != nil {
			workspaces = append(workspaces, workspace{dir, manifest.Workspace.Exclude})
		}
		project{d.NewProject(dir)}.addCargo(text)
	}
}

func (p project) addCargo(manifest string) {
	locked := ""
	if p.Has(p.Dir, "Cargo.lock") {
		locked = " --locked" // or cargo would rewrite a lockfile that is out of date
		if strings.Contains(p.Read(p.Dir, "Cargo.lock"), "\nsource = ") {
			p.SetUp("cargo-fetch", check.Setup{SelfContained: true, Command: check.Command{
				Run: "cargo fetch --locked || true", Inputs: p.Paths("Cargo.lock"), Tools: p.Tools("cargo"),
			}})
		}
	}
	scope := " --workspace" + locked
	features := detect.SharedFlag("cargo test", `--all-features|--features[ =][\w,/-]+`, p.OwnCommands())
	p.Add("rust-test", "cargo test"+scope+features+" --no-fail-fast", testReader, "cargo")
	crateRoots := p.Read(p.Dir, "src/lib.rs") + p.Read(p.Dir, "src/main.rs")
	if p.Inherits(p.Dir, "clippy.toml", ".clippy.toml") || strings.Contains(manifest, "lints.clippy") ||
		detect.Mentions(crateRoots, "deny(clippy::", "forbid(clippy::") || p.Automates("clippy") {
		p.Add("rust-clippy", p.clippyCommand(locked), reading.Tool, "cargo", "cargo-clippy")
	}
	if p.Inherits(p.Dir, "rustfmt.toml", ".rustfmt.toml") || p.Automates("cargo fmt") {
		p.Add("formatter", "cargo fmt --all --check", reading.Tool, "cargo", "cargo-fmt")
	}
	if strings.Contains(manifest, "[[bench]]") {
		p.Add("benchmark", "cargo bench"+scope, reading.Tool, "cargo")
	}
}

// clippyCommand follows the project's own calls, because their flags decide what counts as a problem.
func (p project) clippyCommand(locked string) string {
	own := p.OwnCommands()
	calls, all := detect.CallsOf("cargo clippy", own)
	// Those need what only their place provides, or change files.
	calls = slices.DeleteFunc(calls, func(call string) bool {
		return detect.Mentions(call+" ", "--fix ", "--target ", "--target=", "--manifest-path", "-Z")
	})
	if !all || len(calls) == 0 {
		targets := " --all-targets"
		if slices.ContainsFunc(p.Tree.Under(path.Join(p.Dir, "benches")),
			func(file git.File) bool { return strings.Contains(p.Read(file.Path), "#![feature(test)]") }) {
			targets = " --bins --tests --examples" // only a nightly compiler takes such benchmarks
		}
		return "cargo clippy --workspace" + locked + targets + " -- -D warnings"
	}
	deniesWarnings := func(text string) bool {
		return detect.Mentions(text, "-Dwarnings", "-D warnings", "--deny warnings", "--deny=warnings")
	}
	byVariable := slices.ContainsFunc(strings.Split(own, "\n"), func(line string) bool {
		return strings.Contains(line, "RUSTFLAGS") && deniesWarnings(line)
	})
	for i, call := range calls {
		command := "cargo clippy"
		if !detect.Mentions(call, "--locked", "--frozen") {
			command += locked
		}
		command = strings.TrimSpace(command + " " + call)
		if byVariable && !deniesWarnings(call) {
			if !shell.Runs(command, "--") {
				command += " --"
			}
			command += " -D warnings"
		}
		calls[i] = command
	}
	return strings.Join(calls, " && ")
}
