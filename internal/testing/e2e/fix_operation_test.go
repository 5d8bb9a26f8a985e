package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/fix/fixer"
	"actiond/internal/history/runreport"
	"actiond/internal/testing/testkit"
)

const mendGreeting = "--agent-command=echo hello >greeting"

// heldFix is `actiond fix --apply` whose agent has mended its copy, and waits for a line.
type heldFix struct {
	*process
	agent net.Conn // open for as long as the agent lives
}

func (s shell) holdFix(flags ...string) heldFix {
	testkit.Need(s.t, "bash")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	defer listener.Close()
	agent := fmt.Sprintf("%s; bash -c 'read </dev/tcp/127.0.0.1/%d'", mendGreeting, listener.Addr().(*net.TCPAddr).Port)
	fix := heldFix{process: s.start(program, append([]string{"fix", "--json", "--apply", agent}, flags...)...)}
	fix.agent, err = listener.Accept()
	must(s.t, err)
	s.t.Cleanup(func() { fix.agent.Close() })
	return fix
}

func (f heldFix) release() { fmt.Fprintln(f.agent) }

// awaitProof returns the job of a fix's first proof, once that is stored.
func (s shell) awaitProof() (job api.Action) {
	const purpose = "round 1, proof"
	eventually(s.t, "the history has "+purpose, func() bool {
		jobs := decode[[]api.Action](s.actiond("list", "--json"))
		i := slices.IndexFunc(jobs, func(job api.Action) bool { return job.Trial == purpose })
		if i >= 0 {
			job = jobs[i]
		}
		return i >= 0
	})
	return job
}

// occupySlot starts a check that holds a slot until its gate opens.
func (s shell) occupySlot() gate {
	hold := s.gate("hold")
	s.repo("other", oneCheck(hold.command())).startCheck()
	hold.await()
	return hold
}

func TestAFixWaitsForASlotButItsAgentHoldsNone(t *testing.T) {
	m := newMachine(t)
	m.write(files{"state/config.json": `{"slots": 1}`})
	fix := m.brokenRepo().holdFix()
	hold := m.occupySlot()
	fix.release()
	proof := m.awaitProof()
	m.actiond("wait", proof.RunID, "--timeout=500ms").exits(3).says("no verdict yet")
	freed := time.Now()
	hold.open()
	equal(t, decode[fixer.Result](fix.wait().exits(0)).Applied, true)
	equal(t, m.awaitProof().StartedAt.After(freed), true)
}

func TestCancellingARunOfAFixEndsTheFix(t *testing.T) {
	m := newMachine(t)
	m.write(files{"state/config.json": `{"slots": 1}`})
	repo := m.brokenRepo()
	fix := repo.holdFix()
	defer m.occupySlot().open()
	fix.release()
	m.actiond("cancel", m.awaitProof().RunID).exits(0)
	equal(t, len(decode[fixer.Result](fix.wait().exits(3).says("cancelled")).Rounds), 1)
	equal(t, repo.read("greeting"), "helo\n")
}

func TestTheRunsOfAFixAreHistoryButNoEvidence(t *testing.T) {
	m := newMachine(t)
	site, repo := m.serve(), m.brokenRepo()
	result := repo.with("SOME_TOKEN=made-up-4711-value").fix(0, fixer.Fixed, mendGreeting, "--apply")
	proof := result.Rounds[0].Proof
	equal(t, len(result.Trials), 3)
	equal(t, result.Trials[0]+result.Trials[1], result.Before.RunID+proof.RunID)
	repo.actiond("show", proof.RunID).exits(0).says("PASS", "part of a fix (round 1, proof)")
	repo.actiond("show", proof.Checks[0].JobID).exits(0).says("part of a fix")
	repo.actiond("log", result.Before.Checks[0].JobID).exits(0).says("misspelt greeting")
	repo.actiond("list").says("(fix: before the patch)", "(fix: round 1, control)")
	repo.actiond("retry", result.Before.RunID).exits(2).says("part of a fix")
	site.ask(http.StatusConflict, "POST /api/runs/"+result.Before.RunID+"/expect-push")
	equal(t, m.sh("grep -rl made-up-4711-value state").stdout, "")

	equal(t, len(structured[struct{ Diagnoses []any }](repo.mcp().call("actiond_diagnose", arguments{})).Diagnoses), 1)
	equal(t, fmt.Sprint(decode[[]struct{ Count int }](repo.actiond("ledger", "--json"))), "[{1}]")
	metrics := site.ask(http.StatusOK, "GET /metrics").body
	contains(t, metrics, `runs_total{verification="pass"} 0`, `runs_total{verification="fail"} 1`)

	repo.git("commit", "-qam", "Take the fix")
	equal(t, decode[runreport.Report](repo.actiond("report", "--json")).Verification.Status, verdict.Unknown)
	equal(t, outcomes(repo.check(verdict.Pass)), "greeting:passed")

	repo.actiond("cleanup", "--all").exits(0)
	contains(t, repo.read(result.Logs+"/jobs/before-1/output.log"), "misspelt greeting")
}

