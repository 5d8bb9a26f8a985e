package e2e

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/sys/sandbox"
)

const ciFile = ".github/workflows/ci.yml"

// jobWith is a workflow whose one job checks out and then has these steps, the first on line 6.
func jobWith(steps string) string {
	return "on: push\njobs:\n  test:\n    steps:\n    - uses: actions/checkout@v4\n" + steps + "    runs-on: self-hosted\n"
}

func confiningMachine(t *testing.T) shell {
	t.Helper()
	if _, err := sandbox.Detect(); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs bubblewrap or Landlock")
	}
	return newMachine(t)
}

func TestAWorkflowJobRunsOnTheTreeUnderTestAndIsNeverCached(t *testing.T) {
	repo := confiningMachine(t).repo("app", files{"sub/value": "good", ciFile: jobWith(`    - run: test ! -e litter && touch litter && git log -1 && echo "from ${{ github.repository }}"
    - name: Unit tests
      run: |
        grep -q good sub/value || { printf 'sub/value:1:1: error: the value is bad'; exit 1; }
`)})
	repo.git("remote", "add", "origin", "https://github.com/acme/app.git")
	for _, name := range []string{ciFile, "ci.yml", repo.path(ciFile)} {
		run := repo.check(verdict.Pass, "--workflow", name)
		equal(t, outcomes(run), "ci.yml / test:passed")
		contains(t, repo.log(run.Jobs[0]), "from acme/app")
	}
	repo.write(files{"sub/value": "bad"})
	failed := repo.in("sub").check(verdict.Fail, "--workflow", "../"+ciFile).Jobs[0]
	equal(t, strings.Join(failed.Diagnosis.FailedSteps, ","), "Unit tests")
	contains(t, failed.Diagnosis.Signatures[0].Evidence, "the value is bad")
	equal(t, outcomes(repo.actiond("retry", failed.ID, "--json").verdict(verdict.Fail)), "ci.yml / test:failed")
	repo.actiond("check", "--workflow", ciFile, "--no-daemon").exits(1).says("Unit tests", "the value is bad")

	repo.write(files{ciFile: "broken: ["})
	repo.check(verdict.Pass, "--workflow", ciFile, "--rev", "HEAD")
	lacks(t, outcomes(repo.check(verdict.Unknown)), "ci.yml")
}

func TestAStepBeforeTheCheckoutFindsNoTree(t *testing.T) {
	const job = "on: push\njobs:\n  test:\n    runs-on: self-hosted\n    steps: "
	repo := confiningMachine(t).repo("app", files{
		"value":                        "",
		ciFile:                         job + "[{run: test ! -e value && touch early}, {uses: actions/checkout@v4}, {run: test -e value}]",
		".github/workflows/forgot.yml": job + "[{run: test -e value}]",
	})
	repo.check(verdict.Pass, "--workflow", ciFile)
	contains(t, repo.check(verdict.Fail, "--workflow", "forgot.yml").Jobs[0].Reason, "no actions/checkout step ran")
}

func TestAWorkflowJobHasNoSecretsAndWritesOnlyInItsWorkspace(t *testing.T) {
	m := confiningMachine(t)
	// /tmp is hidden as a whole, so the files to protect lie elsewhere.
	outside := m.in(visibleFolder(t))
	outside.write(files{"plain": "readable", "gh/hosts.yml": "oauth_token: stored-login"})
	repo := m.repo("app", files{ciFile: jobWith(`    - run: |
        env; cat ` + outside.path("plain") + `; echo
        cat ` + outside.path("gh/hosts.yml") + ` "$ACTIOND_HOME/token" || true
        echo changed > ` + outside.path("plain") + ` || true
        echo changed > ` + m.scratch("app/new") + ` || true
        touch here "$TMPDIR/there" "$RUNNER_TEMP/too"
`)}).with("GH_TOKEN=made-up-token", "GH_CONFIG_DIR="+outside.path("gh"))
	log := repo.log(repo.check(verdict.Pass, "--workflow", ciFile).Jobs[0])
	contains(t, log, "readable", "GITHUB_ACTIONS=true")
	lacks(t, log, "GH_TOKEN", "stored-login", strings.TrimSpace(m.read(m.home().Path("token"))))
	equal(t, outside.read("plain")+repo.read("new"), "readable")
}

func TestWhatAWorkflowDoesNotCoverHereIsListedAndNoPass(t *testing.T) {
	repo := confiningMachine(t).repo("app", files{
		ciFile:                       jobWith("    - uses: acme/lint@v1\n    - run: echo ${{ secrets.KEY }}\n"),
		".github/workflows/tool.yml": jobWith("    - run: no-such-compiler build\n"),
		".github/workflows/gone.yml": jobWith("    - run: ./deleted-script\n"),
	})
	contains(t, repo.check(verdict.Unknown, "--workflow", ciFile).Summary, "not covered", "acme/lint@v1 (line 6)", "secrets")
	contains(t, repo.check(verdict.Unknown, "--workflow", "tool.yml").Summary, "no-such-compiler was not found")
	repo.check(verdict.Fail, "--workflow", "gone.yml")
}

func TestAWorkflowJobIsNotFailedByItsConfinement(t *testing.T) {
	m, user := confiningMachine(t), visibleFolder(t)
	repo := m.repo("app", files{
		ciFile:                          jobWith("    - run: mkdir -p \"$(go env GOCACHE)/new\" \"$(go env GOMODCACHE)/new\"\n"),
		".github/workflows/install.yml": jobWith("    - run: mkdir ~/bin\n"),
	}).with("HOME="+user, "GOCACHE=", "GOMODCACHE=") // a user with no caches yet
	repo.check(verdict.Pass, "--workflow", ciFile)
	if box, _ := sandbox.Detect(); box.Method == "bubblewrap" { // Landlock's refusal reads like any other
		contains(t, repo.check(verdict.Unknown, "--workflow", "install.yml").Summary, "needs to change this machine")
	}
}

func TestAWorkflowIsChosenByJobAndMatrixOrRefusedWithTheReason(t *testing.T) {
	repo := confiningMachine(t).repo("app", files{".github/workflows/bad.yml": jobWith("    - run: echo\n    - runn: echo\n"), ciFile: `on: push
jobs:
  lint:
    runs-on: ubuntu-latest
    steps: [{run: "false"}]
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix: {size: [1, 2]}
    steps:
      - uses: actions/checkout@v4
      - run: test ${{ matrix.size }} = 2
`})
	equal(t, outcomes(repo.check(verdict.Pass, "--workflow", ciFile, "--job", "test", "--matrix", "size=2")), "ci.yml / test (2):passed")
	equal(t, outcomes(repo.check(verdict.Fail, "--workflow", ciFile, "--job", "test")), "ci.yml / test (1):failed")
	equal(t, outcomes(repo.check(verdict.Pass, "--workflow", ciFile, "--job", "test (2)")), "ci.yml / test (2):passed")
	for args, want := range map[string]string{
		"--workflow bad.yml":                           ".github/workflows/bad.yml:7:",
		"--workflow ci.yml":                            "choose one of lint, test with --job",
		"--workflow ci.yml --job tset":                 `no job "tset"`,
		"--workflow ci.yml --job test --matrix size=3": "test (1); test (2)",
		"--workflow cii.yml":                           ciFile,
		"--workflow ci.yml unit":                       "leave out names",
		"--job test":                                   "--workflow",
	} {
		repo.actiond(append([]string{"check"}, strings.Fields(args)...)...).exits(2).says(want)
	}
}

// visibleFolder returns a scratch folder that a confined command can see.
func visibleFolder(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "e2e-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
