package e2e

import (
	"fmt"
	"testing"
)

// goTestOf is a module whose one test fails once the file exists. Go's cache knows nothing of that file.
func goTestOf(file string) files {
	return files{"go.mod": "module app\n\ngo 1.22\n", "other/other.go": "package other\n", "app_test.go": fmt.Sprintf(`package app

import (
	"os"
	"testing"
)

func TestUp(t *testing.T) {
	if _, err := os.Stat(%q); err == nil {
		t.Fatal("down")
	}
}
`, file)}
}

func TestNoCommandOfTheUsersGetsAResultFromGosCache(t *testing.T) {
	if testing.Short() {
		t.Skip("it spends its time in Go")
	}
	m := newMachine(t)
	r := m.repo("app", goTestOf(m.scratch("down")).and(config(`detect: false
checks:
  plain: go test .
  flags: GOFLAGS=-mod=mod go test .
  debug: GODEBUG=panicnil=1 go test .
  make: make
`)).and(files{"Makefile": "all:\n\tgo build $(GOFLAGS) ./...\n\tgo test .\n"}))
	r.check(pass)
	m.write(files{"down": ""})
	r.write(files{"README": ""})
	equal(t, outcomes(r.check(fail)), "plain:failed flags:failed debug:failed make:failed")
}

func TestAResultThatGoReusesAllTheSameIsNoPass(t *testing.T) {
	if testing.Short() {
		t.Skip("it spends its time in Go")
	}
	m := newMachine(t)
	r := m.repo("app", goTestOf(m.scratch("down")).and(config(`detect: false
checks:
  text: GOFLAGS=-mod=mod GODEBUG=panicnil=1 go test .
  json: GOFLAGS=-mod=mod GODEBUG=panicnil=1 go test -json .
`)))
	r.check(pass)
	m.write(files{"down": ""})
	run := r.check(unknown, "--force")
	equal(t, outcomes(run), "text:error json:error")
	contains(t, run.Summary, "-count=1")
}

func TestAKnownFailureIsNotForgottenForAToolsOlderPass(t *testing.T) {
	if testing.Short() {
		t.Skip("it spends its time in Go")
	}
	m := newMachine(t)
	r := m.repo("app", goTestOf(m.scratch("down")))
	r.check(pass)
	r.write(files{"other/other.go": "package other // edited\n"})
	equal(t, jobOf(t, r.check(pass), "go-test-fast").Units.Reused, 1)
	m.write(files{"down": ""})
	r.check(fail, "--force")
	r.check(fail)
	r.write(files{"other/other.go": "package other // edited again\n"})
	r.check(fail)
}

func TestAFailureInOneWorkspaceCountsInAnother(t *testing.T) {
	if testing.Short() {
		t.Skip("it spends its time in Go")
	}
	m := newMachine(t)
	gate := m.gate("g")
	r := m.repo("app", goTestOf(m.scratch("down")).and(config("checks: {hold: {run: '%s', profiles: [release]}}", gate.command())))
	r.check(pass)
	holder := r.startCheck("hold")
	gate.await()
	m.write(files{"down": ""})
	r.write(files{"other/other.go": "package other // edited\n"})
	r.check(fail)
	gate.open()
	holder.wait().verdict(pass)
	r.check(fail)
}

func TestAnUncachedBuiltInGetsPastGosCache(t *testing.T) {
	if testing.Short() {
		t.Skip("it spends its time in Go")
	}
	m := newMachine(t)
	r := m.repo("app", goTestOf(m.scratch("down")).and(config("checks: {go-test-fast: {cache: false}}")))
	r.check(pass)
	m.write(files{"down": ""})
	r.check(fail)
}
