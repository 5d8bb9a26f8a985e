package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// edit gives a command of the browser's Edit menu, as its shortcut would.
func (b browser) edit(command string) {
	b.t.Helper()
	for _, key := range []input.DispatchKeyEventParams{{Type: "keyDown", Commands: []string{command}}, {Type: "keyUp"}} {
		_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, key)
		must(b.t, err)
	}
}

func (b browser) pasted() string {
	b.t.Helper()
	evaluate[bool](b, `addEventListener("paste", e => window.pasted = e.clipboardData.getData("text/plain")); true`)
	b.edit("paste")
	return evaluate[string](b, "window.pasted")
}

// inView is true of an element that the user can see without scrolling.
func inView(selector string) string {
	return fmt.Sprintf(`(e => {
		const box = e?.getBoundingClientRect();
		return e?.contains(document.elementFromPoint(box.x + box.width / 2, box.bottom - 2));
	})(document.querySelector(%q))`, selector)
}

func TestInTheBrowserACommandIsCopiedAndANoticeEndsWithItsCause(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	red := m.shop()
	b := m.signIn()
	b.visit("/jobs/" + jobOf(t, red, "unit").ID)
	b.click("Copy")
	b.sees("#notice", "Copied")
	contains(t, b.pasted(), "TestDiscountIsAppliedOnce")
	b.click("Dismiss")

	// A page that is no secure context has no navigator.clipboard.
	evaluate[bool](b, `delete Navigator.prototype.clipboard;
		{ const button = document.querySelector("[data-copy]");
		Object.assign(button.dataset, {copy: "another command", keep: ""}); button.focus(); true }`)
	b.do(chromedp.KeyEvent("\r"))
	b.sees("#notice", "Copied")
	b.sees(":focus", "Copy")
	equal(t, b.pasted(), "another command")

	address, err := url.Parse(b.url)
	must(t, err)
	m.actiond("stop").exits(0)
	b.click("Retry")
	b.sees("#notice", "does not answer")
	m.with("ACTIOND_PORT=" + address.Port()).serve()
	b.sees("#notice", "The service is back")
}

func TestInTheBrowserFocusSurvivesAnUpdate(t *testing.T) {
	needBrowser(t)
	b := newMachine(t).signIn()
	row := func(key, inside string) string { return fmt.Sprintf(`<li data-key="%s">%s</li>`, key, inside) }
	link := func(key string) string { return row(key, `<a href="/`+key+`">`+key+`</a>`) }
	remove := func(name string) string {
		return `<form action="/remove"><input type="hidden" value="` + name + `"><button>Remove</button></form>`
	}
	const mine = `<a class="mine" href="/b">b</a>`
	for _, c := range []struct{ name, before, after, want string }{
		{"added", link("a") + row("b", mine), link("c") + link("a") + link("b"), "same A b"},
		{"moved up", link("a") + row("b", mine), link("b") + link("a"), "same A b"},
		{"moved down", row("b", mine) + link("a"), link("a") + link("c") + link("b"), "same A b"},
		{"another list", row("b", mine), "<ul>" + link("b") + "</ul>", "other A b"},
		{"another link", row("b", mine), row("b", `<a href="/c">b</a>`), "other LI b"},
		{"another form", row("b", remove("x")), row("b", remove("y")), "other LI b"},
		{"gone", row("b", mine), link("a"), "other SECTION "},
	} {
		got := evaluate[string](b, fmt.Sprintf(`import("/static/dom.js").then(({morph}) => {
			const parse = html => new DOMParser().parseFromString("<section>" + html, "text/html").body.firstChild;
			const list = document.body.appendChild(parse(%q)), focused = list.querySelector(".mine, button");
			focused.focus();
			for (const _ of [1, 2]) morph(list, parse(%q));
			const now = document.activeElement;
			list.remove();
			return [now === focused ? "same" : "other", now.tagName, now.closest("li")?.dataset.key].join(" ");
		})`, c.before, c.after))
		equal(t, c.name+": "+got, c.name+": "+c.want)
	}
}

func TestInTheBrowserAFollowedLogEndsInView(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	hold, end := m.gate("hold"), m.gate("end")
	m.repo("app", oneCheck("seq 300; "+hold.command()+"; seq 300; "+end.command())).startCheck()
	hold.await()
	b := m.signIn()
	b.click("unit")
	b.until(inView(`[data-line="300"] .text`))
	b.until(inView(".heading button"))
	b.do(chromedp.EmulateViewport(390, 600))
	hold.open()
	b.until(inView(`[data-line="600"] .text`))
	b.audit("followed")
}

func TestInTheBrowserALogIsCopiedAcrossAScrollAndEveryMatchIsShown(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprintf("line %d.", i+1))
	}
	filler := strings.Repeat("filler ", 100)
	lines = append(lines, "İİİİ a Needle b", filler+"needle", strings.Repeat(filler, 9)+"NEEDLE"+strings.Repeat(filler, 9))
	run := m.repo("app", files{"out.log": strings.Join(lines, "\n") + "\n"}.and(oneCheck("cat out.log"))).check(pass)
	b := m.signIn()
	b.visit("/jobs/" + run.Jobs[0].ID)
	clickBefore := func(line int, options ...chromedp.MouseOption) {
		text := fmt.Sprintf(`[data-line="%d"] .text`, line)
		evaluate[float64](b, fmt.Sprintf(`document.querySelector("#log-scroll").scrollTop = %d`, (line-3)*20))
		b.sees(text, "line")
		b.until(inView(text))
		at := evaluate[[2]float64](b, fmt.Sprintf(`(r => [r.x + 1, r.y + 9])(document.querySelector(%q).getBoundingClientRect())`, text))
		b.do(chromedp.MouseClickXY(at[0], at[1], options...))
	}
	shift := chromedp.ButtonModifiers(chromedp.ModifierShift)
	clickBefore(3)
	clickBefore(100, shift)
	b.edit("copy")
	equal(t, b.pasted(), strings.Join(lines[2:99], "\n")+"\n")
	clickBefore(2500, shift)
	b.edit("copy")
	b.sees("#notice", "Copied")
	equal(t, b.pasted(), strings.Join(lines[2:2499], "\n")+"\n")
	b.click("Dismiss")
	clickBefore(2500)
	b.edit("selectAll")
	b.edit("copy")
	b.sees("#notice", "Copied")
	equal(t, strings.Count(b.pasted(), "\n"), len(lines)-1)

	b.fill("#log-search input", "needle")
	for i, match := range []string{"Needle", "needle", "NEEDLE", "Needle"} {
		b.do(chromedp.KeyEvent("\r"))
		mark := fmt.Sprintf(`.selected[data-line="%d"] mark`, 3001+i%3)
		b.until(inView(mark))
		equal(t, evaluate[string](b, fmt.Sprintf("document.querySelector(%q).textContent", mark)), match)
	}
}
