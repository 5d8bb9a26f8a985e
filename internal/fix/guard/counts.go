package guard

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
)

// Count is the tests of one check before and after a patch. Nil means that it reported none.
type Count struct {
	Check         string
	Before, After *testrun.Counts
}

// Compare rejects a patch with which a passing check ran fewer tests, however that came about.
func (r *Report) Compare(counts []Count) {
	for _, c := range counts {
		after := 0
		if c.After != nil {
			after = c.After.Run
		}
		if c.Before != nil && after < c.Before.Run {
			r.add(Finding{Ruling: Reject, Rule: "count", Message: fmt.Sprintf("%s ran %s before the patch, and %d with it", c.Check, phrase.Count(c.Before.Run, "test"), after)})
		}
	}
}

var (
	unittestTotal   = pattern(`^Ran (\d+) tests? in `)
	unittestSkipped = pattern(`^(?:OK|FAILED) \(.*skipped=(\d+)`)
	tapTotal        = pattern(`^[#ℹ] (?:pass|fail) (\d+)$`)
	summary         = pattern(`^[= ]*\d+ \w+.* in \d+\.\d+s|^Tests:? +\d+ |^test result: |^\d+ (passing|failing)\b`)
	judged          = pattern(`(\d+) (?:passed|failed|passing|failing)`)
)

// CountTests reads the totals of unittest, pytest, node:test, Jest, Vitest, Mocha
// and cargo from the log of a check that has no reader. It returns nil without any.
func CountTests(log io.Reader) *testrun.Counts {
	var tests testrun.Counts
	add := func(sign int, matches ...[]string) {
		for _, match := range matches {
			if match != nil {
				n, _ := strconv.ParseInt(match[1], 10, 32) // the pattern allows only digits
				tests.Run += sign * int(n)
			}
		}
	}
	reader := bufio.NewReader(log)
	for raw, _, err := reader.ReadLine(); err == nil; raw, _, err = reader.ReadLine() {
		text := strings.TrimSpace(logline.Clean(string(raw)))
		add(1, unittestTotal().FindStringSubmatch(text), tapTotal().FindStringSubmatch(text))
		add(-1, unittestSkipped().FindStringSubmatch(text))
		if summary().MatchString(text) {
			add(1, judged().FindAllStringSubmatch(text, -1)...)
		}
	}
	if tests.Run <= 0 {
		return nil
	}
	return &tests
}