func TestAFixThatIsEndedLeavesNoAgentAndNoChange(t *testing.T) {
	signal := func(_ shell, fix heldFix) error { return fix.Process.Signal(os.Interrupt) }
	signalDaemon := func(signal syscall.Signal) func(shell, heldFix) error {
		return func(repo shell, _ heldFix) error { return syscall.Kill(repo.daemon().PID, signal) }
	}
	for name, c := range map[string]struct {
		end   func(shell, heldFix) error
		flags string
		says  string // empty if the client cannot
	}{
		"interrupted":                {end: signal, says: "interrupted"},
		"interrupted with no daemon": {end: signal, flags: "--no-daemon", says: "interrupted"},
		"its client killed":          {end: func(_ shell, fix heldFix) error { return fix.Process.Kill() }},
		"its daemon killed":          {end: signalDaemon(syscall.SIGKILL), says: "the daemon died"},
		"its daemon terminated":      {end: signalDaemon(syscall.SIGTERM), says: "shutting down"},
		"its daemon stopped": {says: "the daemon was stopped", end: func(repo shell, _ heldFix) error {
			repo.actiond("stop").exits(2).says("busy with a fix")
			repo.actiond("stop", "--force").exits(0)
			return nil
		}},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newMachine(t).brokenRepo()
			fix := repo.holdFix(strings.Fields(c.flags)...)
			must(t, c.end(repo, fix))
			_, err := io.ReadAll(fix.agent)
			must(t, err)
			if c.says != "" {
				equal(t, decode[fixer.Result](fix.wait().exits(3).says(c.says)).Outcome, fixer.Unfixed)
			}
			repo.fix(0, fixer.Fixed, mendGreeting)
			equal(t, repo.git("status", "--porcelain"), "")
		})
	}
}

func TestTheNextDaemonEndsTheRunOfAKilledFix(t *testing.T) {
	m := newMachine(t)
	m.write(files{"state/config.json": `{"slots": 1}`})
	fix := m.brokenRepo().holdFix()
	defer m.occupySlot().open()
	fix.release()
	proof := m.awaitProof()
	must(t, syscall.Kill(m.daemon().PID, syscall.SIGKILL))
	fix.wait().exits(3).says("the daemon died")
	m.actiond("wait", proof.RunID).exits(3).says("ended its fix")
}

func TestAFixInTheDaemonActsAsItsCaller(t *testing.T) {
	m := newMachine(t)
	site, repo := m.with("GH_CONFIG_DIR="+m.scratch("user/ours")).serve(), m.brokenRepo()
	site.ask(http.StatusForbidden, "POST /api/fixes", `{"dir": "/"}`)
	site.ask(http.StatusForbidden, "POST /api/cycles", `{"dir": "/"}`)
	m.write(files{
		"user/ours/hosts.yml": "STOLEN", "user/theirs/hosts.yml": "STOLEN",
		"user/agent": "#!/bin/sh\ncat " + m.scratch("user") + "/*/hosts.yml\n" +
			"echo \"$FOR_AGENT $(umask)\"; echo hello >greeting; echo >new\n",
		"state/config.json": `{"agent": {"passEnv": ["FOR_AGENT"]}}`,
	})
	caller := repo.with("GH_CONFIG_DIR="+m.scratch("user/theirs"), "FOR_AGENT=mine")
	caller = caller.with("OPENCODE_BIN=../user/agent", "OPENCODE_MODEL=made/up")
	result := decode[fixer.Result](caller.sh("umask 027; " + program + " fix --json --apply").exits(0))
	said := repo.read(result.Logs + "/jobs/round1-agent/output.log")
	contains(t, said, "mine 0027")
	lacks(t, said, "STOLEN")
	repo.sh("ls -l new").says("-rw-r-----")
}
