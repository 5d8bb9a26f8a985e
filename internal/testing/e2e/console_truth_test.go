package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
)

func (b browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.innerText).join('\\n')", selector))
}

func TestInTheBrowserABranchStandsAsItsHeadDoes(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	b := m.signIn()
	checks := config("checks: {test: 'grep -q good state || test -e %s', lint: 'true'}", m.scratch("lucky"))
	repo := m.repo("shop", checks.and(files{"state": "bad"}))
	stands := func(want string) {
		t.Helper()
		b.visit("/")
		equal(t, b.text("#branches .status"), want)
	}
	first := jobOf(t, repo.check(fail), "test")
	repo.commit(files{"state": "good"})
	repo.check(pass)
	repo.actiond("retry", "--json", first.ID).verdict(fail)
	repo.check(fail, "--rev", "HEAD~1")
	stands("Passed")

	repo.commit(files{"state": "worse"})
	repo.check(fail)
	m.write(files{"lucky": ""})
	repo.actiond("retry", "--json", first.ID).verdict(pass)
	repo.check(pass, "lint", "--force")
	stands("Failed")

	for i := range 9 {
		repo.git("checkout", "-q", "-b", fmt.Sprint("topic-", i))
		repo.check(pass, "lint")
	}
	b.sees("#branches", "topic-8")
	b.sees(".tally", "1 failing")
	b.click("main")
	b.sees(".heading", "Failed")
	b.sees("h2", "Why test failed")

	b.visit("/runs?ref=main&status=fail")
	equal(t, b.text("main li > .status"), "Failed\nFailed\nFailed")
}

func TestInTheBrowserAFailureIsCountedByRepositoryAndNamesakesAreApart(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	b := m.signIn()
	failTimes := func(dir string, times int) {
		repo := m.repo(dir, oneCheck("printf -- '--- FAIL: TestSum (0.00s)\\n'; false"))
		for range times {
			repo.check(fail)
		}
	}
	failTimes("work/shop", 3)
	failTimes("play/shop", 1)
	failTimes("billing", 2)
	record := decode[[]finding.Record](m.actiond("ledger", "--repo", "shop", "--json").exits(0))[0]
	equal(t, fmt.Sprint(record.Count, record.LastRepo, len(record.Sightings)), "4shop4")

	b.visit("/")
	equal(t, b.text("#branches h2"), "billing\nplay/shop\nwork/shop")
	b.click("Failures")
	b.sees("main li", "6×")
	b.fill("[name=repo]", "work")
	b.click("Show")
	b.sees("main li", "3×")
	lacks(t, b.text("main li"), "billing")
	b.click("TestSum")
	b.sees("main", "3 in all")
	equal(t, b.text("main li .muted"), "work/shop\nwork/shop\nwork/shop")

	m.actiond("cleanup", "--days", "0").exits(0)
	b.visit("/failures/" + record.ID)
	b.sees("main li", "(deleted)")
	equal(t, b.text("main li a"), "")
}

