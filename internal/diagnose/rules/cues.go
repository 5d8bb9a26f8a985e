package rules

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// cue is a word that suggests a failure in the output of any tool.
type cue struct {
	word   string
	weight float32
}

var cues = []cue{
	{"fatal", 3.5}, {"error", 3}, {"errors", 2}, {"errored", 2}, {"err!", 3}, {"panic", 3}, {"exception", 2.5}, {"critical", 2},
	{"fail", 3}, {"failed", 3}, {"failure", 3}, {"failures", 2}, {"failing", 2}, {"fails", 1.5},
	{"aborted", 2}, {"aborting", 2}, {"crashed", 2.5}, {"broken", 1.5}, {"violation", 2}, {"violations", 2}, {"assertion", 2},
	{"cannot", 2.5}, {"can't", 2.5}, {"can not", 2.5}, {"could not", 2.5}, {"couldn't", 2.5}, {"unable to", 2.5},
	{"not found", 2.5}, {"no such", 3}, {"does not", 1.5}, {"doesn't", 1.5}, {"did not", 1.5}, {"is not", 1.5}, {"are not", 1.5}, {"were not", 1.5}, {"was not", 1.5},
	{"not available", 2}, {"not allowed", 2}, {"not supported", 1.5}, {"not defined", 2}, {"never", 1}, {"there is no", 2}, {"went wrong", 2.5}, {"unavailable", 2}, {"too long", 1.5}, {"too many", 1.5}, {"not ok", 3},
	{"denied", 2.5}, {"refused", 2.5}, {"rejected", 2}, {"forbidden", 2}, {"unauthorized", 2},
	{"invalid", 2}, {"illegal", 2}, {"incorrect", 2}, {"wrong", 1.5}, {"unexpected", 2}, {"expected", 1.5}, {"mismatch", 2}, {"differs", 1.5}, {"differ", 1.5},
	{"missing", 2}, {"undefined", 2}, {"unknown", 1.5}, {"unrecognized", 2}, {"unsupported", 1.5}, {"unresolved", 2}, {"incompatible", 1.5}, {"exceeded", 2}, {"exceeds", 2},
	{"out of date", 2}, {"outdated", 1}, {"uncommitted", 2}, {"please", 1}, {"must", 1}, {"should", 0.5}, {"required", 1},
	{"✗ ", 4}, {"✘ ", 4}, {"✖ ", 4}, {"✕ ", 4}, {"❌ ", 4}, {" × ", 3},
}

// Lines that start or end like this report no failure, however alarming their
// words: passing tests, progress and echoed commands.
var harmlessStarts = []string{
	"✓", "✔", "√", "○", "↓", "ok ", "ok\t", "PASS ", "PASS:", "PASSED ", "Passed ", "SKIP ", "SKIP:", "--- PASS", "--- SKIP", "=== RUN", "=== CONT", "=== NAME", "=== PAUSE", "# Subtest",
	"+ ", "++ ", "+++ ", "$ ", "[command]", "echo ", "Compiling ", "Checking ", "Downloading ", "Downloaded ", "Installing ", "Running ", "Fetching ", "Collecting ", "Requirement ",
	"Unpacking ", "Adding ", "Removing ", "go: downloading ", "[INFO]", "[info]", "[debug]", "DEBUG", "info ", "info:", "INFO ", "INFO:", "note:", "hint:", "help:", "[ RUN ", "[       OK ]",
}

var harmlessEnds = []string{" ok", ".ok", " OK", ".OK", " PASSED", " SKIPPED", " STARTED", " XFAIL", ".Passed", ".Skipped", ". skipped", ". ignored", ". yes", ". no"}

func harmless(line []byte) bool {
	text := bytes.TrimLeft(line, " \t")
	end := bytes.TrimRight(text, " \t0123456789[]%().ms") // a duration or a percentage
	return slices.ContainsFunc(harmlessStarts, func(start string) bool { return bytes.HasPrefix(text, []byte(start)) }) ||
		slices.ContainsFunc(harmlessEnds, func(s string) bool { return bytes.HasSuffix(end, []byte(strings.TrimRight(s, "s"))) }) ||
		bytes.Contains(text, []byte("%] PASSED "))
}

// survivalKeys say that the trouble on their line was survived.
var survivalKeys = []string{"retrying", "will retry", "(ignored)", "ignoring", "skipping", "falling back", "non-fatal", "as expected"}

// successes match a tool's closing report of success. They stand apart, so that a log compiles only those it needs.
var successes = []string{
	`^ok  ?\t|^PASS$`, `^=* ?\d+ passed[^=]* in \d`, `^Tests: +(?:\d+ skipped, )?\d+ passed|^\s+\d+ passing \(`, `^(?:\[INFO\] )?BUILD SUCCESS`,
	`^(?:test result: ok|OK \(|All checks passed|Build succeeded)`, `^Successfully (?:installed|built)`,
}

var successKeys = []string{"BUILD SUCC", "test result: ok", " passed", " passing (", "Successfully ", "ok  \t", "OK (", "PASS"}

// boilerplate match what tools print after any failure: where to read on, and how long it took.
var boilerplate = []string{
	margin + `(?i:see |visit |if you )`, margin + `(?i:for (?:more|further|details)|to (?:see|list|debug)|get more help)`,
	margin + `(?i:(?:re-?)?run (?:with|again|maven)|use --|you can rerun)`,
	`^(?:real|user|sys)\s+\d+m`, `^\S+ Leaving directory`, `^Node\.js v\d|^Execution halted`, `^\S+ (?:build failed, |\*\*\* )(?i:waiting for)`, `^(?:Done|Finished) in \d`, ` fixable with the `,
}

const margin = `^[\s(*>]*(?:npm (?:ERR!|error) +|info |note: |hint: |= note: )?`

var boilerplateKeys = []string{
	"see ", "visit ", "if you ", "for more", "for further", "for details", "run with", "run again", "run maven", "use --", "to list", "to debug", "get more help", "you can rerun",
	"real\t", "user\t", "sys\t", "real ", "user ", "sys ", "Leaving directory", "Node.js v", "Execution halted", "waiting for ", "Done in ", "Finished in ", " fixable with",
}

// emptyWords say that something failed, and nothing about what or why.
var emptyWords = sync.OnceValue(func() []string {
	return strings.Fields("a an the and of in with out there was were is are has have had been some all one or more following " +
		"test tests testing suite suites spec specs case cases check checks build job task tasks step run ran execute executed execution command process script compilation " +
		"error errors fail failed failure failures failing problem problems issue issues warning warnings unexpected " +
		"oops something went wrong found detected occurred finished completed done result results summary status total time ok passed skipped ignored pending ms s seconds")
})
