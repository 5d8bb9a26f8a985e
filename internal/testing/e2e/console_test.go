package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/heal/chain"
)

func TestOpenStartsTheServiceAndHandsTheBrowserACodeThatWorksOnce(t *testing.T) {
	m := newMachine(t)
	run := m.repo("app", config(`checks: {unit: {run: 'echo "<script>" | tee "a #1.html"', artifacts: ["*.html"]}}`)).check(pass)
	m.write(files{"bin/browser": "#!/bin/sh\necho \"$1\" >" + m.scratch("opened")})
	said := m.with("BROWSER=browser").actiond("open", phrase.ShortID(run.Jobs[0].ID)).exits(0)
	eventually(t, "the browser has the link", func() bool { return m.lines("opened") == 1 })
	address, code, _ := strings.Cut(strings.TrimSpace(m.read("opened")), "#code=")
	equal(t, address, m.daemon().URL+"/jobs/"+run.Jobs[0].ID)
	lacks(t, said.stdout, code)
	lacks(t, m.read("opened"), strings.TrimSpace(m.actiond("token").stdout))

	site := web{t: t, url: m.daemon().URL}.header("Content-Type", "application/x-www-form-urlencoded")
	var session struct{ Key string }
	response := site.open("POST /sign-in", "code="+url.QueryEscape(code))
	must(t, json.NewDecoder(response.Body).Decode(&session))
	must(t, response.Body.Close())
	equal(t, response.Header.Get("Set-Cookie"), "")
	contains(t, site.ask(403, "POST /sign-in", "code="+url.QueryEscape(code)).body, "used already")
	signedIn := site.header("Actiond-Key", session.Key)
	signedIn.ask(401, "GET /api/actions")
	job := "/jobs/" + run.Jobs[0].ID
	contains(t, signedIn.ask(200, "GET "+job).body, job+"/artifacts/a%20%231.html")
	for _, file := range []string{"/log", "/artifacts/a%20%231.html"} {
		download := signedIn.ask(200, "GET "+job+file)
		equal(t, download.body, "<script>\n")
		contains(t, download.header.Get("Content-Disposition"), "attachment")
	}
	m.actiond("restart").exits(0)
	signedIn.url = m.daemon().URL
	signedIn.header("Host", strings.TrimPrefix(site.url, "http://")).ask(200, "GET /runs/"+run.RunID)
	signedIn.ask(403, "POST /sign-in", "code="+url.QueryEscape(code))

	m.with("BROWSER=false").actiond("open").exits(0).says(m.daemon().URL + "/#code=")
	m.actiond("open", "0000").exits(2).says("there is no job or run")
}

func TestAnotherUserCannotSignInWithTheLinkInTheBrowsersCommandLine(t *testing.T) {
	if os.Getuid() != 0 || runtime.GOOS != "linux" {
		t.Skip("needs root on Linux")
	}
	m := newToolMachine(t, "curl", "setpriv")
	m.write(files{"bin/browser": "#!/bin/sh\necho \"$1\" >" + m.scratch("opened")})
	m.with("BROWSER=browser").actiond("open").exits(0)
	eventually(t, "the browser has the link", func() bool { return m.lines("opened") == 1 })
	signIn := func(user, link string) string {
		address, form, _ := strings.Cut(strings.TrimSpace(link), "#")
		return m.sh(fmt.Sprintf("setpriv --reuid %s curl -qs -d %s %ssign-in", user, form, address)).exits(0).stdout
	}
	contains(t, signIn("65534", m.read("opened")), "another user's")
	contains(t, signIn("0", m.read("opened")), `"key"`)
	contains(t, signIn("65534", m.actiond("open", "--print").stdout), `"key"`)
}

func TestInTheBrowserARunGoesFromRunningToFailedAndIsRetried(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	hold := m.gate("hold")
	repo := m.repo("app", oneCheck(fmt.Sprintf(`if (cd && test -e mended); then exit; fi; seq 300; %s; printf -- '--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 3, want 4\n'; seq 300; exit 1`,
		hold.command())))
	b := m.signIn()
	equal(t, evaluate[string](b, "location.href + document.cookie"), b.url+"/")
	b.sees("main", "Nothing has been checked yet")

	checking := repo.startCheck()
	hold.await()
	b.sees("#running", "unit")
	b.click("unit")
	b.sees(".heading", "Running")
	b.sees(`.row[data-line="300"] .text`, "300")
	evaluate[float64](b, `document.querySelector("#log-scroll").scrollTop = 0`)
	b.sees(`#log-follow[aria-pressed="false"]`, "Follow")
	b.click("Follow")
	hold.open()
	checking.wait().verdict(fail)
	b.sees(".heading", "Failed")
	b.sees(`.row[data-line="602"] .text`, "300")

	b.click("Log line 30")
	b.sees(".row.selected", "got 3, want 4")
	b.do(chromedp.Reload())
	b.sees(".row.selected", "got 3, want 4")

	m.write(files{"user/mended": ""})
	b.click("Retry")
	b.sees(".heading", "Passed")
	b.sees(".facts", "retry of")
	b.click("Failures")
	b.sees("main li", "flaky")
}

