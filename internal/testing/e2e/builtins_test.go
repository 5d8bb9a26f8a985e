package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
	"actiond/internal/run/runner"
)

func under(dir string, project files) files {
	moved := files{}
	for name, content := range project {
		moved[dir+"/"+name] = content
	}
	return moved
}

func TestASubprojectsKeyCoversItsNeighboursUntilInputsNarrowIt(t *testing.T) {
	const computed = `const {join, dirname} = require('path');
require('node:test')('reads', () => require('assert').equal(require('fs').readFileSync(join(dirname(__dirname), 'le' + 'ft', 'data')), '1'));`
	repo := newToolMachine(t, "npm").with("ACTIOND_OBSERVE=off").repo("mono", merged(under("left", nodeProject()), under("right", nodeProject()), files{
		"reader/package.json": nodeProject()["package.json"], "reader/a.test.js": computed, "left/data": "1",
		".actiond.yml": "checks:\n  web-test:right: {inputs: [right]}\n",
	}))
	repo.check(verdict.Pass)
	repo.write(files{"left/data": "2"})
	equal(t, outcomes(repo.check(verdict.Fail)), "web-test:left:passed web-test:reader:failed web-test:right:cached")
}

func TestGoRerunsAPackageHoweverItsTestsReadAFile(t *testing.T) {
	test := func(imports, before, got string) string {
		return fmt.Sprintf("package p\n\nimport (\"testing\"; %s)\n\n%s\n\nfunc TestIt(t *testing.T) {\n\tif got, _ := %s; got[len(got)-1] != '1' {\n\t\tt.Fatal()\n\t}\n}\n", imports, before, got)
	}
	repo := newToolMachine(t, "go").repo("calc", merged(goProject(), files{
		"data": "1", "tool/tool.go": "package tool // 1",
		"start/start.go":   "package start\n\nimport \"os/exec\"\n\nfunc Sh(script string) ([]byte, error) { return exec.Command(\"/bin/sh\", \"-c\", script).Output() }\n",
		"child/a_test.go":  test(`"calc/start"`, "", `start.Sh("cat ../tool/*")`),
		"early/a_test.go":  test(`"os"`, `var text, err = os.ReadFile("../data")`, "text, err"),
		"source/a_test.go": test(`"os"`, `var text, err = os.ReadFile("../tool/tool.go")`, "text, err"),
	}))
	repo.check(verdict.Pass, "go-test-fast")

	repo.write(files{"tool/tool.go": "package tool // 2"})
	job := jobOf(t, repo.check(verdict.Fail, "go-test-fast"), "go-test-fast")
	contains(t, repo.log(job), "FAIL\tcalc/child", "FAIL\tcalc/source")
	equal(t, *job.Tests, testrun.Counts{Run: 4, Failed: 2})

	// A package that was safe to reuse stops being so.
	repo.write(files{"tool/tool.go": "package tool // 1", "late/a_test.go": test(`"os"`, `var text, err = []byte("1"), os.ErrExist`, "text, err")})
	repo.check(verdict.Pass, "go-test-fast")
	repo.write(files{"late/a_test.go": test(`"os"`, `var text, err = os.ReadFile("../tool/tool.go")`, "text, err")})
	repo.check(verdict.Pass, "go-test-fast")
	repo.write(files{"tool/tool.go": "package tool // 3"})
	contains(t, repo.log(jobOf(t, repo.check(verdict.Fail, "go-test-fast"), "go-test-fast")), "FAIL\tcalc/late")

	repo.write(files{"tool/tool.go": "package tool // 1", "data": "2"})
	contains(t, repo.log(jobOf(t, repo.check(verdict.Fail, "go-test-fast"), "go-test-fast")), "FAIL\tcalc/early")
}

func TestGoCountsAFailureThatTestMainDropsButNotOneThatATestExpects(t *testing.T) {
	const expected = `package calc
import "testing"
func TestInner(t *testing.T) {
	testing.RunTests(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "Failing", F: (*testing.T).Fail}})
}`
	repo := newToolMachine(t, "go").repo("calc", merged(goProject(), files{"inner_test.go": expected}))
	lacks(t, repo.log(jobOf(t, repo.check(verdict.Pass, "go-test-fast"), "go-test-fast")), "FAIL")
	repo.write(files{"inner_test.go": `package calc
import ("os"; "testing")
func TestMain(m *testing.M) { m.Run(); println("PASS"); os.Exit(0) }
func TestBroken(t *testing.T) { t.Fail() }`})
	contains(t, jobOf(t, repo.check(verdict.Fail, "go-test-fast"), "go-test-fast").Reason, "although the command exited with 0")
}

func TestCgoSeesAChangedHeaderInAnotherFolder(t *testing.T) {
	repo := newToolMachine(t, "go", "gcc").repo("calc", merged(goProject(), files{
		"calc.go":       "package calc\n\n// #include \"include/sum.h\"\nimport \"C\"\n\nfunc Add(a, b int) int { return C.SUM }\n",
		"include/sum.h": "#define SUM 3\n",
	}))
	repo.check(verdict.Pass, "go-test-fast")
	repo.write(files{"include/sum.h": "#define SUM 4\n"})
	repo.check(verdict.Fail, "go-test-fast")
}

func TestEveryGoCommandSeesAChangedHeaderInAnotherFolder(t *testing.T) {
	repo := newToolMachine(t, "go", "gcc").repo("calc", files{
		"go.mod": "module calc\n\ngo 1.23\n", "include/code.h": "#define CODE 0\n",
		"app/main.go": "package main\n\n// #include \"../include/code.h\"\nimport \"C\"\nimport \"os\"\n\n" +
			"func code() int { return C.CODE }\nfunc main() { os.Exit(code()) }\n",
		"app/main_test.go": "package main\nimport \"testing\"\n" +
			"func TestCode(t *testing.T) { if code() != 0 { t.Fail() } }\n",
		".actiond.yml": "detect: false\nchecks:\n  bare: {run: go test, dir: app}\n  run: go run ./app\n" +
			"  uncached: {run: go run ./app, cache: false}\n",
	})
	repo.check(verdict.Pass)
	repo.write(files{"include/code.h": "#define CODE 1\n"})
	equal(t, outcomes(repo.check(verdict.Fail)), "bare:failed run:failed uncached:failed")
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
	equal(t, outcomes(repo.check(verdict.Pass, "--force")), before)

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
	repo.sh(run.Jobs[1].Diagnosis.Signatures[0].Rerun).exits(1).says("ugly.go")
}
