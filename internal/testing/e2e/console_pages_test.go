package e2e

import (
	"fmt"
	"strings"
	"testing"

	"actiond/internal/core/verdict"

	"github.com/chromedp/chromedp"
)

const shopChecks = `detect: false
checks:
  generate: {run: 'echo "wrote 14 files"', inputs: [schema]}
  lint: {run: 'echo "0 issues."', inputs: [schema]}
  build: {run: 'mkdir -p out; echo ok >out/report.txt', needs: generate, artifacts: [out]}
  unit: {run: 'cat unit.log; ! grep -q FAIL unit.log', needs: generate}
  integration: {run: 'echo "ok  shop/e2e"', needs: [build, unit]}
`

func shopLog(failure string) string {
	log := "::group::Download modules\ngo: downloading github.com/google/uuid v1.6.0\ngo: downloading golang.org/x/text v0.45.0\n::endgroup::\n"
	for i, name := range []string{"api", "auth", "billing", "catalog", "inventory", "mail"} {
		log += fmt.Sprintf("\x1b[32mok\x1b[0m  \tshop/%s\t0.%03ds\n", name, 17+131*i)
	}
	return log + failure + "\x1b[32mok\x1b[0m  \tshop/search\t0.208s\n\x1b[32mok\x1b[0m  \tshop/shipping\t0.094s\n"
}

const shopFailure = "\x1b[31m--- FAIL: TestDiscountIsAppliedOnce (0.00s)\x1b[0m\n    cart_test.go:48: total = 81.00, want 90.00\nFAIL\n\x1b[31;1mFAIL\x1b[0m\tshop/cart\t0.012s\n"

// shop has a green main and a red branch, whose run it returns.
func (s shell) shop() verdict.Run {
	repo := s.repo("shop", files{".actiond.yml": shopChecks, "schema": "1", "cart/cart_test.go": "", "unit.log": shopLog("")})
	repo.git("commit", "-q", "--amend", "-m", "Cache the product catalogue")
	repo.check(pass)
	repo.git("checkout", "-q", "-b", "stacked-discounts")
	repo.write(files{"unit.log": shopLog(shopFailure)})
	repo.git("commit", "-q", "-a", "-m", "Let coupons stack with sale prices")
	return repo.check(fail)
}

func TestEveryPageIsAccessibleAndFitsAPhone(t *testing.T) {
	needBrowser(t)
	w := newWatched(t)
	m := w.shell
	red := m.shop()
	m.repo("deploy", config("checks: {plan: 'true', apply: {run: 'true', needs: plan, approval: true}}")).awaitingApproval("apply")
	hold := m.gate("hold")
	m.repo("docs", oneCheck(hold.command())).startCheck()
	hold.await()
	b := m.signIn()
	watch := w.detachWatch()
	w.red(redJob("test", failedGoTest))

	unit := jobOf(t, red, "unit")
	visit := func(name, path, selector, text string) {
		b.visit(path)
		b.sees(selector, text)
		b.audit(name)
	}
	visit("overview", "/", "#branches", "total = 81.00, want 90.00")
	visit("runs", "/runs", "main", "Cache the product catalogue")
	visit("run", "/runs/"+red.RunID, "#timeline", "Passed on the same inputs")
	visit("job", "/jobs/"+unit.ID, ".selected", "want 90.00")
	visit("failures", "/failures", "main", "TestDiscountIsAppliedOnce")
	visit("failure", "/failures/"+unit.Diagnosis.Signatures[0].ID, "main", "1 in all")
	visit("checks", "/checks?repo=shop", "#check-unit", "50%")
	visit("check", "/checks/unit", "main", "Median duration")
	visit("missing", "/jobs/0000aaaa", "main", "actiond list")
	visit("watch", "/watches/"+watch.JobID, ".findings", "TestSum")
	visit("watches", "/watches", "main", "1 failed run")
	b.visit("/watches/" + w.detachWatch().JobID)
	b.click("Stop watching")
	b.sees(".heading", "Cancelled")
	b.click("Theme")
	b.do(chromedp.Reload())
	b.until(`document.documentElement.dataset.theme === "dark"`)
	b.click("Sign out")
	b.sees("h1", "Sign in")
	b.audit("sign-in")
}

func TestInTheBrowserMarkupAndControlCodesStayText(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	const markup = `<img/src=x>"'&amp;`
	repo := m.repo("<b>app", files{"out.log": "--- FAIL: Test" + markup + " (0.00s)\n    a_test.go:1: \u202e" + markup + "\x1b]0;title\a\n"}.and(oneCheck("cat out.log; exit 1")))
	repo.git("checkout", "-q", "-b", "topic\u202e"+markup)
	repo.git("commit", "-q", "--allow-empty", "-m", "\x1b[2J\u202e"+markup+strings.Repeat("w", 400))
	run := repo.check(fail)
	b := m.signIn()
	for _, path := range []string{"/", "/runs", "/runs/" + run.RunID, "/failures", "/checks/unit", "/jobs/" + run.Jobs[0].ID} {
		b.visit(path)
		b.sees("main", markup)
		if strings.HasPrefix(path, "/jobs") {
			b.sees(".selected", markup)
		}
		equal(t, evaluate[int](b, `document.querySelectorAll("main img, main b").length`), 0)
		equal(t, evaluate[bool](b, `document.documentElement.scrollWidth > innerWidth`), false)
		lacks(t, evaluate[string](b, "document.documentElement.outerHTML"), "\u202e", "\x1b", "\a")
	}
}
