package golang

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"actiond/internal/core/testrun"
	"actiond/internal/ecosystem/reading"
)

// maxHeldOutput bounds the output held back for tests that may yet pass.
const maxHeldOutput = 8 << 20

// goTest turns the events of `go test -json` back into what plain `go test`
// prints, and counts the tests, which that does not.
type goTest struct {
	text    func([]byte)              // takes what is not an event
	tests   map[string]testrun.Counts // by package
	running map[goTestName]*heldOutput
	held    int
	failed  map[string]*failures // by package, until it says whether they count
}

// failures may be those of tests that a test ran on purpose, through testing.RunTests.
type failures struct {
	count   int
	reports []byte
}

type goTestName struct{ pkg, test string }

type heldOutput struct {
	text     []byte
	children []byte // the reports of failed subtests
}

func newGoTest(text func([]byte)) reading.Decoder {
	return &goTest{
		text: text, tests: map[string]testrun.Counts{},
		running: map[goTestName]*heldOutput{}, failed: map[string]*failures{},
	}
}

func (g *goTest) ReadLine(line []byte, log *bytes.Buffer) {
	var event struct{ Action, Package, Test, Output string }
	if line[0] != '{' || json.Unmarshal(line, &event) != nil || event.Action == "" {
		g.text(line)
		return
	}
	name := goTestName{event.Package, event.Test}
	switch {
	case event.Action == "build-output":
		g.text([]byte(event.Output))
	case event.Test == "":
		g.readPackageEvent(event.Action, event.Package, event.Output, log)
	case event.Action == "run":
		g.running[name] = &heldOutput{}
	case event.Action == "output":
		g.hold(name, event.Output, log)
	case event.Action == "pass":
		g.count(name.pkg, testrun.Counts{Run: 1})
		g.release(name)
	case event.Action == "skip":
		g.count(name.pkg, testrun.Counts{Skipped: 1})
		g.release(name)
	case event.Action == "fail":
		g.fail(name, log)
	}
}

func (g *goTest) count(pkg string, more testrun.Counts) { g.tests[pkg] = g.tests[pkg].Plus(more) }

func (g *goTest) readPackageEvent(action, pkg, output string, log *bytes.Buffer) {
	if action == "start" && g.tests[pkg].Failed == 0 { // a cached result is being replaced
		delete(g.tests, pkg)
	}
	if action == "fail" || strings.HasPrefix(output, "FAIL\t") {
		g.failUnfinished(func(name goTestName) bool { return name.pkg == pkg }, log)
	}
	if action == "pass" { // the exit code has the last word on tests whose end was garbled
		maps.DeleteFunc(g.running, func(name goTestName, _ *heldOutput) bool { return name.pkg == pkg })
	}
	if output == "PASS\n" { // m.Run's own word, which a TestMain that drops its result does not change
		delete(g.failed, pkg)
		return
	}
	if action != "output" || strings.HasPrefix(output, "FAIL") {
		g.confirm(pkg, log)
	}
	log.WriteString(output)
}

func (g *goTest) hold(name goTestName, output string, log *bytes.Buffer) {
	for _, frame := range []string{"=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME "} {
		if strings.HasPrefix(output, frame) {
			return
		}
	}
	test := g.running[name]
	switch {
	case test == nil:
		log.WriteString(output)
	case strings.HasPrefix(output, "--- FAIL: "+name.test+" "):
		test.text = append([]byte(output), test.text...) // plain `go test` puts it first
		g.held += len(output)
	default:
		test.text = append(test.text, output...)
		if g.held += len(output); g.held > maxHeldOutput {
			log.Write(test.text)
			g.held, test.text = g.held-len(test.text), nil
		}
	}
}

func (g *goTest) release(name goTestName) (report []byte) {
	if test := g.running[name]; test != nil {
		report = test.report()
		g.held -= len(test.text)
		delete(g.running, name)
	}
	return report
}

// report puts the subtests' failures before a panic, which ends the binary.
func (h *heldOutput) report() []byte {
	if len(h.children) == 0 {
		return h.text
	}
	at := len(h.text)
	if panicAt := bytes.Index(h.text, []byte("\npanic: ")); panicAt >= 0 {
		at = panicAt + 1
	}
	return slices.Concat(h.text[:at], h.children, h.text[at:])
}

func (g *goTest) fail(name goTestName, log *bytes.Buffer) {
	failed := cmp.Or(g.failed[name.pkg], &failures{})
	g.failed[name.pkg] = failed
	failed.count++
	report := g.release(name)
	for parent := name.test; strings.Contains(parent, "/"); {
		parent = parent[:strings.LastIndexByte(parent, '/')]
		test := g.running[goTestName{name.pkg, parent}]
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
	if failed.reports = append(failed.reports, report...); len(failed.reports) > maxHeldOutput {
		log.Write(failed.reports)
		failed.reports = nil
	}
}

// confirm counts and reports a package's failures.
func (g *goTest) confirm(pkg string, log *bytes.Buffer) {
	if failed := g.failed[pkg]; failed != nil {
		g.count(pkg, testrun.Counts{Run: failed.count, Failed: failed.count})
		log.Write(failed.reports)
		delete(g.failed, pkg)
	}
}

// End reports what a killed `go test` has left open, and returns the totals.
func (g *goTest) End(log *bytes.Buffer) (total testrun.Counts) {
	g.failUnfinished(func(goTestName) bool { return true }, log)
	for _, pkg := range slices.Sorted(maps.Keys(g.failed)) {
		g.confirm(pkg, log)
	}
	for _, tests := range g.tests {
		total = total.Plus(tests)
	}
	return total
}

// failUnfinished reports the tests that a crash or timeout cut short, innermost first.
func (g *goTest) failUnfinished(chosen func(goTestName) bool, log *bytes.Buffer) {
	names := slices.SortedFunc(maps.Keys(g.running), func(a, b goTestName) int { return strings.Compare(b.pkg+" "+b.test, a.pkg+" "+a.test) })
	for _, name := range names {
		if chosen(name) {
			g.fail(name, log)
		}
	}
}
