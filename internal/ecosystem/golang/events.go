package golang

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/testrun"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/logs/match"
)

// maxHeldOutput bounds the output held back for tests that may yet pass.
const maxHeldOutput = 8 << 20

// testMessage is a line that a test has logged.
const testMessage = `(?m)^\s+(\S+\.go):(\d+): *(.*)$`

// event is a line of `go test -json`.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

// events takes the cases from `go test -json`, and writes the log that plain `go test` would.
type events struct {
	cases    *reading.Cases
	text     func([]byte) // takes what is not an event
	packages map[string]*packageRun
	running  map[testrun.Name]*heldOutput
	held     int
}

// packageRun holds a package's results until it ends. Only then is it known whether its
// failures count: they may be those of tests that a test ran on purpose, through testing.RunTests.
type packageRun struct {
	cases    []testrun.Case
	failures []testrun.Case
	reports  []byte // of the failures
}

type heldOutput struct {
	text     []byte
	children []byte // the reports of failed subtests
}

func newEvents(t *reading.Tally, text func([]byte)) reading.Decoder {
	return &events{cases: &t.Cases, text: text, packages: map[string]*packageRun{}, running: map[testrun.Name]*heldOutput{}}
}

func (g *events) ReadLine(line []byte, log *bytes.Buffer) {
	var e event
	if line[0] != '{' || json.Unmarshal(line, &e) != nil || e.Action == "" {
		g.text(line)
		return
	}
	if e.Action == "start" || g.packages[e.Package] == nil {
		g.packages[e.Package] = &packageRun{}
	}
	c := testrun.Case{Name: testrun.Name{ID: e.Test, Unit: e.Package}, Outcome: reading.OutcomeOf(e.Action)}
	c.Duration = time.Duration(e.Elapsed * float64(time.Second))
	switch {
	case e.Action == "build-output":
		g.text([]byte(e.Output))
	case e.Test == "":
		g.readPackageEvent(e, log)
	case e.Action == "run":
		g.running[c.Name] = &heldOutput{}
	case e.Action == "output":
		g.hold(c.Name, e.Output, log)
	case c.Outcome == testrun.Failed:
		g.fail(c, log)
	case c.Outcome != "":
		g.release(c.Name)
		g.packages[e.Package].cases = append(g.packages[e.Package].cases, c)
	}
}

func (g *events) readPackageEvent(e event, log *bytes.Buffer) {
	pkg := g.packages[e.Package]
	switch {
	case e.Action == "fail" || strings.HasPrefix(e.Output, "FAIL\t"):
		g.failUnfinished(func(name testrun.Name) bool { return name.Unit == e.Package }, log)
	case e.Action == "pass": // the exit code has the last word on tests whose end was garbled
		maps.DeleteFunc(g.running, func(name testrun.Name, _ *heldOutput) bool { return name.Unit == e.Package })
	case e.Output == "PASS\n": // m.Run's own word, which a TestMain that drops its result does not change
		pkg.failures, pkg.reports = nil, nil
		return
	}
	if e.Action != "output" || strings.HasPrefix(e.Output, "FAIL") {
		g.confirm(pkg, log)
	}
	log.WriteString(e.Output)
}

// confirm reports a package's results.
func (g *events) confirm(pkg *packageRun, log *bytes.Buffer) {
	for _, c := range slices.Concat(pkg.cases, pkg.failures) {
		g.cases.Add(c)
	}
	log.Write(pkg.reports)
	*pkg = packageRun{}
}

func (g *events) hold(name testrun.Name, output string, log *bytes.Buffer) {
	for _, frame := range []string{"=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME "} {
		if strings.HasPrefix(output, frame) {
			return
		}
	}
	test := g.running[name]
	switch {
	case test == nil:
		log.WriteString(output)
	case strings.HasPrefix(output, "--- FAIL: "+name.ID+" "):
		test.text = append([]byte(output), test.text...) // plain `go test` puts it first
		g.held += len(output)
	default:
		test.text, g.held = append(test.text, output...), g.held+len(output)
		if g.held > maxHeldOutput {
			log.Write(test.text)
			g.held, test.text = g.held-len(test.text), nil
		}
	}
}

func (g *events) release(name testrun.Name) *heldOutput {
	test := cmp.Or(g.running[name], &heldOutput{})
	g.held -= len(test.text)
	delete(g.running, name)
	return test
}

// report puts the subtests' failures before a panic, which ends the binary.
func (h *heldOutput) report() []byte {
	at := len(h.text)
	if panicAt := bytes.Index(h.text, []byte("\npanic: ")); panicAt >= 0 {
		at = panicAt + 1
	}
	return slices.Concat(h.text[:at], h.children, h.text[at:])
}

// explain gives a failed case its test's output, and from that the panic or the last message.
func (h *heldOutput) explain(c *testrun.Case) {
	const most = 16 << 10
	output := string(h.text[max(0, len(h.text)-most):])
	if strings.HasPrefix(output, "--- FAIL: ") {
		_, output, _ = strings.Cut(output, "\n")
	}
	c.Detail = strings.TrimRight(output, "\n")
	if _, panicked, found := strings.Cut("\n"+output, "\npanic: "); found {
		c.Message, _, _ = strings.Cut("panic: "+panicked, "\n")
	} else if all := match.AllGroups(testMessage, output); all != nil {
		last := all[len(all)-1]
		c.File, c.Line, c.Message = last[1], reading.Number(last[2]), last[3]
	}
}

func (g *events) fail(c testrun.Case, log *bytes.Buffer) {
	pkg, output := g.packages[c.Unit], g.release(c.Name)
	output.explain(&c)
	pkg.failures = append(pkg.failures, c)
	report := output.report()
	for parent := c.ID; strings.Contains(parent, "/"); {
		parent = parent[:strings.LastIndexByte(parent, '/')]
		test := g.running[testrun.Name{ID: parent, Unit: c.Unit}]
		if test == nil || len(test.children) > maxHeldOutput || !bytes.HasPrefix(report, []byte("--- FAIL: ")) {
			continue
		}
		indent := "    "
		for line := range bytes.Lines(report) {
			if bytes.HasPrefix(line, []byte("panic: ")) {
				indent = ""
			}
			test.children = append(append(test.children, indent...), line...)
		}
		return
	}
	pkg.reports = append(pkg.reports, report...)
	if len(pkg.reports) > maxHeldOutput {
		log.Write(pkg.reports)
		pkg.reports = nil
	}
}

// End reports what a killed `go test` has left open.
func (g *events) End(log *bytes.Buffer) {
	g.failUnfinished(func(testrun.Name) bool { return true }, log)
	for _, name := range slices.Sorted(maps.Keys(g.packages)) {
		g.confirm(g.packages[name], log)
	}
}

// failUnfinished reports the tests that a crash or timeout cut short, innermost first.
func (g *events) failUnfinished(chosen func(testrun.Name) bool, log *bytes.Buffer) {
	names := slices.SortedFunc(maps.Keys(g.running), func(a, b testrun.Name) int {
		return cmp.Or(strings.Compare(b.Unit, a.Unit), strings.Compare(b.ID, a.ID))
	})
	for _, name := range names {
		if chosen(name) {
			g.fail(testrun.Case{Name: name, Outcome: testrun.Failed}, log)
		}
	}
}
