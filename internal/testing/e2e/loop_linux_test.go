package e2e

import (
	"fmt"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
)

func (s shell) awaitIdleWork() {
	s.t.Helper()
	eventually(s.t, "nothing is being learned", func() bool { return s.daemon().Learning == 0 })
}

func TestAFailureIsPrintedWhileItsRunGoesOnAndOnlyOnce(t *testing.T) {
	m := newToolMachine(t, systemPython)
	held := m.gate("held")
	repo := m.repo("app", files{
		"test_a.py": "def test_sum():\n    assert 1 + 1 == 3\n",
		"test_b.py": fmt.Sprintf("import os\n\ndef test_waits():\n    os.system(%q)\n", held.command()),
	})
	check := repo.start("sh", "-c", "actiond check > "+m.scratch("out"))
	held.await()
	eventually(t, "the failure is printed", func() bool { return strings.Contains(m.read(m.scratch("out")), "test_a.py:2") })
	held.open()
	check.wait().exits(1)
	contains(t, m.read(m.scratch("out")), "see above", "FAIL  1 of 1 check failed")
	equal(t, strings.Count(m.read(m.scratch("out")), "rerun "), 1)
}

// The first file waits at the gate in the real run, so only a try of the likely file can end the check.
func TestFailFastTriesTheFileThatExecutesTheEditFirst(t *testing.T) {
	const mochaHold = "const fs = require('fs');\nit('waits', () => { if (fs.existsSync('hold')) require('child_process').execSync('tail -f /dev/null'); });\n"
	for name, project := range map[string]struct {
		program, check, source, sound, broken, culprit string
		files                                          files
	}{
		"pytest": {
			systemPython, "python-pytest", "lib.py", "def one():\n    return 1\n\ndef two():\n    return 2\n", "return 3", "test_z.py",
			files{
				"test_a.py": "import os, lib\n\ndef test_waits():\n    assert lib.one() == 1\n    sum(range(3_000_000))\n" +
					"    if os.path.exists('hold'):\n        os.system('tail -f /dev/null')\n",
				"test_z.py": "import lib\n\ndef test_two():\n    assert lib.two() == 2\n",
			},
		},
		"mocha": {
			"mocha", "web-test", "lib.js", "exports.one = () => {\n  return 1\n};\nexports.two = () => {\n  return 2\n};\n", "return 3", "test/z.js",
			files{
				"package.json": `{"scripts": {"test": "mocha"}}`,
				"test/a.js":    mochaHold + "it('one', () => { for (let i = 0; i < 5e7; i++) require; require('../lib').one(); });\n",
				"test/z.js":    "it('two', () => require('assert').equal(require('../lib').two(), 2));\n",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newToolMachine(t, project.program).repo("app", project.files.and(files{project.source: project.sound}))
			repo.check(verdict.Pass)
			repo.awaitIdleWork()

			repo.write(files{project.source: strings.Replace(project.sound, "return 2", project.broken, 1), "hold": ""})
			job := jobOf(t, repo.check(verdict.Fail, "--fail-fast"), project.check)
			equal(t, job.Tests.Run, 1)
			equal(t, job.Diagnosis.Signatures[0].File, project.culprit)

			repo.write(files{project.source: strings.Replace(project.sound, "return 2", "return 1 + 1", 1)})
			run := repo.check(verdict.Pass, "--failed")
			equal(t, *jobOf(t, run, project.check).Units, verdict.Units{Noun: "test file", Ran: 1, Left: 1})

			repo.sh("rm hold").exits(0)
			repo.check(verdict.Pass)
			repo.write(files{project.culprit: project.files[project.culprit] + "\n"})
			run = repo.check(verdict.Pass, "--affected")
			equal(t, *jobOf(t, run, project.check).Units, verdict.Units{Noun: "test file", Ran: 1, Left: 1})
			equal(t, jobOf(t, repo.check(verdict.Pass), project.check).Cached, false)
		})
	}
}

func TestAFileThatNeedsAnEarlierOneIsNeverTriedAlone(t *testing.T) {
	repo := newToolMachine(t, systemPython).repo("app", files{
		"lib.py":    "state = []\n\ndef size():\n    return len(state)\n",
		"test_a.py": "import lib\n\ndef test_fills():\n    sum(range(3_000_000))\n    lib.state.append(1)\n",
		"test_b.py": "import lib\n\ndef test_reads():\n    assert lib.size() == 1\n",
	})
	repo.check(verdict.Pass)
	repo.awaitIdleWork()
	repo.write(files{"lib.py": "state = []\n\ndef size():\n    return len(state) + 0\n"})
	equal(t, jobOf(t, repo.check(verdict.Pass, "--fail-fast"), "python-pytest").Tests.Run, 2)
}

// The library's test waits in the real run, so only a try of the likely target can end the check.
func TestFailFastTriesTheCargoTargetBesideTheEditFirst(t *testing.T) {
	const waits = `
#[test]
fn waits() {
    std::thread::sleep(std::time::Duration::from_millis(300));
    while std::path::Path::new("hold").exists() {
        std::thread::park();
    }
}
`
	repo := newToolMachine(t, "cargo").repo("app", files{
		".gitignore": "target\nCargo.lock\n",
		"Cargo.toml": "[package]\nname = \"my-shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
		"src/lib.rs": "pub mod cart;\n" + waits, "src/cart.rs": "pub fn total() -> u32 { 2 }\n",
		"tests/cart.rs": "#[test]\nfn sums() { assert_eq!(my_shop::cart::total(), 2); }\n",
	})
	repo.check(verdict.Pass)
	repo.awaitIdleWork()

	repo.write(files{"src/cart.rs": "pub fn total() -> u32 { 3 }\n", "hold": ""})
	job := jobOf(t, repo.check(verdict.Fail, "--fail-fast"), "rust-test")
	equal(t, job.Tests.Run, 1)
	equal(t, job.Diagnosis.Signatures[0].File, "tests/cart.rs")

	repo.write(files{"src/cart.rs": "pub fn total() -> u32 { 1 + 1 }\n"})
	run := repo.check(verdict.Pass, "--failed")
	equal(t, *jobOf(t, run, "rust-test").Units, verdict.Units{Noun: "target", Ran: 1, Left: 1})

	repo.sh("rm hold").exits(0)
	equal(t, jobOf(t, repo.check(verdict.Pass), "rust-test").Tests.Run, 2)
}
