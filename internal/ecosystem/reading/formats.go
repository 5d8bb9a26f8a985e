package reading

import (
	"bytes"
	"slices"
	"strings"

	"actiond/internal/logs/match"
)

// The readers that serve every ecosystem.
const (
	Tool     = "tool"   // a build or a benchmark
	Linter   = "linter" // also a type checker or formatter
	Script   = "script" // a command of the project's CI that is no test. It gets all that Linter has
	Coverage = "coverage"
	Security = "security"
	Unknown  = "" // any command at all, such as a user's own; each ecosystem adds the runners that it may start
)

// DiskFull is an obstacle to any tool.
const DiskFull = "o space left on device"

// Format describes one family of tools.
type Format struct {
	Obstacles []string // phrases of a tool that could not do its work, as against code that is wrong
	Empty     []string // phrases of a tool that found nothing to work on
	Vacuous   []string // the same, but saying nothing of a command that fails
	Scans     []Scan
	Runners   []func(*Tally) Runner
	Finish    func(t *Tally, end Ending)
	// Decoder is for a tool that prints events. text takes the lines that are none.
	Decoder  func(t *Tally, text func([]byte)) Decoder
	Security bool
	// Reporters has the ecosystems' reporters offered to the command, and Reports counts the JUnit reports that it leaves.
	Reporters, Reports bool
	// Unsure is for a command that may start any runner, or none. It gets the scans of Unknown, and its tests decide nothing.
	Unsure bool

	// When nothing ran, the check is an error with this advice if there are tests, and else skipped as idle.
	Advice   string
	HasTests func(dir string) bool // nil when detection has seen them
	Idle     string
	// A command of the project's own that fails for want of tests is never skipped, but an error for this reason.
	FailedIdle string
}

// Scan takes in one clean line of output.
type Scan func(t *Tally, line string)

// Runner follows the clean lines of a test runner that prints each result, and adds them to a tally's cases.
type Runner interface {
	Read(line string)
	End()
}

// Decoder turns a tool's events into a log, and adds its tests to a tally's cases.
type Decoder interface {
	ReadLine(line []byte, log *bytes.Buffer)
	End(log *bytes.Buffer)
}

// GeneralFormats returns the formats of the readers that serve every ecosystem, for each to extend.
func GeneralFormats() map[string]*Format {
	return map[string]*Format{
		Linter:   {Scans: []Scan{CountProblems}, Idle: "it found nothing to check"},
		Tool:     {Scans: []Scan{CountProblems}},
		Script:   {Scans: []Scan{findMissingProgram}, Idle: "it found nothing to check"},
		Coverage: {Scans: []Scan{FindCoverage}},
		Security: {Security: true},
		Unknown:  {Unsure: true, Reporters: true, Reports: true},
	}
}

// Extend adds the phrases, scans and finish of another format.
func (f *Format) Extend(more Format) {
	f.Obstacles, f.Scans = slices.Concat(f.Obstacles, more.Obstacles), slices.Concat(f.Scans, more.Scans)
	f.Empty, f.Vacuous = slices.Concat(f.Empty, more.Empty), slices.Concat(f.Vacuous, more.Vacuous)
	f.Runners = slices.Concat(f.Runners, more.Runners)
	if before := f.Finish; more.Finish != nil {
		f.Finish = func(t *Tally, end Ending) {
			if before != nil {
				before(t, end)
			}
			more.Finish(t, end)
		}
	}
}

// findMissingProgram knows how shells, make, Python and cargo say that a tool is not there.
func findMissingProgram(t *Tally, line string) {
	const said = `^(?:\S*sh: (?:line )?(?:\d+: )?[\w.-]+: (?:command )?not found|` +
		`make(?:\[\d+\])?: [\w.-]+: No such file|` +
		`\S*python[\d.]*: No module named|error: no such command)`
	if t.Obstacle == "" && strings.Contains(line, ": ") && match.Groups(said, line) != nil {
		t.Obstacle = line
	}
}

// OfTotals returns the formats for a runner that only prints its totals: one under that name, and its part of Unknown.
func OfTotals(name string, scan Scan, tests Format) map[string]Format {
	tests.Scans, tests.Obstacles = []Scan{scan}, append(tests.Obstacles, DiskFull)
	return map[string]Format{name: tests, Unknown: {Scans: tests.Scans}}
}
