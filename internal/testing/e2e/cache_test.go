package e2e

import (
	"fmt"
	"os"
	"testing"

	"actiond/internal/core/verdict"
)

const (
	pass    = verdict.Pass
	fail    = verdict.Fail
	unknown = verdict.Unknown
)

// config is a repository whose only file is .actiond.yml.
func config(format string, args ...any) files {
	return files{".actiond.yml": fmt.Sprintf(format, args...)}
}

func (f files) and(more files) files {
	for name, content := range more {
		f[name] = content
	}
	return f
}

func TestCheckThenCommitCostsOneRunInAnyWorktree(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {a: test -f new}"))
	r.write(files{"new": ""})
	first := r.check(pass)
	r.commit(nil)
	r.git("worktree", "add", "-q", "--detach", r.scratch("other"))
	for _, again := range []shell{r, r.in(r.scratch("other"))} {
		run := again.check(pass)
		equal(t, outcomes(run), "a:cached")
		equal(t, jobOf(t, run, "a").CachedFrom, first.RunID)
		equal(t, run.Tree, r.git("rev-parse", "HEAD^{tree}"))
	}
	equal(t, outcomes(r.check(pass, "--force")), "a:passed")
}

func TestAnyOneChangeRunsTheCheckAgain(t *testing.T) {
	m := newMachine(t)
	m.write(files{"bin/named": "#!/bin/sh\nindirect\n", "bin/indirect": "#!/bin/sh\ntrue\n", "user/.pyenv/version": "3.11"})
	r := m.repo("app", config("checks: {a: {run: named, pass_env: ['APP_*']}}").and(files{"file": "1"})).with("APP_MODE=1")
	r.check(pass)
	for _, change := range []struct {
		name string
		make func()
	}{
		{"a tracked file", func() { r.write(files{"file": "2"}) }},
		{"an untracked file", func() { r.write(files{"new": ""}) }},
		{"a file's mode", func() { must(t, os.Chmod(r.path("file"), 0o755)) }},
		{"the command", func() { r.write(config("checks: {a: {run: named x, pass_env: ['APP_*']}}")) }},
		{"a passed variable", func() { r = r.with("APP_MODE=2") }},
		{"a toolchain variable", func() { r = r.with("CGO_ENABLED=0") }},
		{"the tool", func() { m.write(files{"bin/named": "#!/bin/sh\nindirect \n"}) }},
		{"a tool that the tool calls", func() { m.write(files{"bin/indirect": "#!/bin/sh\n:\n"}) }},
		{"a version manager's choice", func() { m.write(files{"user/.pyenv/version": "3.12"}) }},
	} {
		change.make()
		equal(t, change.name+" "+outcomes(r.check(pass)), change.name+" a:passed")
		equal(t, change.name+" "+outcomes(r.with("UNRELATED="+change.name).check(pass)), change.name+" a:cached")
	}
}

func TestAnUnknownShimIsAskedForItsVersion(t *testing.T) {
	m := newMachine(t)
	m.write(files{"bin/node": "#!/bin/sh\ncat " + m.scratch("chosen") + "\n", "chosen": "v20"})
	r := m.repo("app", config("checks: {a: node test.js}"))
	r.check(pass)
	equal(t, outcomes(r.check(pass)), "a:cached")
	m.write(files{"chosen": "v22"})
	equal(t, outcomes(r.check(pass)), "a:passed")
}

func TestInstallingAPackageIntoABorrowedInterpreterRunsTheCheckAgain(t *testing.T) {
	m := newMachine(t)
	m.write(files{"bin/python3": "#!/bin/sh\n", "lib/python3.11/site-packages/a.py": ""})
	r := m.repo("app", config("checks: {a: python3 -m pytest}"))
	r.check(pass)
	m.write(files{"lib/python3.11/site-packages/b.py": ""})
	equal(t, outcomes(r.check(pass)), "a:passed")
}

func TestInputsNarrowTheKey(t *testing.T) {
	r := newMachine(t).repo("app", config(`checks:
  api: {run: ./test.sh, inputs: [api, "!**/*.md"]}
  web: {run: "true", dir: web, inputs: ["src/**"]}
  typo: {run: "true", inputs: [ap1/**]}
`).and(files{"api/a": "", "web/src/w": "", "test.sh": "#!/bin/sh\n"}))
	contains(t, fmt.Sprint(r.check(pass).Notes), "typo match no file")
	r.write(files{"api/README.md": "x"})
	equal(t, outcomes(r.check(pass)), "api:cached web:cached typo:passed")
	r.write(files{"web/src/w": "x"})
	equal(t, outcomes(r.check(pass)), "api:cached web:passed typo:passed")
	r.write(files{"test.sh": "#!/bin/sh\nexit 1\n"})
	equal(t, outcomes(r.check(fail)), "api:failed web:cached typo:passed")
}

func TestFailuresAreNeverCachedAndEvictAPass(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", config("checks: {a: test ! -f %s}", m.scratch("outage")))
	r.check(pass)
	m.write(files{"outage": ""})
	r.check(fail, "--force")
	equal(t, outcomes(r.check(fail)), "a:failed")
}

func TestUncachedChecksAlwaysRun(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {a: {run: 'true', cache: false}, b: 'true'}"))
	r.check(pass)
	equal(t, outcomes(r.check(pass)), "a:passed b:cached")
}

func TestACommandThatCallsGitIsKeyedOnTheCommit(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {direct: git log -1, script: ./version.sh, since: 'true --since=HEAD~1', plain: 'true'}").and(files{"version.sh": "#!/bin/sh\ngit describe --always\n"}))
	r.check(pass)
	equal(t, outcomes(r.check(pass)), "direct:cached script:cached since:cached plain:cached")
	r.commit(nil)
	equal(t, outcomes(r.check(pass)), "direct:passed script:passed since:passed plain:cached")
}

func TestNeedsRunFirstAndAgainWithTheirDependant(t *testing.T) {
	r := newMachine(t).repo("app", config(`checks:
  use: {run: grep -q good out, needs: [generate], inputs: [use.txt]}
  generate: {run: cp schema out, inputs: [schema]}
`).and(files{"schema": "good", "use.txt": "1"}))
	equal(t, outcomes(r.check(pass, "use")), "generate:passed use:passed")
	equal(t, outcomes(r.check(pass)), "generate:cached use:cached")
	r.write(files{"use.txt": "2"})
	equal(t, outcomes(r.check(pass)), "generate:passed use:passed")
	r.write(files{"schema": "bad"})
	equal(t, outcomes(r.check(fail)), "generate:passed use:failed")
	r.git("rm", "-qf", "schema")
	equal(t, outcomes(r.check(fail)), "generate:failed use:skipped")
}

func TestARunThatRewritesTrackedFilesProvesNothing(t *testing.T) {
	r := newMachine(t).repo("app", config(`checks:
  format: echo fixed > source && git add source && git commit -qm hide
  test: {run: grep -q fixed source, needs: [format]}
  same: cp other copy && mv copy other
`).and(files{"source": "broken\n", "other": "x"}))
	for range 2 {
		run := r.check(unknown)
		equal(t, outcomes(run), "format:passed test:passed same:passed")
		equal(t, fmt.Sprint(run.ChangedFiles), "[source]")
		r.actiond("wait", "--json", jobOf(t, run, "test").ID).verdict(unknown)
	}
	equal(t, r.read("source"), "broken\n")
}
