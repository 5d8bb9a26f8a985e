package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/history"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/sandbox"
	"actiond/internal/testing/testkit"
)

// hookReply is what Claude Code, Codex and Gemini CLI take from a hook.
type hookReply struct {
	Decision, Reason, SystemMessage string
	HookSpecificOutput              struct{ AdditionalContext string }
}

// agentSession plays a client that starts its hooks as its settings say.
type agentSession struct {
	shell
	command string
}

func (s shell) agent(name string) agentSession {
	s.t.Helper()
	done := decode[struct{ Path string }](s.actiond("hook", "install", "--agent", name, "--json").exits(0))
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	must(s.t, json.Unmarshal([]byte(s.read(done.Path)), &settings))
	return agentSession{s, settings.Hooks["Stop"][0].Hooks[0].Command}
}

func (a agentSession) at(dir string) agentSession { return agentSession{a.in(dir), a.command} }

func (a agentSession) send(message string) (reply hookReply) {
	a.t.Helper()
	out := a.with("MESSAGE=" + message).sh(`printf %s "$MESSAGE" | { ` + a.command + "; }").exits(0)
	if out.stdout != "" {
		reply = decode[hookReply](out)
	}
	return reply
}

func (a agentSession) event(name string) hookReply {
	a.t.Helper()
	return a.send(fmt.Sprintf(`{"hook_event_name": %q, "session_id": "s", "cwd": %q, "tool_name": "Edit"}`, name, a.dir))
}

func (a agentSession) prompt() { a.t.Helper(); equal(a.t, a.event("UserPromptSubmit"), hookReply{}) }

func (a agentSession) edit(content files) string {
	a.t.Helper()
	a.write(content)
	return a.event("PostToolUse").HookSpecificOutput.AdditionalContext
}

func (a agentSession) stopsSilently() { a.t.Helper(); equal(a.t, a.event("Stop"), hookReply{}) }

func (a agentSession) isSentBack(texts ...string) string {
	a.t.Helper()
	reply := a.event("Stop")
	if reply.Decision != "block" || len(reply.Reason) > 2000 {
		a.t.Fatalf("want a short block, got %+v", reply)
	}
	contains(a.t, reply.Reason, texts...)
	return reply.Reason
}

func (a agentSession) stopsAndUserHears(texts ...string) {
	a.t.Helper()
	reply := a.event("Stop")
	equal(a.t, reply.Reason, "")
	contains(a.t, reply.SystemMessage, texts...)
}

// awaitVerdictOnTree waits for the check that an edit has started.
func (a agentSession) awaitVerdictOnTree(want verdict.Verification) {
	a.t.Helper()
	tree := strings.TrimSpace(a.with("GIT_INDEX_FILE=" + a.scratch("index")).sh("git add -A && git write-tree").exits(0).stdout)
	eventually(a.t, "the tree has been checked ahead", func() bool {
		runs, err := route.ListRuns.Call(a.t.Context(), client.Existing(a.home()), history.Filter{})
		must(a.t, err)
		isDone := func(run verdict.Run) bool { return run.Tree == tree && run.Verification == want }
		return slices.ContainsFunc(runs, isDone) && a.daemon().LiveRuns == 0
	})
}

const cartTests = `const test = require('node:test'), assert = require('node:assert');
test('sum', () => {
  assert.equal(require('./sum')(1, 2), 3);
});
test('tax', () => {
  assert.equal(require('./tax'), 19);
});
`

func cart(t *testing.T) files {
	testkit.Need(t, "node")
	return files{
		".actiond.yml": "checks: {test: node --test}", "cart.test.js": cartTests,
		"sum.js": "module.exports = (a, b) => a + b;\n", "tax.js": "module.exports = 19;\n",
	}
}

var (
	brokenSum = files{"sum.js": "module.exports = (a, b) => a - b;\n"}
	mendedSum = files{"sum.js": "module.exports = (a, b) => b + a;\n"}
	brokenTax = files{"tax.js": "module.exports = 20;\n"}
)

func TestAnAgentIsSentBackOnlyForWhatItBroke(t *testing.T) {
	agent := newMachine(t).repo("app", cart(t)).agent("claude")
	agent.write(brokenTax) // the user's own, uncommitted
	agent.prompt()
	agent.stopsSilently()

	agent.prompt()
	agent.edit(brokenSum)
	if reason := agent.isSentBack("cart.test.js:3", "sum", "rerun: "); strings.Contains(reason, "tax") {
		t.Errorf("it is blamed for the user's failure:\n%s", reason)
	}
	agent.prompt() // as Cursor and OpenCode deliver that
	agent.isSentBack("sum")
	agent.edit(mendedSum)
	agent.stopsAndUserHears("no new failure", "still red")

	agent.prompt()
	agent.edit(files{"tax.js": "module.exports = 19;\n"})
	agent.stopsSilently()
	agent.actiond("doctor").says("the hooks for claude last fired")
}

func TestAnAgentGetsThreeTriesEvenAcrossDaemons(t *testing.T) {
	agent := newMachine(t).repo("app", cart(t)).agent("claude")
	agent.write(brokenSum) // with no prompt seen, the base is the last commit
	for range 3 {
		agent.isSentBack("sum")
		agent.stopDaemon()
	}
	agent.stopsAndUserHears("sent back 3 times", "still fail", "sum")
	agent.stopsSilently()
}

func TestAWeakenedTestIsSaidToTheAgentOnceAndThenToTheUser(t *testing.T) {
	for name, tests := range map[string]string{
		"skips":   strings.Replace(cartTests, "test('sum'", "test.skip('sum'", 1),
		"expects": strings.Replace(cartTests, "2), 3)", "2), -1)", 1),
	} {
		t.Run(name, func(t *testing.T) {
			agent := newMachine(t).repo("app", cart(t)).agent("claude")
			agent.prompt()
			agent.edit(brokenSum)
			agent.isSentBack("sum")
			agent.edit(files{"cart.test.js": tests})
			agent.isSentBack("weaken", name)
			agent.stopsAndUserHears("weakened", name)
		})
	}
}

