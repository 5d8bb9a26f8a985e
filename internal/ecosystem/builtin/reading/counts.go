package reading

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"actiond/internal/core/testrun"
)

type linePatterns struct {
	taskPrefix, playwrightStart, playwrightTotal, tapTotal, nodeTotal, wordCount, jasmine, maven, place, problems, coverage, unittestRan, unittestCount *regexp.Regexp

	doctestTotal, pytestTotal *regexp.Regexp
}

var patterns = sync.OnceValue(func() *linePatterns {
	p := &linePatterns{}
	p.taskPrefix = regexp.MustCompile(`^\S+[ :]test\S*: +`) // as pnpm and Turborepo label a package's output
	p.tapTotal = regexp.MustCompile(`^[#ℹ] (pass|fail|skip|skipped|todo|cancelled) +(\d+)$`)
	p.nodeTotal = regexp.MustCompile(`^(?:Tests: .*\d+ total|Tests  .*\(\d+\)|\d+ (?:passing \(.*\)|failing|pending|pass|fail|skip|passed \(.*\)|tests? (?:passed|failed|skipped)))$`)
	p.playwrightStart = regexp.MustCompile(`^Running \d+ tests? using \d+ worker`)
	p.playwrightTotal = regexp.MustCompile(`^\d+ (?:failed|flaky|skipped)$`)
	p.wordCount = regexp.MustCompile(`(\d+) (?:tests? )?([a-z]+)`)
	p.jasmine = regexp.MustCompile(`^(\d+) specs?, (\d+) failures?(?:, (\d+) pending)?`)
	p.maven = regexp.MustCompile(`^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$`)
	p.place = regexp.MustCompile(`^(?:--> |vet: |(?:\[ant:checkstyle\] )?\[(?:ERROR|WARN)\] )?\S+\.\w+[:(]\d+`)
	p.problems = regexp.MustCompile(`^(?:Found|✖ \d+ problems? \() ?(\d+) errors?`)
	p.coverage = regexp.MustCompile(`^(?:(?:total:|TOTAL)\s.*\s([\d.]+)%$|All files\s*\|\s*([\d.]+))`)
	p.unittestRan = regexp.MustCompile(`^Ran (\d+) tests? in [\d.]+s$`)
	p.unittestCount = regexp.MustCompile(`(?:\(|, )(failures|errors|skipped|unexpected successes)=(\d+)`)
	p.doctestTotal = regexp.MustCompile(`^\d+ passed(?: and \d+ failed)?\.$`)
	p.pytestTotal = regexp.MustCompile(`^(?:=+ )?(?:\d+ [a-z]+(?:, )?)+ in [\d.]+s\b`)
	return p
})

// number reads digits that a pattern has matched. Anything else, such as an absent group, is 0.
func number(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int(n)
}

// add counts tests under the word that a runner uses for their outcome.
func (t *tally) add(word string, n int) {
	t.counted = true
	switch word {
	case "pass", "passed", "passing", "flaky":
		t.tests.Run += n
	case "fail", "failed", "failing", "cancelled":
		t.tests.Run += n
		t.tests.Failed += n
	case "skip", "skipped", "pending", "todo", "ignored":
		t.tests.Skipped += n
	}
}

func (t *tally) addWords(line string) {
	for _, count := range patterns().wordCount.FindAllStringSubmatch(line, -1) {
		t.add(count[2], number(count[1]))
	}
}

func (t *tally) addTotals(all, failed, skipped int) {
	t.add("passed", max(0, all-failed-skipped))
	t.add("failed", failed)
	t.add("skipped", skipped)
}

