package e2e

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAFailureIsShownOnOneScreenAndKept(t *testing.T) {
	r := newMachine(t).repo("app", config(`checks: {fine: 'true', broken: 'seq 5000; echo "error: the widget broke" >&2; exit 4'}`))
	screen := r.actiond("check").exits(1).says("✓ passed", "✗ failed", "the widget broke", "FAIL").stdout
	if lines := strings.Count(screen, "\n"); lines > 40 {
		t.Fatalf("%d lines are more than a screen:\n%s", lines, screen)
	}
	lacks(t, screen, "\x1b")

	job := r.jobs("--status", "failed")[0]
	r.actiond("list").exits(0).says(job.ID[:8], "broken")
	r.actiond("show", job.ID[:8]).exits(0).says("exit code 4", "the widget broke")
	r.actiond("show", job.RunID).exits(0).says("fine", "broken", "FAIL")
	equal(t, r.actiond("log", job.ID).exits(0).stdout[:4], "1\n2\n")
	r.actiond("wait", job.ID).exits(1)
	r.actiond("wait", r.jobs("--check", "fine")[0].ID).exits(0)
	r.actiond("cancel", job.ID).exits(2).says("already ended")
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {lint: 'true'}"))
	for args, message := range map[string]string{
		"check lnit": `did you mean "lint"?`, "check --profile slow": "unknown profile", "check --forse": "unknown flag", "chek": "unknown command",
		"show": "one id", "show ffff": "no job or run", "wait ../x": "no job or run", "list --status green": "unknown status", "hook instal": `did you mean "install"?`,
	} {
		r.actiond(strings.Fields(args)...).exits(2).says(message)
	}
}

func TestTheErrorAfterAHugeLineIsFound(t *testing.T) {
	if testing.Short() {
		t.Skip("masks and diagnoses 80 MB")
	}
	r := newMachine(t).repo("app", config(`checks: {huge: 'head -c 80000000 /dev/zero | tr "\0" x; printf "\nfatal error: the real cause\n"; exit 1'}`))
	job := jobOf(t, r.check(fail), "huge")
	contains(t, job.Diagnosis.Signatures[0].Evidence, "the real cause")
	log := r.log(job)
	contains(t, log[48<<20-10:], "bytes cut")
	equal(t, len(log) < 65<<20 && strings.HasSuffix(log, "the real cause\n"), true)
}

func TestBrokenTextInALogStillGivesValidJSON(t *testing.T) {
	r := newMachine(t).repo("app", config(`checks: {bytes: 'printf "bytes \377\376\000 caf\303"; printf "\251 error: \033]0;title\007bad\n"; exit 1'}`))
	result := r.actiond("check", "--json")
	equal(t, utf8.ValidString(result.stdout), true)
	job := jobOf(t, result.verdict(fail), "bytes")
	contains(t, job.Diagnosis.LogExcerpt, "café error")
	equal(t, utf8.ValidString(r.actiond("log", "--json", job.ID).exits(0).stdout), true)
	lacks(t, r.actiond("check").exits(1).stdout, "\x1b", "\a")
}

func TestFollowingALogShowsOutputBeforeTheJobEnds(t *testing.T) {
	m := newMachine(t)
	gate := m.gate("slow")
	check := m.repo("app", config("checks: {slow: 'echo early; %s; echo late'}", gate.command())).startCheck()
	gate.await()
	id := m.jobs("--check", "slow")[0].ID
	m.actiond("wait", id, "--timeout", "10ms").exits(3).says("the run goes on")
	follow := m.start("sh", "-c", "actiond log -f "+id+" > followed")
	eventually(t, "the first line shows", func() bool { return m.read("followed") == "early\n" })
	gate.open()
	follow.wait().exits(0)
	equal(t, m.read("followed"), "early\nlate\n")
	check.wait().verdict(pass)
}
