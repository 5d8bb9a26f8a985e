package e2e

import (
	"cmp"
	"os"
	"testing"

	"actiond/internal/sys/disk"
	"actiond/internal/testing/testkit"
)

// installing is a repository whose set-up fills a kept folder, and counts its runs in the tally.
func installing(tally, checks string) files {
	return config(`setup:
  run: echo >> %s; mkdir -p deps/lib && echo original > deps/lib/a
  inputs: [deps.lock]
keep: [deps]
checks: %s
`, tally, checks).and(files{"deps.lock": ""})
}

func TestWhatACheckAddsToAKeptFolderIsGoneAndTheInstallStays(t *testing.T) {
	m := newMachine(t)
	tally := m.scratch("setups")
	r := m.repo("app", installing(tally, "{a: 'mkdir deps/new node_modules .venv && touch deps/lib/b deps/new/c node_modules/d ../beside ../../above'}"))
	r.check(pass)
	r.write(installing(tally, "{a: 'find deps | sort; ls -A . .. ../..'}"))
	log := r.log(jobOf(t, r.check(pass), "a"))
	contains(t, log, "deps\ndeps/lib\ndeps/lib/a\n.:")
	lacks(t, log, "node_modules", ".venv", "beside", "above")
	equal(t, m.lines("setups"), 1)
}

func TestAnInstallThatACheckHasAlteredIsMadeAgain(t *testing.T) {
	m := newMachine(t)
	m.write(files{"mine/lib/a": "mine"})
	tally := m.scratch("setups")
	r := m.repo("app", installing(tally, "{a: 'true'}"))
	for i, damage := range []string{
		"echo patched! > deps/lib/a", "rm deps/lib/a", "chmod +x deps/lib/a", "rm -r deps", "mv deps/lib/a deps/lib/b",
		"rm -r deps && ln -s $HOME/../mine deps", "rm -r deps/lib && ln -s $HOME/../mine/lib deps/lib",
	} {
		r.write(installing(tally, "{a: '"+damage+"'}"))
		r.check(pass)
		r.write(installing(tally, "{a: 'grep -x original deps/lib/a && test ! -x deps/lib/a'}"))
		r.check(pass, "--force")
		equal(t, m.lines("setups"), i+2)
		equal(t, m.read("mine/lib/a"), "mine")
	}
}

func TestLeftoversOfARunThatWasKilledDoNotCount(t *testing.T) {
	m := newMachine(t)
	gate, tally := m.gate("g"), m.scratch("setups")
	r := m.repo("app", installing(tally, "{a: 'touch deps/left ../left; "+gate.command()+"'}"))
	killed := r.startCheck("--no-daemon")
	shell := gate.await()
	must(t, killed.Process.Kill())
	killed.wait()
	eventually(t, "the check has ended", func() bool { return !alive(shell) })
	r.write(installing(tally, "{a: 'test -e deps/left || test -e ../left'}"))
	r.check(fail)
}

func TestAWorkspaceThatIsDeletedDuringTheRunGivesNoVerdict(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("g")
	for _, text := range []string{"checks: {a: '%s; cat source'}", "checks: {a: '%s; true'}", "setup: '%s'\nchecks: {a: 'true'}"} {
		r := m.repo("app", config(text, gate.command()).and(files{"source": ""}))
		running := r.startCheck()
		gate.await()
		must(t, disk.RemoveAll(m.home().Repos()))
		gate.open()
		contains(t, running.wait().verdict(unknown).Summary, "workspace was deleted")
		gate.open()
		r.check(pass)
		gate.await()
	}
}

func cargoMachine(t *testing.T) shell {
	testkit.Need(t, "cargo")
	m := newMachine(t)
	if user, err := os.UserHomeDir(); err == nil {
		m = m.with("RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), user+"/.rustup"))
	}
	return m
}

func TestCargoSharesNoBuildFolderWithTheUser(t *testing.T) {
	m := cargoMachine(t)
	m.write(files{"user/.cargo/config.toml": "build.target-dir = 'shared'\n"})
	r := m.repo("app", config("detect: false\nchecks: {a: cargo run --offline}").and(files{
		"Cargo.toml": "[package]\nname = \"app\"\nversion = \"0.1.0\"\n", "src/main.rs": "fn main() { std::process::exit(1) }",
	}))
	r.check(fail)
	equal(t, m.sh("test -e user/shared").code, 1)
	r.write(files{"src/main.rs": "fn main() {}"})
	r.sh("cargo run --offline && test -e ~/shared").exits(0)
	r.check(fail, "--rev", "HEAD")
}

func TestCargoKeepsItsDependenciesAndNothingThatAnEarlierTreeMade(t *testing.T) {
	const generating = `fn main() {
		println!("cargo:rerun-if-changed=build.rs");
		std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "1").unwrap();
	}`
	m := cargoMachine(t)
	r := m.repo("app", config("detect: false\nchecks: {a: cargo build --offline && target/debug/old}").and(files{
		"Cargo.toml": "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "build.rs": generating,
		"src/lib.rs": `pub const N: i32 = include!(concat!(env!("OUT_DIR"), "/made.rs"));`, "src/bin/old.rs": "fn main() {}",
	}))
	r.check(pass)
	contains(t, r.log(jobOf(t, r.check(pass, "--force"), "a")), "Compiling app")
	r.write(files{"examples/use.rs": "fn main() {}"})
	lacks(t, r.log(jobOf(t, r.check(pass), "a")), "Compiling")
	must(t, os.Rename(r.path("src/bin/old.rs"), r.path("src/bin/new.rs")))
	equal(t, r.startCheck().wait().code != 0, true)
	r.write(config("detect: false\nchecks: {a: cargo build --offline}"))
	r.check(pass)
	r.write(files{"build.rs": "fn main() {}"})
	r.check(fail)
}