// countNodeTests knows the totals of node:test, tap, tape, Jest, Vitest, Mocha, AVA, Bun, Playwright and Jasmine.
func countNodeTests(t *tally, line string) {
	p := patterns()
	line = line[len(p.taskPrefix.FindString(line)):]
	t.playwright = t.playwright || p.playwrightStart.MatchString(line)
	t.tolerated = t.tolerated || strings.HasSuffix(line, "found, exiting with code 0")
	if total := p.tapTotal.FindStringSubmatch(line); total != nil {
		t.add(total[1], number(total[2]))
	} else if total := p.jasmine.FindStringSubmatch(line); total != nil {
		t.addTotals(number(total[1]), number(total[2]), number(total[3]))
	} else if strings.HasPrefix(line, "# { total: ") {
		t.counted = true
		for count := range strings.SplitSeq(strings.Trim(line, "#{} "), ", ") {
			word, digits, _ := strings.Cut(count, ": ")
			t.add(word, number(digits))
		}
	} else if p.nodeTotal.MatchString(line) || t.playwright && p.playwrightTotal.MatchString(line) {
		t.addWords(line)
	}
}

// countMavenTests adds up each module's total. The line of a single class ends in its time.
func countMavenTests(t *tally, line string) {
	if total := patterns().maven.FindStringSubmatch(line); total != nil {
		t.addTotals(number(total[1]), number(total[2])+number(total[3]), number(total[4]))
	}
}

// countUnittests keeps the last totals: earlier ones come from runs that the tests themselves started.
func countUnittests(t *tally, line string) {
	if total := patterns().unittestRan.FindStringSubmatch(line); total != nil {
		t.counted, t.tests = true, testrun.Counts{Run: number(total[1])}
	} else if strings.HasPrefix(line, "OK (") || strings.HasPrefix(line, "FAILED (") {
		for _, count := range patterns().unittestCount.FindAllStringSubmatch(line, -1) {
			if n := number(count[2]); count[1] == "skipped" {
				t.tests.Skipped, t.tests.Run = n, t.tests.Run-n
			} else {
				t.tests.Failed += n
			}
		}
		t.tests.Run = max(t.tests.Run, t.tests.Failed) // each subtest can fail, and so can a class's set-up
	}
}

// countDoctests adds up the totals of `doctest -v`, one for each file, and those of pytest.
func countDoctests(t *tally, line string) {
	if patterns().doctestTotal.MatchString(line) || patterns().pytestTotal.MatchString(line) {
		t.addWords(line)
	}
}

func finishDoctests(t *tally, end Ending) {
	if t.empty = end.ExitCode == pytestCollectedNothing; t.empty {
		t.tests = testrun.Counts{} // whatever the commands before it ran
	}
}

func countCargoTests(t *tally, line string) {
	if strings.HasPrefix(line, "test result: ") {
		t.addWords(line)
	}
}

// findStaleCargoLock rewords cargo's complaint, which is about a flag that the user never gave.
func findStaleCargoLock(t *tally, line string) {
	if strings.HasPrefix(line, "error: ") && strings.Contains(line, "--locked was passed") {
		t.obstacle = "Cargo.lock is out of date; run `cargo update --workspace`"
	}
}

func countProblems(t *tally, line string) {
	if total := patterns().problems.FindStringSubmatch(line); total != nil {
		t.problems += number(total[1])
	} else if patterns().place.MatchString(line) {
		t.places++
	}
}

func findCoverage(t *tally, line string) {
	if total := patterns().coverage.FindStringSubmatch(line); total != nil {
		if percent, err := strconv.ParseFloat(total[1]+total[2], 64); err == nil {
			t.coverage = &percent
		}
	}
}

func findMissingPytest(t *tally, line string) {
	if python, found := strings.CutSuffix(line, ": No module named pytest"); found {
		t.obstacle = "pytest is not installed for " + python + "; install it there, or list it in requirements-dev.txt and actiond installs it"
	} else if strings.Contains(line, "error: unrecognized arguments: ") || strings.HasPrefix(line, "ERROR: Missing required plugins") {
		t.obstacle = line + "; add the pytest plugin to the project's test dependencies"
	}
}

func findIdleMake(t *tally, line string) {
	t.empty = t.empty || strings.HasPrefix(line, "make: ") && containsAny(line, []string{"test' is up to date", "Nothing to be done for 'test'", "Nothing to be done for `test'"})
}

// Benchmarks are tallied as places, because they are not tests.
func countBenchmarks(t *tally, line string) {
	if strings.HasPrefix(line, "Benchmark") {
		t.places++
	}
}

func finishBenchmarks(t *tally, end Ending) { t.empty = end.ExitCode == 0 && t.places == 0 }