func TestInTheBrowserAChartHasTheViewersDays(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	b := m.signIn()
	id := m.repo("shop", oneCheck("echo error: no sum; false")).check(fail).Jobs[0].Diagnosis.Signatures[0].ID
	seen := decode[[]finding.Record](m.actiond("ledger", "--json").exits(0))[0].LastSeenAt
	for _, name := range []string{"Pacific/Kiritimati", "Pacific/Pago_Pago"} { // never on the same day
		zone, err := time.LoadLocation(name)
		must(t, err)
		b.do(chromedp.Func(func(ctx context.Context, tab *chromedp.Target) error {
			_, err := cdp.Call(ctx, tab, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
			return err
		}))
		b.visit("/failures/" + id)
		contains(t, evaluate[string](b, `document.querySelector("rect.bad").textContent`), seen.In(zone).Format("Jan 2")+": 1 time")
	}
}

func TestInTheBrowserARetryWithoutItsVariablesIsRefused(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	b := m.signIn()
	repo := m.repo("shop", config(`checks: {deploy: {run: 'test -z "$STAGE"', pass_env: [STAGE, "DEPLOY_*", UNSET]}}`))
	caller := repo.with("STAGE=live", "DEPLOY_KEY=made-up-value-123")
	job := caller.check(fail).Jobs[0]
	b.visit("/jobs/" + job.ID)
	b.click("Retry")
	b.sees("#notice .failed", "had DEPLOY_KEY, STAGE, and")
	repo.with("STAGE=").actiond("retry", job.ID).exits(2).says("DEPLOY_KEY, STAGE")
	caller.actiond("retry", "--json", job.ID).verdict(fail)
}

func TestInTheBrowserAnApprovalShowsItsCommandAndCoversOneJob(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	b := m.signIn()
	repo := m.repo("shop", config("checks: {stage: {run: echo to staging, approval: true}, wipe: {run: echo all gone, approval: true}}"))
	run := repo.check(unknown)
	b.visit("/runs/" + run.RunID)
	equal(t, b.text(".script"), "echo to staging\necho all gone")
	b.audit("approvals")
	b.click("Approve stage")
	b.sees("#timeline li", "Passed")
	equal(t, repo.show(jobOf(t, run, "wipe")).Status, verdict.StatusNeedsApproval)
}

func TestInTheBrowserTestsAreRankedAndARunSaysWhatRanAndWhy(t *testing.T) {
	needBrowser(t)
	m := newToolMachine(t, "go")
	b := m.signIn()
	const test = "package %s\n\nimport \"testing\"\n\nfunc Test%s(t *testing.T) {%s}\n"
	repo := m.repo("shop", files{
		"go.mod":           "module shop\n\ngo 1.22\n",
		"cart/all_test.go": fmt.Sprintf(test, "cart", "Total", ""), "tax/all_test.go": fmt.Sprintf(test, "tax", "Rate", ""),
	})
	repo.check(pass, "go-test-fast")
	repo.write(files{"tax/all_test.go": fmt.Sprintf(test, "tax", "Rate", ` t.Fatal("wrong") `)})
	b.visit("/runs/" + repo.check(fail, "go-test-fast").RunID)
	b.sees("#reasons", "1 package ran, 1 reused")
	b.sees("#reasons .hint", "shop/tax tax/all_test.go changed")
	b.click("1 reused")
	b.sees("#reasons .hint", "shop/cart")
	b.sees(".facts", "of work saved")
	b.audit("run-units")

	b.click("Tests")
	b.sees("#coverage", "from 3 results") // a reused test has not run
	equal(t, strings.Count(b.text("#failing"), "1 of 2"), 1)
	b.audit("tests")
	b.click("TestRate")
	b.sees("h1", "TestRate")
	equal(t, b.text("main li > .status"), "Failed\nPassed")
	b.audit("test")
}

func TestInTheBrowserARunShowsAFailureBeforeItEnds(t *testing.T) {
	needBrowser(t)
	m := newToolMachine(t, "go")
	b := m.signIn()
	hold := m.gate("hold")
	repo := m.repo("shop", files{
		"go.mod":      "module shop\n\ngo 1.22\n",
		"a/a_test.go": "package a\n\nimport \"testing\"\n\nfunc TestEarly(t *testing.T) { t.Fatal(\"wrong\") }\n",
		"b/b_test.go": fmt.Sprintf("package b\n\nimport (\n\"os/exec\"\n\"testing\"\n)\n\n"+
			"func TestLate(t *testing.T) { _ = exec.Command(\"sh\", \"-c\", %q).Run() }\n", hold.command()),
	})
	checking := repo.startCheck("go-test-fast")
	hold.await()
	b.click("shop / main")
	b.sees("h2", "What has failed in go-test-fast so far")
	b.sees(".findings", "TestEarly")
	hold.open()
	checking.wait().verdict(fail)
}
