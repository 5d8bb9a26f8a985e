package golang

import (
	"bytes"
	"strings"
	"time"

	"actiond/internal/core/testrun"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/logs/match"
)

const (
	resultLine  = `^--- (PASS|FAIL|SKIP): (\S+) \(([\d.]+s)\)$`
	packageLine = `^(?:ok|FAIL) *\t(\S+)`
)

// printed follows a `go test` that a project's own command starts. With -json or -v that names every test.
// Otherwise it names only the failures, and those alone would make a false count.
type printed struct {
	cases     *reading.Cases
	events    reading.Decoder
	unused    bytes.Buffer // the log that events writes; the command's output stays as it is
	isVerbose bool
	results   []testrun.Case // they wait for the line that names their package
}

func newPrinted(t *reading.Tally) reading.Runner {
	return &printed{cases: &t.Cases, events: newEvents(t, func([]byte) {})}
}

func (p *printed) Read(line string) {
	switch {
	case strings.HasPrefix(line, `{"Time":`):
		p.events.ReadLine([]byte(line), &p.unused)
		p.unused.Reset()
	case strings.HasPrefix(line, "=== RUN "):
		p.isVerbose = true
	case !p.isVerbose:
	default:
		p.readVerbose(line)
	}
}

func (p *printed) readVerbose(line string) {
	if result := match.Groups(resultLine, line); result != nil {
		c := testrun.Case{Name: testrun.Name{ID: result[2]}, Outcome: reading.OutcomeOf(strings.ToLower(result[1]))}
		c.Duration, _ = time.ParseDuration(result[3]) // the pattern has seen to it
		p.results = append(p.results, c)
	} else if pkg := match.Groups(packageLine, line); pkg != nil {
		p.endPackage(pkg[1])
	}
}

func (p *printed) endPackage(name string) {
	for _, c := range p.results {
		c.Unit = name
		p.cases.Add(c)
	}
	p.results, p.isVerbose = nil, false
}

func (p *printed) End() {
	p.endPackage("")
	p.events.End(&p.unused)
}
