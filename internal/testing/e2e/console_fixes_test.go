package e2e

import (
	"syscall"
	"testing"

	"actiond/internal/fix/fixer"
)

func TestInTheBrowserAFixIsFollowedToItsPatchAndCleanedUp(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	repo := m.brokenRepo()
	b := m.signIn()
	b.click("Fixes")
	b.sees("main", "No fixes here")

	fix := repo.holdFix()
	b.sees("main li", "Under way")
	m.actiond("cleanup", "--days", "0").exits(0)
	b.click("app / main")
	b.sees(".verdict", "round 1: running the agent")
	b.sees("main", "misspelt greeting")
	fix.release()
	fix.wait().exits(0)
	b.sees(".heading", "Fixed")
	b.sees("#patch", "Yes, to the working tree")

	repo.write(files{"greeting": "helo\n"})
	repo.fix(0, fixer.Fixed, "--agent-command",
		"echo hello >greeting; grep -q 'ended as rejected' || echo >>.actiond.yml")
	b.visit("/fixes?repo=app")
	b.sees("main li:nth-child(2)", "applied")
	b.audit("fixes")
	b.click("app / main")
	b.sees("#round-1", "Rejected")
	b.sees("#round-1 .diff", ".actiond.yml")
	b.sees("#patch .added", "+hello")
	b.sees("#patch", "Tests alone")
	b.audit("fix")
	m.sh(evaluate[string](b, `document.querySelector("#patch [data-copy]").dataset.copy`)).exits(0)
	equal(t, repo.read("greeting"), "hello\n")
	b.click("With the patch")
	b.sees(".heading", "Passed")

	m.actiond("cleanup", "--days", "0").exits(0)
	b.visit("/fixes")
	b.sees("main", "No fixes here")
}

func TestInTheBrowserAFixWhoseDaemonWasKilledIsCutOff(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	fix := m.brokenRepo().holdFix()
	must(t, syscall.Kill(m.daemon().PID, syscall.SIGKILL))
	fix.wait().exits(3)
	b := m.signIn()
	b.click("Fixes")
	b.sees("main li", "Cut off")
	b.click("app / main")
	b.sees(".verdict", "round 1: running the agent")
}

func TestInTheBrowserAnAgentsAnswersAreListed(t *testing.T) {
	needBrowser(t)
	const newest = "main li:first-child"
	m := newMachine(t)
	agent := m.repo("app", cart(t)).agent("claude")
	b := m.signIn()
	b.visit("/agents?repo=app")
	b.sees("main", "No answers here")

	agent.prompt()
	agent.write(brokenSum)
	told := agent.isSentBack("sum")
	b.sees(newest, "Sent back")
	b.sees(newest, agent.dir)
	equal(t, evaluate[string](b, `document.querySelector(".told pre").textContent`), told)
	agent.write(cart(t))
	agent.stopsSilently()
	b.sees(newest, "Let go: undone")
	agent.write(mendedSum)
	agent.stopsSilently()
	b.sees(newest, "Let go: passed")
	agent.stopsSilently() // with no change, which is not listed

	agent.write(brokenTax)
	for range 3 {
		agent.isSentBack("tax")
	}
	agent.stopsAndUserHears("still fail")
	b.sees(newest, "Let go: at the limit")
	agent.write(files{".git/index": "damaged"}) // so the daemon answers with an error
	agent.stopsAndUserHears("NOT verified")
	b.sees(newest, "Let go: no verdict")
	equal(t, evaluate[float64](b, `document.querySelectorAll("main li").length`), 8)
	b.audit("agents")
	b.click("run ")
	b.sees(".heading", "Failed")

	m.actiond("cleanup", "--days", "0").exits(0)
	b.visit("/agents")
	b.sees("main", "No answers here")
}
