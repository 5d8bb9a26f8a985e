package diagnose

import (
	"bytes"
	"slices"
	"strings"

	"actiond/internal/diagnose/rules"
)

// goTestIndex is where `go test` printed what. With -v, a test's log comes
// before its result, in pieces, between those of tests that run beside it.
type goTestIndex struct {
	resumes  map[string][]int // the "=== RUN" and like lines of each test
	packages []int            // the lines that end a package
	parents  map[string]bool  // tests with a failed subtest
}

func (a *analysis) goTestIndex() *goTestIndex {
	if a.goTests != nil {
		return a.goTests
	}
	a.goTests = &goTestIndex{resumes: map[string][]int{}, parents: map[string]bool{}}
	for i := range a.lines {
		switch body := bytes.TrimLeft(a.lines[i].body, " "); {
		case hasAnyPrefix(body, "=== RUN", "=== CONT", "=== NAME"):
			name := string(body[bytes.LastIndexByte(body, ' ')+1:])
			a.goTests.resumes[name] = append(a.goTests.resumes[name], i)
		case hasAnyPrefix(body, "FAIL\t", "ok  \t"):
			a.goTests.packages = append(a.goTests.packages, i)
		case hasAnyPrefix(body, "--- FAIL: "):
			name, _, _ := strings.Cut(string(body[len("--- FAIL: "):]), " ")
			for cut := strings.LastIndexByte(name, '/'); cut > 0; cut = strings.LastIndexByte(name[:cut], '/') {
				a.goTests.parents[name[:cut]] = true
			}
		}
	}
	return a.goTests
}

func isGoTestMarker(body []byte) bool {
	return hasAnyPrefix(bytes.TrimLeft(body, " "), "--- FAIL", "--- PASS", "--- SKIP", "=== ") ||
		hasAnyPrefix(body, "FAIL", "PASS", "ok  \t", "exit status ")
}

// goTestEnd returns the last line of the log, panic or example output that follows line i.
func (a *analysis) goTestEnd(i int) int {
	last, unindented := i, false
	for i++; i < last+maxPassage && a.follows(i) && !isGoTestMarker(a.lines[i].body); i++ {
		l := &a.lines[i]
		unindented = unindented || string(l.body) == "got:" || bytes.HasPrefix(l.body, []byte("panic: ")) && !bytes.Contains(l.body, []byte("test timed out"))
		if l.blank() {
			continue
		}
		if l.indent() == 0 && !unindented {
			break
		}
		last = i
	}
	return last
}

// readGoTest adds the test's package and its earlier log to f. It reports false
// for a test that only failed because a subtest did.
func (a *analysis) readGoTest(f *failure) bool {
	index, name := a.goTestIndex(), f.fields["test"]
	next, _ := slices.BinarySearch(index.packages, f.head)
	if next < len(index.packages) {
		a.capture(f, `^FAIL\t(?P<package>\S+)`, index.packages[next])
	}
	var earlier []int
	for _, i := range index.resumes[name] {
		if i > f.head || next > 0 && i < index.packages[next-1] || len(earlier) > maxPassage {
			continue
		}
		if last := a.goTestEnd(i); last > i {
			earlier = append(earlier, span(i+1, last)...)
		}
	}
	f.passage = append(earlier, f.passage...)
	if len(f.passage) == 1 && index.parents[name] {
		return false
	}
	for i := f.head; len(earlier) == 0 && a.follows(i) && a.lines[i-1].indent() < a.lines[i].indent() && isGoTestMarker(a.lines[i-1].body); i-- {
		f.passage = slices.Insert(f.passage, 0, i-1)
	}
	return true
}

// readGoTestLog takes the message from the test's log. t.Log and t.Error look
// alike there, so it is the first line that sounds like a complaint, or the last.
func (a *analysis) readGoTestLog(f *failure) {
	const logged = `^\s+(?P<file>[^\s:]+\.go):(?P<line>\d+)(?:(?P<msg>:)\s*$|: (?P<msg>.*))`
	if f.fields["msg"] != "" {
		return
	}
	chosen := noLine
	for _, i := range f.passage {
		if l := &a.lines[i]; l.matches(logged) {
			if chosen = i; l.Alarm >= 1.5 || l.matches(`\b(?:want|got)\b`) {
				break
			}
		}
	}
	if chosen != noLine {
		a.capture(f, logged, chosen)
	}
}

// blameGoTest handles a test binary that died without a result, as after log.Fatal
// or a panic in a goroutine. With -v, the test that started last is the likeliest cause.
func (a *analysis) blameGoTest(f *failure) {
	if f.fields["test"] != "" || f.strength() > rules.Crashed {
		return
	}
	end := f.passage[len(f.passage)-1]
	for stop := end + 2; !hasAnyPrefix(a.lines[end].body, "FAIL\t"); end++ {
		if end == stop || !a.follows(end+1) {
			return
		}
	}
	if !a.capture(f, `^FAIL\t(?P<package>\S+)\t`, end) {
		return
	}
	for i := f.head; a.follows(i) && i > f.head-maxPassage; i-- {
		if isGoTestMarker(a.lines[i-1].body) {
			a.capture(f, `^=== (?:RUN|CONT|NAME) +(?P<test>\S+)`, i-1)
			break
		}
	}
	if f.kind == rules.Unknown || f.kind == rules.Crash {
		f.kind = rules.GoTestDied
	}
}
