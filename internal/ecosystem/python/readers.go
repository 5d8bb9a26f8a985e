package python

import (
	"strings"

	"actiond/internal/core/testrun"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/logs/match"
)

const (
	pytestReader   = "pytest"
	unittestReader = "unittest"
	doctestReader  = "doctest"
)

func readers() map[string]reading.Format {
	general := reading.Format{Obstacles: []string{"No module named coverage", "No module named build"}}
	linter := general
	linter.Vacuous = []string{"No Python files found under the given path", "No Python files are present to be formatted"}
	return map[string]reading.Format{
		reading.Linter: linter, reading.Tool: general, reading.Coverage: general,
		reading.Unknown: {Scans: []reading.Scan{countUnittests, countDoctests}},
		pytestReader: {
			Reporters: true, Reports: true,
			Scans: []reading.Scan{reading.FindCoverage, findMissingPytest}, Finish: finishPytest,
			Advice: "look at pytest's addopts, markers, testpaths and skips",
		},
		unittestReader: {
			Scans: []reading.Scan{keepLastUnittests, countUnittests}, Empty: []string{"NO TESTS RAN"},
			Advice: "look at skips, and for test folders without __init__.py",
		},
		doctestReader: {
			Scans: []reading.Scan{countDoctests, findMissingPytest}, Finish: finishDoctests,
			Advice: "the doctest command finds no example; look at the files that it names",
		},
	}
}

const (
	unittestRan   = `^Ran (\d+) tests? in [\d.]+s$`
	unittestCount = `(?:\(|, )(failures|errors|skipped|unexpected successes)=(\d+)`
	doctestTotal  = `^\d+ passed(?: and \d+ failed)?\.$`
	pytestTotal   = `^(?:=+ )?(?:\d+ [a-z]+(?:, )?)+ in [\d.]+s\b`
)

// pytestCollectedNothing is pytest's exit code when no test was found or all were deselected.
const pytestCollectedNothing = 5

func finishPytest(t *reading.Tally, end reading.Ending) {
	t.Counted, t.Empty = true, end.ExitCode == pytestCollectedNothing
}

func findMissingPytest(t *reading.Tally, line string) {
	if python, found := strings.CutSuffix(line, ": No module named pytest"); found {
		t.Obstacle = "pytest is not installed for " + python + "; install it there, or list it in requirements-dev.txt and actiond installs it"
	} else if strings.Contains(line, "error: unrecognized arguments: ") || strings.HasPrefix(line, "ERROR: Missing required plugins") {
		t.Obstacle = line + "; add the pytest plugin to the project's test dependencies"
	}
}

// keepLastUnittests drops earlier totals, which come from runs that the tests themselves started.
func keepLastUnittests(t *reading.Tally, line string) {
	if match.Groups(unittestRan, line) != nil {
		t.Totals = testrun.Counts{}
	}
}

func countUnittests(t *reading.Tally, line string) {
	if !reading.StartsIn(line, "ROF") {
		return
	}
	if total := match.Groups(unittestRan, line); total != nil {
		t.Add("passed", reading.Number(total[1]))
	} else if strings.HasPrefix(line, "OK (") || strings.HasPrefix(line, "FAILED (") {
		for _, count := range match.AllGroups(unittestCount, line) {
			if n := reading.Number(count[2]); count[1] == "skipped" {
				t.Totals.Skipped, t.Totals.Run = t.Totals.Skipped+n, t.Totals.Run-n
			} else {
				t.Totals.Failed += n
			}
		}
		t.Totals.Run = max(t.Totals.Run, t.Totals.Failed) // each subtest can fail, and so can a class's set-up
	}
}

// countDoctests adds up the totals of `doctest -v`, one for each file, and those of pytest.
func countDoctests(t *reading.Tally, line string) {
	if !reading.StartsIn(line, reading.Digits+"=") {
		return
	}
	if match.Groups(doctestTotal, line) != nil || match.Groups(pytestTotal, line) != nil {
		t.AddWords(line)
	}
}

func finishDoctests(t *reading.Tally, end reading.Ending) {
	if t.Empty = end.ExitCode == pytestCollectedNothing; t.Empty {
		t.Totals = testrun.Counts{} // whatever the commands before it ran
	}
}
