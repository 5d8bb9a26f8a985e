package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"actiond/internal/runner"
	"actiond/internal/verdict"
)

func under(dir string, project files) files {
	moved := files{}
	for name, content := range project {
		moved[dir+"/"+name] = content
	}
	return moved
}

func TestSubprojectsAreCachedApartUnlessOneReachesTheOther(t *testing.T) {
	repo := newToolMachine(t, "go").repo("mono", merged(under("left", goProject()), under("right", goProject()), under("reader", goProject()), files{
		"reader/calc_test.go": "package calc\n\nimport (\n\t\"os\"\n\t\"path/filepath\"\n\t\"testing\"\n)\n\nfunc TestFile(t *testing.T) {\n" +
			"\tif text, _ := os.ReadFile(filepath.Join(\"..\", \"left\", \"data\")); len(text) > 1 {\n\t\tt.Fatal(\"too long\")\n\t}\n}\n",
		"left/data": "1", "examples/broken/go.mod": "nonsense", "examples/broken/a.go": "nonsense",
	}))
	repo.check(verdict.Pass, "go-test-fast")
	repo.write(files{"left/data": "12"})
	equal(t, outcomes(repo.check(verdict.Fail, "go-test-fast")), "go-test-fast:left:passed go-test-fast:reader:failed go-test-fast:right:cached")
}

func TestGoWorkspaceRunsEachModuleOnce(t *testing.T) {
	module := func(dir string) files {
		return under(dir, merged(goProject(), files{"go.mod": "module " + dir + "\n\ngo 1.23\n"}))
	}
	repo := newToolMachine(t, "go").repo("mono", merged(goProject(), module("member"), module("apart"), files{"go.work": "go 1.23\n\nuse (\n\t.\n\t./member\n)\n"}))
	contains(t, repo.check(verdict.Pass, "go-test-fast").Summary, "3 checks passed; 3 tests")
}

func TestInitWritesAFileThatChangesNoVerdict(t *testing.T) {
	repo := newToolMachine(t, "go").repo("mono", merged(goProject(), under("a b", goProject())))
	before := outcomes(repo.check(verdict.Pass))
	repo.actiond("init", "--dry-run").exits(0).says("go-test-fast:a_b", "go vet ./...")
	equal(t, repo.read(".actiond.yml"), "")
	repo.in("a b").actiond("init").exits(0).says("Wrote")
	equal(t, outcomes(repo.check(verdict.Pass)), before)

	repo.write(files{".actiond.yml": "# mine\n"})
	repo.actiond("init").exits(2).says("--force")
	equal(t, repo.read(".actiond.yml"), "# mine\n")
	repo.actiond("init", "--force").exits(0)
	contains(t, repo.read(".actiond.yml"), "go-lint:")
}

func TestReportsAndReleaseBuildsDoRealWork(t *testing.T) {
	m := newToolMachine(t, "go")
	repo := m.repo("calc", merged(goProject(), files{
		"cmd/sum/main.go": "package main\n\nfunc main() {}\n",
		".actiond.yml":    "checks:\n  go-build:\n    env: {GO_PLATFORMS: windows/amd64}\n",
	}))
	repo.git("tag", "v1.0.0")
	repo.git("commit", "-q", "--allow-empty", "-m", "feat(sum)!: add <b>three</b> numbers")
	repo.git("tag", "v2.0.0")

	// The helpers are the daemon's own code, also after its file is gone.
	m.sh("cp " + program + " bin/old").exits(0)
	repo.start(m.scratch("bin/old"), "check", "go-lint").wait().exits(0)
	must(t, os.Remove(m.scratch("bin/old")))

	run := repo.check(verdict.Pass, "artifact_manifest:tag", "release-note", "coverage_report", "benchmark", "formatter", "security_scan", "go-mod-tidy-check")
	artifact := func(check, name string) string {
		return repo.read(runner.ArtifactDir(m.home().Job(jobOf(t, run, check).ID)) + "/.actiond-out/" + name)
	}
	const binary = "bin/sum-windows-amd64.exe"
	equal(t, strings.HasPrefix(artifact("go-build", binary), "MZ"), true)
	var manifest struct {
		Commit    string
		Artifacts []struct{ Path, SHA256 string }
	}
	must(t, json.Unmarshal([]byte(artifact("artifact_manifest:tag", "artifact-manifest.json")), &manifest))
	equal(t, manifest.Commit, repo.git("rev-parse", "HEAD"))
	equal(t, len(manifest.Artifacts), 1)
	contains(t, m.sh("sha256sum state/jobs/*/artifacts/.actiond-out/"+binary).stdout, manifest.Artifacts[0].SHA256)
	contains(t, artifact("release-note", "RELEASE_NOTES.md"), "# v2.0.0", "since v1.0.0", "## Breaking changes\n\n- sum: add \\<b>three")
	contains(t, artifact("coverage_report", "coverage.out"), "calc/calc.go")
	equal(t, jobOf(t, run, "benchmark").Outcome, verdict.Skipped)

	token := "ghp_" + "h7Kq2LmZ9xWc4VbN8sTd1RyF6uJp3GaE5oXi"
	repo.write(files{"notes.txt": "\n" + token + "\n", "ugly.go": "package   calc\n"})
	run = repo.check(verdict.Fail, "security_scan", "formatter")
	equal(t, slices.Equal([]string{firstFile(run.Jobs[0]), firstFile(run.Jobs[1])}, []string{"notes.txt", "ugly.go"}), true)
	lacks(t, repo.log(run.Jobs[0]), token)
	equal(t, run.Jobs[1].Diagnosis.Signatures[0].Rerun, "actiond check formatter")
}
