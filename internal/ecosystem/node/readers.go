package node

import (
	"strings"

	"actiond/internal/ecosystem/reading"
	"actiond/internal/logs/match"
)

const (
	testReader   = "node-test"
	scriptReader = "node-script" // a test script in a project where no file looks like a test
)

func readers() map[string]reading.Format {
	noTasks := []string{
		"No tasks were executed as part of this run", "No tasks were run", "None of the selected packages has a",
		"No projects matched the filters", "No packages found with the lifecycle script",
	}
	tests := reading.Format{
		Scans: []reading.Scan{countNodeTests}, Empty: []string{"No tests found", "No test files found", "No specs found"},
		Reporters: true, Vacuous: noTasks, Advice: "look at the test script, its file patterns and skipped tests",
	}
	script := tests
	script.HasTests = func(string) bool { return false }
	script.FailedIdle = "the test script finds no tests, and fails; add one, correct its file patterns, or remove the script"
	return map[string]reading.Format{
		testReader: tests, scriptReader: script,
		reading.Unknown:  {Scans: tests.Scans},
		reading.Linter:   {Vacuous: append([]string{"Checked 0 files in", " on 0 files "}, noTasks...)},
		reading.Security: {Obstacles: []string{"audit endpoint returned an error"}},
	}
}

const (
	taskPrefix      = `^\S+[ :]test\S*: +` // as pnpm and Turborepo label a package's output
	tapTotal        = `^[#ℹ] (pass|fail|skip|skipped|todo|cancelled) +(\d+)$`
	nodeTotal       = `^(?:Tests: .*\d+ total|Tests  .*\(\d+\)|\d+ (?:passing \(.*\)|failing|pending|pass|fail|skip|passed \(.*\)|tests? (?:passed|failed|skipped)))$`
	playwrightStart = `^Running \d+ tests? using \d+ worker`
	playwrightTotal = `^\d+ (?:failed|flaky|skipped)$`
	jasmine         = `^(\d+) specs?, (\d+) failures?(?:, (\d+) pending)?`
)

// countNodeTests knows the totals of node:test, tap, tape, Jest, Vitest, Mocha, AVA, Bun, Playwright and Jasmine.
func countNodeTests(t *reading.Tally, line string) {
	if !reading.StartsIn(line, reading.Digits+"#ℹTR") && !strings.Contains(line, "test") {
		return
	}
	if prefix := match.Groups(taskPrefix, line); prefix != nil {
		line = line[len(prefix[0]):]
	}
	t.Announced = t.Announced || match.Groups(playwrightStart, line) != nil
	t.Tolerated = t.Tolerated || strings.HasSuffix(line, "found, exiting with code 0")
	if total := match.Groups(tapTotal, line); total != nil {
		t.Add(total[1], reading.Number(total[2]))
	} else if total := match.Groups(jasmine, line); total != nil {
		t.AddTotals(reading.Number(total[1]), reading.Number(total[2]), reading.Number(total[3]))
	} else if strings.HasPrefix(line, "# { total: ") {
		t.Counted = true
		for count := range strings.SplitSeq(strings.Trim(line, "#{} "), ", ") {
			word, digits, _ := strings.Cut(count, ": ")
			t.Add(word, reading.Number(digits))
		}
	} else if match.Groups(nodeTotal, line) != nil || t.Announced && match.Groups(playwrightTotal, line) != nil {
		t.AddWords(line)
	}
}
