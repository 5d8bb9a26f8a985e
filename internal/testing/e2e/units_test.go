package e2e

import (
	"path"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/testing/testkit"
)

// newRunnerMachine is for tests of reuse by unit, which take real test runners.
func newRunnerMachine(t *testing.T, programs ...string) shell {
	t.Helper()
	if testing.Short() {
		t.Skip("it spends its time in test runners")
	}
	testkit.Need(t, programs...)
	return newMachine(t)
}

// unitsThatRan returns why each unit ran in the last run, by its name without folders and suffixes.
func (s shell) unitsThatRan() map[string]string {
	s.t.Helper()
	ran := map[string]string{}
	for _, job := range decode[verdict.Reasons](s.actiond("why", "--json").exits(0)).Jobs {
		for _, u := range job.Units {
			name, _, _ := strings.Cut(path.Base(u.Unit), ".")
			ran[name] = u.Why
		}
	}
	return ran
}

// reruns makes an edit, and requires the verdict of the check named test and the units that run for it.
func (s shell) reruns(edit files, want verdict.Verification, units string) verdict.Run {
	s.t.Helper()
	s.write(edit)
	run := s.check(want, "test")
	ran := s.unitsThatRan()
	var names []string
	for name := range ran {
		names = append(names, name)
	}
	if slices.Sort(names); strings.Join(names, " ") != units {
		s.t.Errorf("want %q to run, but these did: %q", units, ran)
	}
	return run
}

// testCommand is a project whose only check is named test.
func testCommand(command string) files {
	return config("detect: false\nchecks:\n  test: %q\n", command)
}