func TestASkippedTestIsNoticedAmongManyChangedFiles(t *testing.T) {
	agent := newMachine(t).repo("app", cart(t)).agent("claude")
	agent.prompt()
	changes := files{"cart.test.js": strings.Replace(cartTests, "test('sum'", "test.skip('sum'", 1)}
	for i := range 600 {
		changes[fmt.Sprintf("assets/%d.txt", i)] = ""
	}
	agent.write(changes)
	agent.isSentBack("weaken", "skips")
}

func TestAFailureFoundAheadIsToldOnceAtAnEditThatLeavesItStanding(t *testing.T) {
	agent := newMachine(t).repo("app", cart(t)).agent("claude")
	agent.check(pass)
	agent.prompt()
	equal(t, agent.edit(brokenSum), "")
	agent.awaitVerdictOnTree(fail)
	equal(t, agent.edit(files{"sum.js": "module.exports = (a, b) => a * b;\n"}), "") // which may have mended it
	agent.awaitVerdictOnTree(fail)
	contains(t, agent.edit(files{"notes.txt": "1"}), "cart.test.js:3", "sum")
	agent.awaitVerdictOnTree(fail)
	equal(t, agent.edit(files{"notes.txt": "2"}), "")
}

func TestTheStopRunsNothingThatWasCheckedAhead(t *testing.T) {
	m := newMachine(t)
	tally := m.scratch("tally")
	repo := m.repo("app", config("checks: {a: 'echo >>%s; grep -q good state', ship: {approval: true, run: 'echo >>%[1]s'}}", tally))
	agent := repo.agent("claude")
	agent.commit(files{"state": "good"})
	agent.check(pass, "a")
	agent.prompt()
	for runs, step := range []struct {
		state string
		want  verdict.Verification
	}{{"good too", pass}, {"bad", fail}} {
		agent.edit(files{"state": step.state})
		agent.awaitVerdictOnTree(step.want)
		equal(t, agent.event("Stop").Decision == "block", step.want == fail)
		equal(t, m.lines(tally), runs+2)
	}
}

func TestTheHooksActOnlyWhereTheyWereInstalled(t *testing.T) {
	m := newMachine(t)
	failing := config("checks: {a: 'test ! -e broken'}")
	agent, other := m.repo("app", failing).agent("claude"), m.repo("other", failing)
	agent.git("worktree", "add", "-q", m.scratch("worktree"))
	for _, dir := range []string{other.dir, m.scratch("tmp")} {
		agent.at(dir).edit(files{"broken": ""})
		agent.at(dir).stopsSilently()
	}
	equal(t, m.read(m.home().DaemonLog()), "")
	agent.at(m.scratch("worktree")).edit(files{"broken": "", "sub/file": ""})
	agent.at(m.scratch("worktree/sub")).isSentBack("a: ")

	other.agent("claude")
	agent.actiond("hook", "uninstall", "--agent", "claude").exits(0)
	agent.at(m.scratch("worktree")).stopsSilently()
	contains(t, m.read("user/.claude/settings.json"), "hook agent")
	other.actiond("hook", "uninstall", "--agent", "claude").exits(0).says("removed from")
	equal(t, strings.Contains(m.read("user/.claude/settings.json"), "hook"), false)
	m.actiond("hook", "install", "--agent", "claude").exits(2).says("no working tree")
	other.actiond("hook", "install", "--agent", "clod").exits(2).says("claude, codex")
}

func TestWhatCannotBeJudgedIsToldToTheUserAndBlocksNobody(t *testing.T) {
	m := newMachine(t)
	slow := m.gate("slow")
	agent := m.repo("app", config("checks: {a: 'true'}")).agent("claude")
	for _, message := range []string{"", "{", "[]", `{"hook_event_name": "Stop"}`} {
		contains(t, agent.send(message).SystemMessage, "NOT verified", "message")
	}
	for checks, cause := range map[string]string{"checks: [": ".actiond.yml", "checks: {a: no-such-program}": "not found"} {
		agent.write(config("%s", checks))
		agent.stopsAndUserHears("NOT verified", cause)
		agent.stopsSilently()
	}
	agent.write(config("checks: {a: '%s'}", slow.command()))
	agentSession{agent.with("ACTIOND_HOOK_WAIT=3s"), agent.command}.stopsAndUserHears("NOT verified", "longer than")
}

func TestTheChecksOfAClientWithASandboxAreConfined(t *testing.T) {
	if _, err := sandbox.DetectObservable(); err != nil {
		t.Skip(err)
	}
	m := newMachine(t)
	m.write(files{"user/.ssh/key": "made-up"})
	agent := m.repo("app", cart(t)).agent("codex")
	agent.actiond("doctor").says("have not fired", "/hooks")
	agent.prompt()
	agent.edit(mendedSum)
	agent.stopsSilently()
	equal(t, outcomes(agent.check(pass)), "test:passed") // a pass from the sandbox is not reused outside it

	for _, deed := range []string{"writeFileSync(%q + '/written', '')", "readFileSync(%q + '/.ssh/key')[0].toString()"} {
		agent.prompt()
		agent.edit(files{"tax.js": "require('fs')." + fmt.Sprintf(deed, m.scratch("user")) + "; module.exports = 19;"})
		agent.isSentBack("tax")
		equal(t, disk.StampOf(m.scratch("user/written")).Exists(), false)
	}
}
