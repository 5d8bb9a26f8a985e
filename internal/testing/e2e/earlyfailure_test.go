package e2e

import (
	"strings"
	"testing"
)

func TestAPushShowsAnEarlyFailureOnce(t *testing.T) {
	m := newMachine(t)
	slow := m.gate("slow")
	const checks = "checks:\n  quick: 'echo \"a.c:1: error: broken\"; false'\n  slow: {run: %q, cache: false}\n"
	repo := m.repo("app", config(checks, slow.command()))
	m.write(files{"state/config.json": `{"slots": 2}`})
	m.git("init", "-q", "--bare", "origin.git")
	repo.actiond("hook", "install").exits(0)
	push := repo.start("sh", "-c", "git push ../origin.git main >../output 2>&1")
	eventually(t, "the failure is shown", func() bool { return strings.Contains(m.read("output"), "whole log") })
	slow.open()
	push.wait().exits(1)
	contains(t, m.read("output"), "quick: see above", "push refused")
	equal(t, strings.Count(m.read("output"), "│ a.c:1: error: broken"), 1)
}
