package e2e

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// countPosts has the page list the actions that it sends, in window.posts.
const countPosts = `{ const real = fetch; window.posts = [];
	window.fetch = (url, options) => (options?.method === "POST" && posts.push(url), real(url, options)); true }`

// pressOnSight presses a button in the moment that it appears, which a busy machine could not do from outside.
func (b browser) pressOnSight(text string) {
	b.t.Helper()
	evaluate[bool](b, `window.pressed = false; new MutationObserver((_, observer) => {
		const button = `+elementWith("button", text)+`;
		if (!button) return;
		observer.disconnect();
		button.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail: 1}));
		pressed = true;
	}).observe(document.body, {subtree: true, childList: true, attributes: true}); true`)
}

// holdEnter sends what a keyboard does once Enter has been down for a while.
func (b browser) holdEnter() {
	b.t.Helper()
	key := input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", AutoRepeat: new(true)}
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, key)
	must(b.t, err)
}

func TestInTheBrowserASecondPressDoesNotActAndAQuestionIsConfirmed(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	hold := m.gate("hold")
	ship := m.repo("app", config("checks: {ship: {run: %q, approval: true}}", hold.command())).awaitingApproval("ship")
	b := m.signIn()
	b.do(chromedp.EmulateViewport(390, 800))
	b.click("Review")
	b.sees("button", "Approve ship")
	evaluate[bool](b, countPosts)
	posts := func() int { return evaluate[int](b, "posts.length") }

	b.aim(controls, "Cancel")
	equal(t, evaluate[bool](b, `(async () => {
		document.querySelector("#disconnected").hidden = false;
		await null;
		return "settling" in document.querySelector(".heading button").dataset;
	})()`), true)
	b.until(`document.querySelector("#disconnected").hidden`)
	b.click("Approve ship")
	hold.await()
	b.sees("[data-confirm]", "Cancel")
	x, y := b.aim(controls, "Cancel")
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.aim(controls, "Cancel")
	b.holdEnter()
	equal(t, evaluate[bool](b, `!document.querySelector("dialog")`), true)

	b.pressOnSight("Confirm")
	b.click("Cancel")
	b.until("pressed")
	b.sees("dialog :focus", "Back")
	b.sees("dialog", "This stops an approved job")
	b.click("Back")
	b.sees(":focus", "Cancel")
	equal(t, posts(), 1)

	b.click("Cancel")
	b.sees("dialog :focus", "Back")
	evaluate[string](b, `document.querySelector("[data-confirm]").action = "/elsewhere"`)
	b.pressOnSight("Retry")
	b.audit("confirm")
	b.click("Confirm")
	b.until("pressed")
	b.sees(".heading", "Cancelled")
	equal(t, posts(), 2)
	equal(t, evaluate[string](b, "posts[1]"), "/runs/"+ship.ID+"/cancel")
	b.until(`document.activeElement.matches("main")`)
}
