package e2e

import (
	"encoding/json"
	"testing"
)

func TestAScriptStopsAtItsFirstFailureWhereverItIsDefined(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", files{"notes": "TODO\n"})
	r.write(config("checks:\n  a: |\n    true\n    ! grep -q TODO notes\n    true\n  b: false | cat; true\n  c: '[ -e no ] && false; true'\n"))
	run := r.check(fail)
	equal(t, outcomes(run), "a:failed b:failed c:passed")
	contains(t, r.log(jobOf(t, run, "a")), "stopped at line 2: ! grep -q TODO notes")
	equal(t, jobOf(t, run, "a").Diagnosis.Signatures[0].Text, "! grep -q TODO notes failed with exit code 1")

	r.write(config("setup: false && true; true\nchecks: {a: 'true'}"))
	contains(t, r.check(unknown).Summary, "setup failed")

	r.write(config("checks:\n  a: |\n    true\n    if true\n"))
	r.actiond("check").exits(2).says(".actiond.yml:4: the command has a syntax error")

	plugins, err := json.Marshal(map[string]any{"plugins": map[string]any{
		"flags":   map[string]any{"command": "bash", "args": []string{"-o", "nounset", "-c", "false | cat"}},
		"console": map[string]any{"command": "sh", "args": []string{"-c", `cd "$2" && eval "$0"`, "! grep -q TODO notes; true"}},
		"tree":    map[string]any{"command": "sh", "args": []string{"-c", `cd "$2" && eval "$0"`, "cat notes | grep -q TODO"}},
		"typo":    map[string]any{"command": "sh", "args": []string{"-c", "true &&"}},
	}})
	must(t, err)
	m.write(files{"state/config.json": string(plugins)})
	r.write(files{".actiond.yml": ""})
	run = r.check(fail)
	equal(t, outcomes(run), "console:failed flags:failed tree:passed")
	contains(t, run.Notes[0], `plugin "typo"`, "syntax error on line 1")
}

func TestACheckBehindASkippedNeedLeavesNoPass(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", files{".actiond.yml": `checks:
  lint: "true"
  e2e: {run: "true", needs: [idle]}
  after: {run: "true", needs: [e2e]}
  deploy: {run: "true", needs: [idle], approval: true}
`})
	m.write(files{"state/config.json": `{"plugins": {"idle": {"command": "sh", "args": ["-c", "echo '{\"status\": \"skipped\"}'"]}}}`})
	for _, lint := range []string{"passed", "cached"} {
		run := r.check(unknown)
		equal(t, outcomes(run), "idle:skipped lint:"+lint+" e2e:error after:skipped deploy:error")
		contains(t, run.Summary, "it needs idle, which was skipped")
	}
}
