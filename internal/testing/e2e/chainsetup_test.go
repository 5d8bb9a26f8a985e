package e2e

import (
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"testing"

	"actiond/internal/heal"
	"actiond/internal/heal/chain"
	"actiond/internal/testing/githubfake"
)

func TestWebhookTakesOnlyWhatIsSignedAndEachEventOnce(t *testing.T) {
	r := newRig(t, mendingAgent, "RETRY_DELAYS_MIN=60")
	r.repo.SetHook(githubfake.Hook{URL: r.hook, Secret: "another"})
	broken := r.breakAdd("topic")
	r.repo.Await(broken)
	const json = "application/json"
	failure := runEvent("ACME/Widgets", 1<<40, "topic", broken, "failure")
	for _, signature := range []string{"", "sha256=", githubfake.Sign("another", failure), githubfake.Sign(hookSecret, failure+" ")} {
		equal(t, post(r.hook, "workflow_run", json, signature, strings.NewReader(failure)), `401 {"ok":false}`)
	}
	// Without a length, the size shows only while reading.
	contains(t, post(r.hook, "workflow_run", json, "", io.MultiReader(strings.NewReader(strings.Repeat(" ", 25<<20+1)))), "413")
	equal(t, post(r.hook, "ping", json, githubfake.Sign(hookSecret, "{}"), strings.NewReader("{}")), `200 {"ok":false,"reason":"unsupported_event"}`)
	for body, want := range map[string]string{
		"{":    `400 {"ok":false,"reason":"invalid_json"}`,
		"null": `400 {"ok":false,"reason":"invalid_json"}`,
		strings.Replace(failure, "completed", "requested", 1):                   `"ignored"`,
		strings.Replace(failure, "ACME", "other", 1) + strings.Repeat(" ", 1e6): `"ignored_repo"`,
	} {
		contains(t, r.deliver(body), want)
	}
	equal(t, r.health().LatestEvent, nil)
	outside := web{t: t, url: strings.TrimSuffix(r.hook, "/webhook/github")}
	for route, want := range map[string]int{"GET /healthz": 200, "GET /api/health": 404, "GET /api/chains": 404, "GET /webhook/github": 405} {
		response := outside.open(route, "")
		response.Body.Close()
		equal(t, response.StatusCode, want)
	}

	form := url.Values{"payload": {failure}}.Encode()
	reply := post(r.hook, "workflow_run", "application/x-www-form-urlencoded", githubfake.Sign(hookSecret, form), strings.NewReader(form))
	if !strings.Contains(reply, "new_chain") && !strings.Contains(reply, "queued") {
		t.Fatal(reply)
	}
	r.until(1, func(chain.Detail) bool { return true })
	equal(t, r.deliver(failure), `200 {"ok":true,"handled":"ignored"}`)
}

func TestBurstIsStoredBeforeItsRepliesAndLateEventsChangeNothing(t *testing.T) {
	r := newRig(t, mendingAgent, "RETRY_DELAYS_MIN=60")
	green, broken := r.repo.Head("main"), r.breakAdd("topic")
	before := r.says(1, "a fix is due")
	event := func(id int) string {
		return runEvent("acme/widgets", int64(id+1), "topic", []string{green, broken}[id%2], []string{"success", "failure"}[id/2%2])
	}
	var senders sync.WaitGroup
	for sender := range 20 {
		senders.Go(func() {
			for i := range 50 {
				if reply := r.deliver(event(sender*50 + i)); !strings.HasPrefix(reply, `200 {"ok":true`) {
					t.Error(reply)
				}
			}
		})
	}
	senders.Wait()
	r.kill(r.daemon().PID)
	r.boot()
	for id := range 1000 { // one that was lost would be queued
		equal(t, r.deliver(event(id)), `200 {"ok":true,"handled":"ignored"}`)
	}
	equal(t, r.reaches(1, chain.StateRunning, "").UpdatedAt, before.UpdatedAt)
}

