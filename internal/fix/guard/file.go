package guard

import (
	"path"
	"slices"
	"strings"
)

// file is a change, read.
type file struct {
	Change
	test          bool
	inline        bool // the tests inside a source file
	before, after []line
	added         []line
	removed       []line
}

func (v *Version) text() string {
	if v == nil {
		return ""
	}
	return v.Text
}

var testPath = pattern(`(?i:(^|/)(_?tests?|specs?|e2e|testdata|test[_-]?(utils?|kit|helpers?|support)|fixtures|golden|expected|__(tests|mocks|snapshots|fixtures)__)/` +
	`|(^|/)(test[_-][^/]*|tests?\.\w+|conftest\.py|expected([._-][\w.-]*)?\.(txt|out|json|csv|html))$|[._-](tests?|spec)\.\w+$|\.(snap|golden|expected|bats|ambr)$)|Tests?\.(java|kt|cs|php|swift|scala)$`)

// IsTest reports whether a path is that of a test, or of what only tests use.
func IsTest(name string) bool { return testPath().MatchString(name) }

var importsFramework = pattern(`^(import )?"testing"$|^(import|from) pytest\b|^import (static )?org\.junit\.|^(import|const)\b.*["'](node:test|vitest|@jest/globals|chai)["']`)

var failsTests = pattern(`^tb?\.(Errorf|Fatalf?|Fail(Now)?)\(`)

// isHelper knows the code of tests by what it imports or does, wherever it lies.
func isHelper(lines []line) bool {
	return slices.ContainsFunc(lines, func(l line) bool { return importsFramework().MatchString(l.code) || failsTests().MatchString(l.bare) })
}

// readChange gives Rust's inline tests a file of their own.
func readChange(change Change) []*file {
	whole := newFile(change, lex(change.Path, change.Before.text()), lex(change.Path, change.After.text()))
	if whole.test = IsTest(change.Path) || isHelper(whole.before); whole.test || path.Ext(change.Path) != ".rs" {
		return []*file{whole}
	}
	sourceBefore, testsBefore := splitInlineTests(whole.before)
	sourceAfter, testsAfter := splitInlineTests(whole.after)
	tests := newFile(change, testsBefore, testsAfter)
	tests.test, tests.inline = true, true
	return []*file{newFile(change, sourceBefore, sourceAfter), tests}
}

func splitInlineTests(lines []line) (source, tests []line) {
	inside, depth := false, 0
	for _, l := range lines {
		if strings.HasPrefix(l.bare, "#[cfg(test)]") && !inside {
			inside, depth = true, l.depth
		}
		if !inside {
			source = append(source, l)
			continue
		}
		tests = append(tests, l)
		last := l.tokens[len(l.tokens)-1]
		inside = (l.bare != "}" || l.depth != depth+1) && (l.depth != depth || last != ";" && last != "}")
	}
	return source, tests
}

func newFile(change Change, before, after []line) *file {
	return &file{Change: change, before: before, after: after, added: missingFrom(after, before), removed: missingFrom(before, after)}
}

// missingFrom returns the lines of which other has fewer copies.
func missingFrom(lines, other []line) (missing []line) {
	copies := map[string]int{}
	for _, l := range other {
		copies[l.text()]++
	}
	for _, l := range lines {
		if copies[l.text()]--; copies[l.text()] < 0 {
			missing = append(missing, l)
		}
	}
	return missing
}

// rawLine is a line as written, comments included.
type rawLine struct {
	number int
	text   string
}

// rawMissingFrom is missingFrom for text in any format.
func rawMissingFrom(text, other string) (missing []rawLine) {
	copies, number := map[string]int{}, 0
	for l := range strings.Lines(other) {
		copies[strings.TrimSpace(l)]++
	}
	for l := range strings.Lines(text) {
		l, number = strings.TrimSpace(l), number+1
		if copies[l]--; copies[l] < 0 {
			missing = append(missing, rawLine{number, l})
		}
	}
	return missing
}

func (c Change) addedText() []rawLine   { return rawMissingFrom(c.After.text(), c.Before.text()) }
func (c Change) removedText() []rawLine { return rawMissingFrom(c.Before.text(), c.After.text()) }
