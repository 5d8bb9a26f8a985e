package e2e

import (
	"fmt"
	"testing"

	"actiond/internal/heal/chain"
	fake "actiond/internal/testing/githubfake"
)

func (b browser) mainText() string {
	b.t.Helper()
	return evaluate[string](b, `document.querySelector("main").innerText`)
}

func TestInTheBrowserAChainSaysWhatItDoesOrWaitsFor(t *testing.T) {
	needBrowser(t)
	agent := newDesk(t)
	r := newRig(t, agent.command, "RETRY_DELAYS_MIN=600", "MAX_AGENT_RUNS_PER_DAY=3")
	r.repo.Push("topic", "Break", files{"src/add.sh": brokenAdd, ".actiond.yml": "checks: {aside: no-such-program}\n"})
	r.says(1, "a fix is due")
	b := r.signIn()
	b.visit("/chains")
	b.sees("#active", "acme/widgets / topic")
	contains(t, b.mainText(), "Waiting for the next attempt", "0 attempts")
	r.actiond("chains", "list").exits(0).says("running", "waiting for the next attempt")

	b.click("acme/widgets / topic")
	b.click("Retry now")
	agent.await()
	b.sees("#attempt-1", "Under way")
	contains(t, b.mainText(), "Fixing", "at most 3 agent runs")
	lacks(t, b.mainText(), "0ms", "Retry now")

	r.breakAdd("other")
	r.says(2, "a fix is due")
	b.visit("/chains/2")
	b.click("Retry now")
	b.sees("body", "The daily cap on agent runs is reached, so the next attempt waits.")
	b.sees(".heading", "At the daily cap")
	r.mcp().call("get_chain", arguments{"chain_id": 2}).says(`"state":"running"`, `"phase":"capped"`)

	r.actiond("chains", "pause", "1").exits(0)
	agent.orders <- mendingAgent
	b.visit("/chains/1")
	b.sees("#attempt-1", "Ready to publish")
	contains(t, b.mainText(), "Paused", "1 agent run", "Proved", "no part of the proof, and not passing here: aside")
	lacks(t, b.mainText(), "could not be judged", "at most")
	b.audit("chain-paused")
}

func TestInTheBrowserARetryAsksBeforeItSupersedesAPullRequest(t *testing.T) {
	needBrowser(t)
	r := newRig(t, mendingAgent, "RETRY_DELAYS_MIN=0,0", "PUSH_AGENT_FIXES=false", often)
	r.breakAdd("topic")
	pull := r.says(1, "passed CI").PullRequestURL
	b := r.signIn()
	b.visit("/chains/1")
	const form = `document.querySelector("form[action$='/retry']")`
	b.until(form)
	contains(t, evaluate[string](b, form+`.dataset.confirm ?? ""`), "Supersede pull request #1?")
	contains(t, b.mainText(), "Waiting for its pull request", "Passed CI, waiting for review")
	b.audit("chain-proposed")

	// As from a page that was drawn before the pull request opened.
	evaluate[bool](b, `{ const f = `+form+`; delete f.dataset.confirm; f.supersedes.remove(); f.requestSubmit(); true }`)
	b.sees("body", "which a retry would supersede")
	r.reaches(1, chain.StateWaiting, "proposed")

	r.actiond("chains", "retry", "1").exits(0).says("Pull request #1 is superseded", pull)
}

func TestInTheBrowserAWatchShowsEveryFailureAndAnOutageWhileItLasts(t *testing.T) {
	needBrowser(t)
	w := newWatched(t)
	b := w.signIn()
	id := w.detachWatch("--continuous").JobID
	for i := range 13 {
		w.red(redJob("test", fmt.Sprintf("error: fault %c\n", 'A'+i)))
	}
	eventually(t, "it has seen them all", func() bool { return w.watchState(id).Detected == 13 })
	w.server.Inject(fake.Fault{Times: 2, Status: 502}) // a request and its one more try
	b.visit("/watches/" + id)
	b.sees("main", "13 failed runs")
	for i := range 13 {
		contains(t, b.mainText(), fmt.Sprintf("fault %c", 'A'+i))
	}
	equal(t, evaluate[int](b, `document.querySelectorAll(".detection .between time").length`), 13)

	b.sees(".heading", "Cannot read GitHub")
	b.sees(".outage", "502")
	b.sees(".outage time", "just now")
	w.actiond("watch", "show", id, "--json").exits(0).says(`"outage"`, `"since"`)
	b.audit("watch-outage")
	b.sees(".heading", "Watching")
	lacks(t, b.mainText(), "502 ", "Every poll has failed")
}
