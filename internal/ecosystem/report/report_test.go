package report

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/testrun"
)

const (
	junit = `<?xml version="1.0" encoding="ISO-8859-1"?>
<testsuites><testsuite name="shop">
  <testcase classname="shop.CartTest" name="passes" time="1.5"/>
  <testcase classname="shop.CartTest" name="skipped"><skipped/></testcase>
  <testcase classname="shop.CartTest" name="passedOnRerun"><flakyFailure message="once"/></testcase>
  <testcase classname="shop.CartTest" name="adds" file="CartTest.java" line="7"><failure message="2 &lt; 3"><![CDATA[trace]]></failure></testcase>
  <testsuite><testcase classname="cart loads" name="cart loads"><error>caf` + "\xe9" + `</error></testcase></testsuite>
</testsuite></testsuites>`
	sarif = `{"version": "2.1.0", "runs": [{"tool": {"driver": {"rules": [{"id": "B", "defaultConfiguration": {"level": "error"}}]}}, "results": [
  {"ruleId": "A", "message": {"text": "a warning by default"}},
  {"ruleId": "B", "message": {"text": "suppressed"}, "suppressions": [{"kind": "inSource"}]},
  {"ruleId": "B", "message": {"text": "unused"}, "locations": [{"physicalLocation": {"artifactLocation": {"uri": "my%20app/a.go"}, "region": {"startLine": 4}}}]}]}]}`
)

var junitCases = []testrun.Case{
	{Name: testrun.Name{ID: "shop.CartTest.passes", Unit: "shop.CartTest"}, Outcome: testrun.Passed, Duration: 1500 * time.Millisecond},
	{Name: testrun.Name{ID: "shop.CartTest.skipped", Unit: "shop.CartTest"}, Outcome: testrun.Skipped},
	{Name: testrun.Name{ID: "shop.CartTest.passedOnRerun", Unit: "shop.CartTest"}, Outcome: testrun.Passed},
	{Name: testrun.Name{ID: "shop.CartTest.adds", Unit: "CartTest.java"}, Outcome: testrun.Failed, File: "CartTest.java", Line: 7, Message: "2 < 3", Detail: "trace"},
	{Name: testrun.Name{ID: "cart loads", Unit: "cart loads"}, Outcome: testrun.Failed, Message: "café", Detail: "café"},
}

func read(in io.Reader) (cases []testrun.Case, err error) {
	err = Read(in, func(c testrun.Case) { cases = append(cases, c) })
	return cases, err
}

func TestEveryTestAndEveryErrorIsACase(t *testing.T) {
	for content, want := range map[string][]testrun.Case{
		junit:                junitCases,
		"\ufeff\r\n" + sarif: {{Outcome: testrun.Failed, File: "my app/a.go", Line: 4, Message: "unused (B)"}},
	} {
		if got, err := read(strings.NewReader(content)); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestHalfAFileGivesTheFailuresBeforeTheCut(t *testing.T) {
	half, _, _ := strings.Cut(junit, "<error>")
	got, err := read(strings.NewReader(half))
	if err == nil || !slices.Equal(got, junitCases[:4]) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestHalfASARIFFileGivesTheFailuresBeforeTheCut(t *testing.T) {
	got, err := read(strings.NewReader(strings.TrimSuffix(sarif, "]}]}") + `, {"ruleId": "B", "mess`))
	if err == nil || len(got) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestALargeJSONArtifactIsLeftAtItsFirstKey(t *testing.T) {
	coverage := strings.NewReader(`{"src/a.js": [` + strings.Repeat("0, ", 1<<20) + "0]}")
	if _, err := read(coverage); !errors.Is(err, ErrFormat) || coverage.Len() < 1<<20 {
		t.Errorf("%d bytes are left, %v", coverage.Len(), err)
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, content := range []string{"", "text", `<coverage><testcase><failure/></testcase></coverage>`, `{"name": "shop"}`} {
		if got, err := read(strings.NewReader(content)); !errors.Is(err, ErrFormat) || got != nil {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(junit)
	f.Add(sarif)
	f.Fuzz(func(t *testing.T, content string) {
		cases, _ := read(strings.NewReader(content))
		if len(cases) > len(content) || slices.ContainsFunc(cases, func(c testrun.Case) bool { return c.Outcome == "" }) {
			t.Fatalf("got %+v", cases)
		}
	})
}