func TestChainsAreSteeredAndCapped(t *testing.T) {
	r := newRig(t, mendingAgent, "RETRY_DELAYS_MIN=60,60", "MAX_AGENT_RUNS_PER_DAY=1")
	rest := r.serve()
	r.breakAdd("topic")
	r.says(1, "a fix is due")
	contains(t, rest.ask(200, "GET /api/chains?state=running").body, `"attempt":1`, `"issue_url":null`, `+00:00"`)
	rest.ask(400, "GET /api/chains?state=runing")
	rest.ask(404, "GET /api/chains/9")
	rest.anonymous().ask(401, "POST /api/chains/1/pause")
	contains(t, rest.ask(200, "POST /api/chains/9/pause").body, `"ok":false,"reason":"not_found"`)
	contains(t, rest.ask(200, "POST /api/chains/config", `{"key": "tick", "value": "1"}`).body, "invalid_key")
	contains(t, rest.ask(200, "POST /api/chains/config", `{"key": "retry_delays_min", "value": "1,-2"}`).body, "invalid_value")

	r.actiond("chains", "resume", "1").exits(2).says("the chain is running")
	r.actiond("chains", "pause", "1").exits(0)
	r.actiond("chains", "retry", "1", "--json").exits(2).says("the chain is paused")
	for range 2 {
		r.actiond("chains", "issue", "1").exits(0).says("/issues/1")
	}
	equal(t, len(r.repo.Issues()), 1)
	r.actiond("chains", "resume", "1").exits(0)
	r.actiond("chains", "retry", "1").exits(0)
	r.reaches(1, chain.StateDone, "confirmed")
	rest.ask(200, "GET /api/chains/1")

	r.actiond("chains", "config", "retry_delays_min", "0.002").exits(0)
	r.breakAdd("other")
	equal(t, len(r.says(2, "daily cap").Attempts), 0)
	contains(t, rest.ask(200, "GET /api/chains/health").body, `"ok":true`, `"retry_delays_min":[0.002]`, `"done":1`)
	r.actiond("stop").exits(0)
	r.actiond("chains", "issue", "2", "--json", "--no-daemon").exits(2).says("no_github_client")
	r.actiond("chains", "health", "--no-daemon").exits(1).says("no running service heals acme/widgets")
}

func TestHealingIsSetUpByAnEnvFileOrConfigAndItsProblemsShowAtStart(t *testing.T) {
	m, github := newMachine(t), githubfake.New(t)
	github.Repo("acme/widgets")
	health := func(m shell) heal.Health { return decode[heal.Health](m.actiond("chains", "health", "--json")) }

	// These names mean other things to other programs.
	m.with("GH_REPO=acme/widgets", "WEBHOOK_SECRET=x", github.Env()[0]).actiond("start", "-d").exits(0).says("only when GH_OC_AUTO is set")
	equal(t, fmt.Sprint(health(m).Repos, health(m).WebhookURL), "[]")
	m.actiond("stop").exits(0)

	settings := "\ufeff# healing\r\nexport " + strings.Join(github.Env()[:2], "\r\n") + "\r\nGH_REPO = \"acme/widgets\"\r\nGH_OC_AUTO=True\r\nOPENCODE_BIN=~/none\r\n"
	m.write(files{"bad.env": settings + "RETRY_DELAYS_MIN=soon", "good.env": settings + "RETRY_DELAYS_MIN=1, 2 # minutes\r\n"})
	m.actiond("start", "-d", "--env-file", "bad.env").exits(2).says("RETRY_DELAYS_MIN must be", `"soon"`)
	m.actiond("start", "-d", "--env-file", "good.env").exits(0).says("healing: no agent can run", "OPENCODE_BIN")
	equal(t, fmt.Sprint(health(m).Repos, health(m).RetryDelaysMin), "[acme/widgets] [1 2]")
	m.actiond("doctor").says("healing: no agent can run")
	m.actiond("stop").exits(0)

	m.write(files{"state/config.json": `{"healing": {"repos": ["acme/widgets", "acme/typo"], "auto": false, "retryDelaysMin": [5]}}`})
	started := m.with(github.Env()[:2]...).actiond("start", "-d").exits(0).says("acme/typo was not found")
	lacks(t, started.stderr, "agent", "acme/widgets")
	equal(t, fmt.Sprint(health(m).Repos, health(m).RetryDelaysMin), "[acme/widgets acme/typo] [5]")

	moved := m.with("ACTIOND_HOME=", "DATA_DIR="+m.scratch("data"))
	moved.actiond("chains", "--no-daemon").exits(0)
	equal(t, m.read("data/token"), "")
	moved.with("GH_OC_AUTO=false").actiond("chains", "--no-daemon").exits(0)
	equal(t, m.read("data/token") == "", false)
}
