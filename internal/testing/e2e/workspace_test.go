package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/door/api"
)

func TestNothingFromAnEarlierRunCanMakeTheNextPass(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {build: 'mkdir -p out/locked && touch out/locked/built stray && chmod a-w out/locked'}").
		and(files{".gitignore": "out\n", "old/source": ""}))
	r.check(pass)
	r.git("rm", "-rq", "old")
	r.write(config("checks: {output: test -e out, stray: test -e stray, deleted: test -e old}"))
	equal(t, outcomes(r.check(fail)), "output:failed stray:failed deleted:failed")
	equal(t, len(r.workspaces()), 1)
}

func TestOnlyChangedFilesAreRewritten(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {stamp: 'pwd; ls -i stays'}").and(files{"stays": "", "changes": "1"}))
	first := r.log(jobOf(t, r.check(pass), "stamp"))
	before, err := os.Stat(filepath.Join(r.workspaces()[0], "stays"))
	must(t, err)
	r.write(files{"changes": "2"})
	equal(t, r.log(jobOf(t, r.check(pass), "stamp")), first)
	after, err := os.Stat(filepath.Join(r.workspaces()[0], "stays"))
	must(t, err)
	equal(t, after.ModTime(), before.ModTime())
}

func TestADamagedWorkspaceIsRebuilt(t *testing.T) {
	r := newMachine(t).repo("app", needsGood("good"))
	r.write(files{"uncommitted": "x"})
	r.check(pass)
	for _, damage := range []string{
		"echo evil > source", "rm source", "rm -rf .git", "rm -rf ../../git", "echo junk | tee ../../git/*/index", "echo junk > ../../state.json",
		"touch ../../git/$(ls ../../git)/index.lock", "rm -rf \"$PWD\"", "rm -rf ../../../objects", "rm -rf ../../../../*",
	} {
		r.actiond("stop").exits(0) // so that cleaning has ended
		r.check(pass)
		r.in(r.workspaces()[0]).sh(damage).exits(0)
		equal(t, damage+" "+outcomes(r.check(pass, "--force")), damage+" test:passed")
	}
}

func TestSetupRunsAgainOnlyWhenItsInputsChange(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", config(`setup:
  run: echo >> %s; mkdir -p third_party/cache && cp deps.lock third_party/cache/
  inputs: [deps.lock]
keep: [third_party/cache]
checks:
  test: cmp deps.lock third_party/cache/deps.lock
`, m.scratch("setups")).and(files{"deps.lock": "1", ".gitignore": "third_party\n"}))
	r.check(pass)
	r.write(files{"source": "edit"})
	equal(t, outcomes(r.check(pass)), "test:passed")
	equal(t, m.lines("setups"), 1)
	r.write(files{"deps.lock": "2"})
	r.check(pass)
	equal(t, m.lines("setups"), 2)

	r.write(config("keep: [third_party/cache]\nchecks: {test: test -e third_party/cache/deps.lock}"))
	r.check(fail)
}

func TestSetupWhoseOutputIsNotKeptRunsEveryTime(t *testing.T) {
	r := newMachine(t).repo("app", config("setup: {run: touch tool, inputs: [deps.lock]}\nchecks: {test: test -e tool}").and(files{"deps.lock": ""}))
	r.check(pass)
	r.check(pass, "--force")
}

func TestAFailedSetupIsAnErrorWithItsLog(t *testing.T) {
	r := newMachine(t).repo("app", config("setup: 'echo \"fatal: registry is down\"; exit 7'\nchecks: {a: 'true', b: 'true'}"))
	run := r.check(unknown)
	equal(t, outcomes(run), "a:error b:error")
	contains(t, run.Summary, "setup failed", "exit code 7")
	contains(t, r.log(jobOf(t, run, "b")), "registry is down")
	screen := r.actiond("check").exits(3).says("rerun  echo \"fatal", "b: the same as a").stdout
	equal(t, strings.Count(screen, "rerun"), 1)
}

func TestArtifactsAreStoredAndNeverComeFromOutside(t *testing.T) {
	m := newMachine(t)
	m.write(files{"private.xml": "private"})
	r := m.repo("app", config(`checks:
  report:
    run: mkdir reports && echo "ok $API_TOKEN" > reports/a.xml && ln -s %s reports/leak.xml
    pass_env: [API_TOKEN]
    artifacts: [reports/*.xml]
`, m.scratch("private.xml"))).with("API_TOKEN=made-up-value-123")
	r.check(pass)
	cached := jobOf(t, r.check(pass), "report")
	job := decode[api.Job](r.actiond("show", cached.ID, "--json").exits(0))
	equal(t, fmt.Sprint(job.Cached, job.Artifacts), "true [reports/a.xml]")
	equal(t, r.read(filepath.Join(job.ArtifactDir, "reports/a.xml")), "ok ***\n")
}
