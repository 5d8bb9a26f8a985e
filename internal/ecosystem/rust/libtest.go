package rust

import (
	"strings"

	"actiond/internal/core/testrun"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/logs/match"
)

const (
	binaryLine = `^(?:Running (?:unittests )?(\S+) \(.*/([\w-]+)-[0-9a-f]+\)|(Doc-tests) (\S+))$`
	resultLine = `^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b`
	reportLine = `^---- (.+) stdout ----$`
	panicLine  = `panicked at (\S+?):(\d+):\d+:$`
	maxReport  = 16 << 10
)

// libtest follows what `cargo test` prints. A stable toolchain has no other format.
type libtest struct {
	*reading.Tally
	unit    string
	failed  []*testrun.Case // they wait for their reports, which end the binary's output
	current *testrun.Case   // whose report is being printed
}

func newLibtest(t *reading.Tally) reading.Runner { return &libtest{Tally: t} }

func (l *libtest) Read(line string) {
	if l.current == nil && !reading.StartsIn(line, "tRD-") {
		return
	}
	if strings.HasPrefix(line, "test result: ") {
		l.AddWords(line)
		l.End()
	} else if heading := headingOf(line); heading != "" {
		l.End()
		l.unit = heading
	} else if report := match.Groups(reportLine, line); report != nil || line == "failures:" {
		l.current = nil
		for _, c := range l.failed {
			if report != nil && strings.HasPrefix(report[1]+" - ", c.ID+" - ") {
				l.current = c
			}
		}
	} else if l.current != nil {
		l.readReport(line)
	} else if result := match.Groups(resultLine, line); result != nil {
		l.add(testrun.Case{Name: testrun.Name{ID: result[1], Unit: l.unit}, Outcome: reading.OutcomeOf(strings.ToLower(result[2]))})
	}
}

// headingOf returns the crate and the source of the program that starts with that line, or "".
func headingOf(line string) string {
	if !reading.StartsIn(line, "RD") {
		return ""
	}
	if binary := match.Groups(binaryLine, line); binary != nil {
		return binary[2] + binary[4] + " " + binary[1] + binary[3]
	}
	return ""
}

func (l *libtest) add(c testrun.Case) {
	if c.Outcome == testrun.Failed {
		l.failed = append(l.failed, &c)
	} else {
		l.Cases.Add(c)
	}
}

func (l *libtest) readReport(line string) {
	c := l.current
	if place := match.Groups(panicLine, line); place != nil {
		c.File, c.Line, c.Message = place[1], reading.Number(place[2]), ""
	} else if c.Message == "" {
		c.Message = line
	}
	if len(c.Detail) < maxReport {
		c.Detail = strings.TrimPrefix(c.Detail+"\n"+line, "\n")
	}
}

// End gives up waiting for reports.
func (l *libtest) End() {
	for _, c := range l.failed {
		l.Cases.Add(*c)
	}
	l.failed, l.current = nil, nil
}
