package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
)

// reportingJob returns the page of a job that has printed and saved a secret.
func (s shell) reportingJob() string {
	checks := config(`checks: {unit: {run: 'seq 99; echo hush-hush | tee "a #1.html"', artifacts: ["*.html"]}}`)
	return "/jobs/" + s.repo("app", checks).check(pass).Jobs[0].ID
}

func (b browser) newTab() browser {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	b.ctx = ctx
	return b
}

// restartOnItsPort keeps the console's origin, which a test's service would otherwise change.
func (s shell) restartOnItsPort(env ...string) {
	s.t.Helper()
	address, err := url.Parse(s.daemon().URL)
	must(s.t, err)
	s.actiond("stop").exits(0)
	s.with("ACTIOND_PORT=" + address.Port()).with(env...).serve()
}

func TestInTheBrowserAServerOnAnotherPortGetsNothingThatOpensTheConsole(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	job := m.reportingJob()
	b := m.signIn()

	var mu sync.Mutex
	var received []http.Header
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		received = append(received, r.Header.Clone())
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<h1>Next door</h1><a href="%s">To the console</a>`, b.url+job)
	}))
	defer neighbour.Close()
	b.visit(job)
	b.sees("#log-size", "100 lines")
	evaluate[string](b, fmt.Sprintf("location.href = %q", neighbour.URL))
	b.sees("h1", "Next door")
	equal(t, evaluate[int](b, "localStorage.length + sessionStorage.length + document.cookie.length"), 0)

	mu.Lock()
	replayed := received
	mu.Unlock()
	equal(t, len(replayed) > 0, true)
	for _, header := range replayed {
		for _, route := range []string{
			"GET /", "GET " + job, "GET " + job + "/log", "POST " + job + "/log", "GET " + job + "/log/outline",
			"GET " + job + "/log/pages/0", "GET " + job + "/log/matches?text=hush", "GET " + job + "/artifacts/a%20%231.html",
			"GET /api/actions", "GET /api/actions/" + path.Base(job) + "/stream", "GET /metrics",
		} {
			method, page, _ := strings.Cut(route, " ")
			request, err := http.NewRequestWithContext(t.Context(), method, b.url+page, nil)
			must(t, err)
			request.Header = header.Clone()
			request.Header.Set("Sec-Fetch-Site", "same-origin") // a program can claim anything
			response, err := http.DefaultClient.Do(request)
			must(t, err)
			equal(t, route+" "+response.Status, route+" 401 Unauthorized")
			body, err := io.ReadAll(response.Body)
			must(t, err)
			must(t, response.Body.Close())
			lacks(t, string(body), "hush-hush", "unit")
		}
	}
	b.click("To the console")
	b.sees("#log-size", "100 lines")
}

func TestInTheBrowserAddressesHistoryTabsAndDownloadsWork(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	job := m.reportingJob()
	b := m.signIn()
	_, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: m.scratch("downloads")})
	must(t, err)
	saved := func(name string) {
		t.Helper()
		eventually(t, name+" is saved", func() bool { return strings.HasSuffix(m.read("downloads/"+name), "hush-hush\n") })
		must(t, os.Remove(m.scratch("downloads/"+name)))
	}

	b.do(chromedp.EmulateViewport(800, 300))
	b.visit(job)
	b.sees("#log-size", "100 lines")
	contains(t, evaluate[string](b, "document.title"), "unit")
	evaluate[float64](b, "scrollTo(0, 120); scrollY")
	b.do(chromedp.Reload())
	b.until("scrollY === 120")
	b.click("Checks")
	b.sees("h1", "Checks")
	evaluate[bool](b, "history.back(); true")
	b.sees("#log-size", "100 lines")
	evaluate[bool](b, "history.forward(); true")
	b.sees("nav [aria-current]", "Checks")

	b.visit(job + "#L100")
	b.sees(".selected", "hush-hush")
	b.click("Download")
	saved(path.Base(job)[:8] + ".log")
	b.click("a #1.html")
	saved("a #1.html")
	equal(t, evaluate[string](b, "location.href"), b.url+job+"#L100")

	tab := b.newTab()
	tab.visit(job + "/artifacts/a%20%231.html")
	saved("a #1.html")
	tab.click("The job")
	tab.sees("#log-size", "100 lines")
	tab.visit(job + "/artifacts/missing")
	tab.sees("h1", "Not found")
}

func TestInTheBrowserASessionOutlivesARestartAndEndsOnTheServer(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	b := m.signIn()
	holder := func() web {
		return web{t: t, url: b.url}.header("Actiond-Key", evaluate[string](b, `localStorage.getItem("key")`))
	}
	copied := holder()
	m.restartOnItsPort()
	b.visit("/checks")
	b.sees("h1", "Checks")
	copied.ask(200, "GET /runs")

	tab := b.newTab()
	tab.visit("/runs")
	tab.click("Sign out")
	tab.sees("h1", "Sign in")
	b.sees("h1", "Sign in")
	copied.ask(401, "GET /runs")
	m.restartOnItsPort()
	copied.ask(401, "GET /runs")

	b.do(chromedp.Navigate(strings.TrimSpace(m.actiond("open").exits(0).stdout)))
	b.sees("h1", "Overview")
	copied = holder()
	m.restartOnItsPort("ACTIOND_TOKEN=another-made-up-token")
	copied.ask(401, "GET /runs")
	b.visit("/runs")
	b.sees("h1", "Sign in")
}
