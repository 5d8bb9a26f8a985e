package e2e

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestOnlyTheFirstCheckOfARepositoryIntroducesIt(t *testing.T) {
	m := newMachine(t)
	install := m.gate("install")
	m.write(files{"bin/fetch": "#!/bin/sh\n" + install.command() + "\n"})
	repo := m.repo("app", config("setup: fetch\nchecks:\n  unit: test -e .actiond.yml\n").and(files{
		".github/workflows/ci.yml": "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: sh test.sh\n",
		"test.sh":                  "test -e test.sh\n",
	}))

	// The set-up is held until its line has come through the pipe.
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	first, stdout := exec.CommandContext(ctx, program, "check"), &strings.Builder{}
	first.Dir, first.Env, first.Stdout = repo.dir, repo.env, stdout
	pipe, err := first.StderrPipe()
	must(t, err)
	must(t, first.Start())
	stderr := ""
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if stderr += strings.Join(strings.Fields(lines.Text()), " ") + "\n"; strings.HasPrefix(lines.Text(), "Setting up") {
			install.open()
		}
	}
	must(t, first.Wait())
	contains(t, stderr, "First check of app. Found 2 checks:", "unit .actiond.yml:3 test -e .actiond.yml\n",
		".github/workflows/ci.yml:6 sh test.sh\n", "Next:\nactiond hook install ")
	equal(t, strings.Count(stderr, "Setting up"), 1)
	lacks(t, stderr, "actiond init")
	lacks(t, stdout.String(), "First check", "Setting up", "Next")
	contains(t, stdout.String(), "PASS")

	repo.git("worktree", "add", "-q", m.scratch("second"))
	install.open()
	for _, later := range []shell{repo, m.in("second")} {
		equal(t, later.actiond("check").exits(0).stderr, "")
	}
	m.repo("other", config("checks: {unit: 'false'}")).actiond("check").exits(1).says("First check of other", "actiond fix")
	m.repo("empty", files{"README": ""}).actiond("check").exits(3).says("Next:\n  actiond init")
	asJSON := m.repo("third", config("checks: {unit: 'true'}")).startCheck().wait()
	equal(t, fmt.Sprint(asJSON.stderr, asJSON.verdict(pass).Introduction), "<nil>")
}
