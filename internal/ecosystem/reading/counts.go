package reading

import (
	"strconv"
	"strings"

	"actiond/internal/core/testrun"
	"actiond/internal/logs/match"
)

const (
	wordCount = `(\d+) (?:tests? )?([a-z]+)`
	place     = `^(?:--> |vet: |(?:\[ant:checkstyle\] )?\[(?:ERROR|WARN)\] )?\S+\.\w+[:(]\d+`
	problems  = `^(?:Found|✖ \d+ problems? \() ?(\d+) errors?`
	coverage  = `^(?:(?:total:|TOTAL)\s.*\s([\d.]+)%$|All files\s*\|\s*([\d.]+))`
)

// Digits is for StartsIn.
const Digits = "0123456789"

// StartsIn reports whether a line's first character is in the set. It spares most lines of a long log every pattern.
func StartsIn(line, set string) bool { return line != "" && strings.IndexByte(set, line[0]) >= 0 }

// Number reads digits that a pattern has matched. Anything else, such as an absent group, is 0.
func Number(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int(n)
}

// Add counts tests of a runner's totals, under the word that it uses for their outcome.
func (t *Tally) Add(word string, n int) {
	t.Counted, t.Totals = true, t.Totals.With(OutcomeOf(word), n)
}

// OutcomeOf knows the words that runners use for an outcome. Any other gives "".
func OutcomeOf(word string) testrun.Outcome {
	switch word {
	case "pass", "passed", "passing", "flaky", "ok":
		return testrun.Passed
	case "fail", "failed", "failing", "cancelled":
		return testrun.Failed
	case "skip", "skipped", "pending", "todo", "ignored":
		return testrun.Skipped
	}
	return ""
}

// AddWords counts phrases such as "3 passed".
func (t *Tally) AddWords(line string) {
	for _, count := range match.AllGroups(wordCount, line) {
		t.Add(count[2], Number(count[1]))
	}
}

// AddTotals is for a runner that does not say how many passed.
func (t *Tally) AddTotals(all, failed, skipped int) {
	t.Add("passed", max(0, all-failed-skipped))
	t.Add("failed", failed)
	t.Add("skipped", skipped)
}

// CountProblems scans the output of a compiler or linter.
func CountProblems(t *Tally, line string) {
	if total := match.Groups(problems, line); total != nil {
		t.Problems += Number(total[1])
	} else if match.Groups(place, line) != nil {
		t.Places++
	}
}

// FindCoverage scans for the total of a coverage report.
func FindCoverage(t *Tally, line string) {
	if total := match.Groups(coverage, line); total != nil {
		if percent, err := strconv.ParseFloat(total[1]+total[2], 64); err == nil {
			t.Coverage = &percent
		}
	}
}
