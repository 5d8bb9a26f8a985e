package report

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const (
	junit = `<?xml version="1.0" encoding="ISO-8859-1"?>
<testsuites><testsuite name="shop">
  <testcase classname="shop.CartTest" name="passes"/>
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

var junitFailures = []Failure{
	{Test: "shop.CartTest.adds", File: "CartTest.java", Line: 7, Message: "2 < 3", Detail: "trace"},
	{Test: "cart loads", Message: "café", Detail: "café"},
}

func TestOnlyFailuresAreRead(t *testing.T) {
	for content, want := range map[string][]Failure{
		junit:                junitFailures,
		"\ufeff\r\n" + sarif: {{File: "my app/a.go", Line: 4, Message: "unused (B)"}},
	} {
		if got, err := Read(strings.NewReader(content)); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestHalfAFileGivesTheFailuresBeforeTheCut(t *testing.T) {
	half, _, _ := strings.Cut(junit, "<error>")
	got, err := Read(strings.NewReader(half))
	if err == nil || !slices.Equal(got, junitFailures[:1]) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestHalfASARIFFileGivesTheFailuresBeforeTheCut(t *testing.T) {
	got, err := Read(strings.NewReader(strings.TrimSuffix(sarif, "]}]}") + `, {"ruleId": "B", "mess`))
	if err == nil || len(got) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestALargeJSONArtifactIsLeftAtItsFirstKey(t *testing.T) {
	coverage := strings.NewReader(`{"src/a.js": [` + strings.Repeat("0, ", 1<<20) + "0]}")
	if _, err := Read(coverage); !errors.Is(err, ErrFormat) || coverage.Len() < 1<<20 {
		t.Errorf("%d bytes are left, %v", coverage.Len(), err)
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, content := range []string{"", "text", `<coverage><testcase><failure/></testcase></coverage>`, `{"name": "shop"}`} {
		if got, err := Read(strings.NewReader(content)); !errors.Is(err, ErrFormat) || got != nil {
			t.Errorf("%q: got %+v, %v", content, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(junit)
	f.Add(sarif)
	f.Fuzz(func(t *testing.T, content string) {
		if got, _ := Read(strings.NewReader(content)); len(got) > MaxFailures {
			t.Fatalf("got %d failures", len(got))
		}
	})
}
