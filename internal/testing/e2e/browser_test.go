package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"actiond/internal/testing/testkit"
)

// browser is Chromium with a new profile, on a machine's console.
type browser struct {
	t   *testing.T
	ctx context.Context
	url string
}

func needBrowser(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a browser")
	}
	testkit.Need(t, "chromium")
}

// newBrowser fails the test on any script error or breach of the Content-Security-Policy.
func (s shell) newBrowser() browser {
	s.t.Helper()
	program, err := exec.LookPath("chromium")
	must(s.t, err)
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopTimer := context.WithTimeout(context.Background(), 2*patience)
	ctx, stopProgram := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var listening sync.WaitGroup
	s.t.Cleanup(func() {
		closeTab()
		stopProgram()
		stopTimer()
		listening.Wait()
	})
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				s.t.Errorf("the browser reports: %v", message)
			}
		}
	})
	return browser{t: s.t, ctx: ctx, url: s.serveConsole()}
}

// serveConsole returns the service's address. With ACTIOND_TEST_WORKER set, a worker takes its jobs.
func (s shell) serveConsole() string {
	s.t.Helper()
	tm := team{shell: s, url: s.serve().url}
	if os.Getenv("ACTIOND_TEST_WORKER") != "" && !tm.knows("near") {
		token := strings.TrimSpace(s.actiond("token", "--worker").exits(0).stdout)
		near := s.with("ACTIOND_HOME="+s.scratch("worker"), "ACTIOND_DATABASE_URL=", "ACTIOND_WORKER_TOKEN="+token)
		near.startWorkerOf(tm.url, "near", "--slots", "4")
		eventually(s.t, "the worker has joined", func() bool { return tm.knows("near") })
	}
	return tm.url
}

// signIn follows the link that `actiond open` prints.
func (s shell) signIn() browser {
	s.t.Helper()
	b := s.newBrowser()
	b.do(chromedp.Navigate(strings.TrimSpace(s.actiond("open").exits(0).stdout)))
	b.sees("main", "Overview")
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func (b browser) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.url + path))
	b.until(`!document.querySelector(".opening")`)
}

func evaluate[T any](b browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	must(b.t, err)
	return value
}

// until waits for a script to give true, through any navigation.
func (b browser) until(script string) {
	b.t.Helper()
	defer func() {
		if b.t.Failed() {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + '\\n' + document.body.innerText"))
			b.t.Logf("the page:\n%.3000s", text)
		}
	}()
	eventually(b.t, script, func() bool {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("document.readyState === 'complete' && Boolean("+script+")"))
		return err == nil && holds
	})
}

// sees waits until some visible element that matches has the text.
func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.until(elementWith(selector, text))
}

func elementWith(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.innerText.includes(%q))", selector, text)
}

// click uses the mouse on the link or button that has the text. While a dialog is open, only its own count.
func (b browser) click(text string) {
	b.t.Helper()
	b.clickOn(controls, text)
}

const controls = ":is(body:not(:has(dialog[open])), dialog[open]) :is(a, button, summary)"

func (b browser) clickOn(selector, text string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.aim(selector, text)))
}

// aim scrolls to an element, waits as a person would until it takes clicks, and returns a point on it.
func (b browser) aim(selector, text string) (x, y float64) {
	b.t.Helper()
	b.until(`(e => {
		if (!e) return false;
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect();
		window.aimedAt = [box.x + Math.min(box.width / 2, 40), box.y + box.height / 2];
		return !e.matches("[data-settling], [aria-busy] *");
	})(` + elementWith(selector, text) + `)`)
	at := evaluate[[2]float64](b, "aimedAt")
	return at[0], at[1]
}

func (b browser) fill(selector, keys string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// audit requires that the page, in both themes and at a phone's width, fits and that axe-core finds nothing serious.
// With ACTIOND_TEST_SCREENSHOTS set to a folder, it saves a picture of each there.
func (b browser) audit(name string) {
	b.t.Helper()
	axe, err := os.ReadFile(os.Getenv("ACTIOND_TEST_AXE"))
	if err != nil && os.Getenv("ACTIOND_TEST_NO_SKIP") == "" {
		b.t.Skip("ACTIOND_TEST_AXE does not name axe.min.js; `. .ci/install` sets it")
	}
	must(b.t, err)
	evaluate[bool](b, string(axe)+";true")
	for _, look := range []struct {
		name, theme string
		width       int64
		rules       string // those that the look can change, which saves most of the time
	}{
		{"phone", "light", 390, `["scrollable-region-focusable"]`},
		{"dark", "dark", 1280, `["color-contrast", "link-in-text-block"]`},
		{"light", "light", 1280, "undefined"},
	} {
		b.do(chromedp.EmulateViewport(look.width, 800))
		problems := evaluate[[]string](b, `document.documentElement.dataset.theme = "`+look.theme+`";
			axe.run({runOnly: `+look.rules+`, resultTypes: ["violations"], preload: false}).then(({violations}) => [
				...violations.filter(v => ["serious", "critical"].includes(v.impact)).map(v => v.id + ": " + v.nodes[0].html + v.nodes[0].failureSummary),
				...document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["the page is wider than the window"] : []])`)
		for _, problem := range problems {
			b.t.Errorf("%s, %s: %s", name, look.name, problem)
		}
		if folder := os.Getenv("ACTIOND_TEST_SCREENSHOTS"); folder != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			must(b.t, err)
			must(b.t, os.WriteFile(filepath.Join(folder, name+"-"+look.name+".png"), picture, 0o644))
		}
	}
}
