package e2e

import (
	"os"
	"testing"
)

func TestAnyOneChangeRunsAnUnobservedCheckAgain(t *testing.T) {
	m := newMachine(t).with(unobserved)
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
