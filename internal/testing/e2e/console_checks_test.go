package e2e

import (
	"fmt"
	"testing"

	"actiond/internal/core/verdict"
)

const ownUnit = "checks: {unit: 'true'}"

// pick chooses the option that has the text, and returns its value.
func (b browser) pick(selector, text string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`{ const e = document.querySelector(%q);
		e.value = [...e.options].find(o => o.text === %q).value }`, selector, text))
}

func (b browser) retype(selector, keys string) {
	b.t.Helper()
	evaluate[string](b, fmt.Sprintf(`document.querySelector(%q).value = ""`, selector))
	b.fill(selector, keys)
}

func (b browser) submitCheck(name, command, repo string) {
	b.t.Helper()
	b.visit("/checks")
	b.pick("#settings [name=repo]", repo)
	b.fill("#settings [name=name]", name)
	b.fill("#settings [name=command]", command+"\r")
}

func (b browser) addCheck(name, command, repo string) {
	b.t.Helper()
	b.submitCheck(name, command, repo)
	b.sees("h1", name)
}

func (b browser) flip(name, repo, want string) {
	b.t.Helper()
	b.visit("/checks?repo=" + repo)
	b.clickOn("#check-"+name+" [role=switch]", "")
	b.sees("#check-"+name+" [role=switch]", want)
}

func TestInTheBrowserNoHiddenSwitchDecidesWhatRuns(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	repo := m.repo("app", config(ownUnit))
	repo.check(pass)
	b := m.signIn()
	b.addCheck("extra", "true", "All repositories")
	b.flip("extra", "app", "Off")
	b.flip("extra", "app", "On")
	b.flip("extra", "", "Off")
	equal(t, outcomes(repo.check(pass, "--force")), "unit:passed")

	b.flip("extra", "app", "On")
	b.visit("/checks")
	b.sees("#check-extra", "Switched on in app")
	b.audit("checks-overridden")
	b.click("Reset")
	b.until(`!document.querySelector("#check-extra").innerText.includes("Switched")`)
	equal(t, outcomes(repo.check(pass, "--force")), "unit:passed")

	b.flip("extra", "", "On")
	b.flip("extra", "app", "Off")
	m.serve().ask(200, "DELETE /api/plugins/extra")
	lacks(t, m.read("state/config.json"), "extra")
	m.configure(fmt.Sprintf(`{"plugins": {"extra": {"enabled": false}},
		"projects": {%q: {"plugins": {"extra": {"enabled": false}}}}}`, repo.dir))
	b.addCheck("extra", "true", "All repositories")
	equal(t, outcomes(repo.check(pass, "extra")), "extra:passed")
}

func TestInTheBrowserAnAddedCheckRunsAsAShellCommandOrIsRefused(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	m.install("installed", "true")
	repo := m.repo("app", config("detect: false\nsetup: touch ready\n"+ownUnit))
	repo.check(pass)
	b := m.signIn()
	for name, reason := range map[string]string{
		"go-lint": "already", "installed": "already", "echo": "already", "unit": repo.dir,
	} {
		b.submitCheck(name, "true", "All repositories")
		b.sees("#notice .failed", reason)
	}
	const command = `test -e ready && echo '{"status": "green"}'`
	b.addCheck("json", command, "app")
	b.sees("#command", command)
	equal(t, outcomes(repo.check(pass, "json")), "json:passed")
	b.click("Edit")
	b.audit("check-edited")
	b.retype("[name=command]", `echo '{"status": "success"}'; exit 3`+"\r")
	b.sees("#command", "exit 3")
	equal(t, repo.check(fail, "json").Jobs[0].Outcome, verdict.Failed)

	b.visit("/checks?repo=app")
	b.sees("#check-installed", "detect: false")
	repo.write(config("checks: {json: 'true'}"))
	b.visit("/checks/json")
	b.sees("#places", "its own check of this name")
}

func TestInTheBrowserACheckThatWasAddedAsAPluginRunsAndIsEdited(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	m.configure(`{"plugins": {"old": {"command": "sh", "args": ["-c", "cd \"$2\" && eval \"$0\"", "test -e .actiond.yml"],
		"triggers": ["git.push"], "timeout": "5m", "repoFilter": "app"}}}`)
	repo, other := m.repo("app", config(ownUnit)), m.repo("other", config(ownUnit))
	equal(t, outcomes(repo.check(pass, "old")), "old:passed")
	b := m.signIn()
	b.visit("/checks/old")
	b.sees("#command", "test -e .actiond.yml")
	lacks(t, evaluate[string](b, "document.body.innerText"), "eval")
	b.click("Edit")
	b.retype("[name=command]", "exit 1\r")
	b.sees("#command", "exit 1")
	repo.check(fail, "old")
	equal(t, outcomes(other.check(pass)), "unit:passed")
}

func TestInTheBrowserASwitchAndAnAddedCheckHitOneOfTwoNamesakes(t *testing.T) {
	needBrowser(t)
	m := newMachine(t)
	const checks = "checks: {unit: 'true', lint: 'true'}"
	work, play := m.repo("work/app", config(checks)), m.repo("play/app", config(checks))
	work.check(pass)
	play.check(pass)
	b := m.signIn()
	b.visit("/checks")
	workKey, playKey := b.pick("[name=repo]", "work/app"), b.pick("[name=repo]", "play/app")
	b.flip("lint", workKey, "Off")
	b.addCheck("extra", "true", "work/app")
	equal(t, outcomes(work.check(pass, "--force")), "extra:passed unit:passed")
	equal(t, outcomes(play.check(pass, "--force")), "unit:passed lint:passed")
	b.visit("/checks?repo=" + playKey)
	b.sees("#check-extra", "runs only in "+work.dir)

	b.visit("/checks/extra")
	b.click("Edit")
	b.pick("[name=repo]", "play/app")
	b.click("Save")
	b.sees("main", "runs only in "+play.dir)
	equal(t, outcomes(work.check(pass, "--force")), "unit:passed")
	equal(t, outcomes(play.check(pass, "extra")), "extra:passed")
}