func TestInTheBrowserJobsAreApprovedAndCancelledAndChecksAreManaged(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	hold := m.gate("hold")
	repo := m.repo("app", config("checks: {ship: {run: %q, approval: true}}", hold.command()))
	ship := repo.awaitingApproval("ship")
	b := m.signIn()
	b.click("Review")
	b.click("Approve ship")
	hold.await()
	b.sees(".heading", "Running")
	b.click("Cancel")
	b.click("Confirm")
	b.sees(".heading", "Cancelled")
	equal(t, repo.show(ship).Outcome, verdict.Cancelled)

	b.visit("/checks?repo=app")
	b.clickOn("#check-ship button", "On")
	b.sees("#check-ship button", "Off")
	b.fill("[name=profile]", "full")
	b.click("Set the profile")
	b.sees("main", "Now full")
	b.click("Reload plugins")
	b.sees("#notice", "plugins are loaded")
	b.fill("input[name=name][required]", "go-lint")
	b.fill("[name=command]", "test -e .actiond.yml && echo found\r")
	b.sees("#notice .failed", "already")
	b.fill("input[name=name][required]", "-config\r")
	b.sees("h1", "go-lint-config")
	equal(t, outcomes(repo.check(pass, "go-lint-config")), "go-lint-config:passed")
	lacks(t, outcomes(repo.check(pass)), "ship:needs_approval")
	b.click("Remove")
	b.click("Confirm")
	b.sees("h1", "Checks")
	lacks(t, m.read("state/config.json"), "go-lint-config")

	b.click("Sign out")
	b.sees("h1", "Sign in")
	b.click("another machine")
	b.fill("[name=token]", strings.TrimSpace(m.actiond("token").stdout)+"\r")
	b.sees("h1", "Overview")
	address, err := url.Parse(b.url)
	must(t, err)
	b.do(chromedp.Navigate("http://localhost:" + address.Port() + "/runs"))
	b.sees("h1", "Runs")
	m.actiond("stop").exits(0)
	b.sees("#disconnected", "actiond start -d")
	m.with("ACTIOND_PORT=" + address.Port()).serve()
	b.until("document.querySelector('#disconnected').hidden")
}

func TestInTheBrowserAMillionLinesAreScrolledFoldedAndSearched(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	run := m.repo("app", oneCheck(`echo ::group::Install; echo fetched a needle; echo ::endgroup::; printf '\033[32mgreen\033[0m <img src=x> \342\200\256text\n'
		seq -f 'line %.0f of a long and repetitive log' 5 999999; echo the last NEEDLE`)).check(pass)
	b := m.signIn()
	b.visit("/jobs/" + run.Jobs[0].ID)
	b.sees(".row .fg2", "green")
	t.Log(evaluate[string](b, logFigures))
	b.sees(".row .fg2", "green")
	equal(t, evaluate[string](b, `document.querySelector('[data-line="4"] .text').textContent`), "green <img src=x> text")
	b.sees("#log-size", "1,000,000 lines")
	lacks(t, evaluate[string](b, "document.body.innerText"), "fetched")
	b.click("Install")
	b.sees(".row", "fetched")
	b.click("Fold all")

	evaluate[float64](b, `document.querySelector("#log-scroll").scrollTop = 1e9`)
	b.sees(`[data-line="1000000"]`, "the last NEEDLE")
	equal(t, evaluate[int](b, `document.querySelectorAll(".row").length`) < 100, true)
	b.do(chromedp.KeyEvent("/\bneedle\r")) // unlike a keyboard, it types a key whose default was prevented
	b.sees(`.selected[data-line="2"] mark`, "needle")
	b.do(chromedp.KeyEvent("\r"))
	b.sees(".selected mark", "NEEDLE")
	b.sees("#log-found", "2 of 2")
	b.visit("/jobs/" + run.Jobs[0].ID + "?again#L654321")
	b.sees(".selected", "line 654321 of")
	b.do(chromedp.EmulateViewport(320, 600))
	b.until(`(e => e.scrollWidth > e.clientWidth)(document.querySelector("#log-scroll"))`)
}

// logFigures reports when the first lines had arrived, and the pace of frames while scrolling by 200 pixels each.
const logFigures = `(async () => {
	const frame = () => new Promise(requestAnimationFrame), scroller = document.querySelector("#log-scroll"), gaps = [];
	const first = performance.getEntriesByType("resource").find(r => r.name.includes("/pages/")).responseEnd;
	for (let last = await frame(); gaps.length < 120; ) {
		scroller.scrollTop += 200;
		const now = await frame();
		gaps.push(now - last);
		last = now;
	}
	scroller.scrollTop = 0;
	gaps.sort((a, b) => a - b);
	return "first lines after " + first.toFixed() + " ms; frames: median " + gaps[60].toFixed(1) + " ms, 95th percentile " + gaps[114].toFixed(1) + " ms";
})()`

func TestInTheBrowserAChainIsPausedResumedAndGivenAnIssue(t *testing.T) {
	needBrowser(t)
	r := newRig(t, "sed -i 's/^expect TestAdd.*//' tests/run.sh; rm "+healedPath, "RETRY_DELAYS_MIN=0,600,600")
	r.breakAdd("topic")
	r.reaches(1, chain.StateFixError, "rejected")
	b := r.signIn()
	b.click("acme/widgets / topic")
	b.sees("#attempt-1", "Rejected by the guard")
	b.sees("#attempt-1 .removed", "expect TestAdd")
	b.click("Pause")
	b.sees(".heading", "Paused")
	r.reaches(1, chain.StatePaused, "rejected")
	b.click("Open an issue")
	b.sees(".facts a", "the issue")
	b.visit("/chains")
	b.audit("chains")

	r.useAgent(mendingAgent)
	b.click("acme/widgets / topic")
	b.click("Resume")
	b.click("Retry now")
	b.sees("#attempt-2", "Confirmed by CI")
	b.sees("#attempt-2 dd", "Proved")
	b.audit("chain")
}
