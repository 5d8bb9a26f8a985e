package plugin

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
)

func unmasked(text string) string { return text }

func TestTheResultIsFoundAmongOtherOutput(t *testing.T) {
	for output, want := range map[string]verdict.Outcome{
		``:                                     "",
		`plain text with {braces}`:             "",
		`{}`:                                   verdict.Passed,
		`{"status": "warning"}`:                verdict.Passed,
		`{"status": "SKIPPED"}`:                verdict.Skipped,
		`{"status": "timeout"}`:                verdict.Error,
		`{"status": false}`:                    verdict.Error,
		`{"error": "disk on fire"}`:            verdict.Failed,
		"\ufeff{\"status\": \"error\"}\r\n":    verdict.Failed,
		`{"status": "ok", "decision": "Deny"}`: verdict.Failed,
		`working... {"status": "failed"}`:      verdict.Failed,
		`{'status': 'success'}`:                verdict.Error,
		`{"status": "failed", "summary": "cu`:  verdict.Error,
		"{ status: 'failed' }":                 verdict.Error,

		`{"status": "success", "summary": {"counts": {"tests_run": 2, "tests_failed": 1}}}`: verdict.Failed,
		`{"status": "warning", "summary": {"counts": {"tests_run": 2, "tests_failed": 1}}}`: verdict.Passed,

		"log\n{\n  \"status\": \"failure\"\n}\nbye":                                 verdict.Failed,
		"log\n  {\"status\": \"failure\"}\nbye":                                     verdict.Failed,
		"{\"status\": \"failed\"}\n{\"level\": \"info\", \"status\": 200}":          verdict.Failed,
		"{\"status\": \"failed\"}\nthe server said {\"status\": \"ok\"}":            verdict.Failed,
		"{\"status\": \"running\"}\n{\"status\": \"success\"}":                      verdict.Passed,
		"{\"a\": 1}\n{\"http\": {\"status\": 200}, \"status\" : \"failed\"}":        verdict.Failed,
		"{\"a\": 1}\n{\"a\": 2} {\"decision\": \"deny\"}":                           verdict.Failed,
		"{\"unfinished\":\n{\"status\": \"failed\"}":                                verdict.Failed,
		"{\n\"steps\": [\n{\"status\": \"success\"}\n],\n\"status\": \"failed\"\n}": verdict.Failed,
	} {
		if got := ParseOutput([]byte(output), unmasked); got.Outcome != want {
			t.Errorf("%q: got %q (%s), want %q", output, got.Outcome, got.Reason, want)
		}
	}
}

func TestBothShapesOfResultAreRead(t *testing.T) {
	for output, want := range map[string]string{
		`{"status": "error", "error": "bent", "summary": "one of two", "failed_step": "fold", "hints": "unbend", "artifacts": ["a.txt"], "details": {"n": 2}}`: "bent|one of two|fold|[unbend]|[a.txt]|map[n:2]|map[]|<nil>",
		`{"action_id": "a", "status": "success", "summary": {"message": "fine", "counts": {"tests_run": 25}}, "signals": {"tests_passed": true, "n": 1.5},
			"artifacts": [{"name": "report", "path": "r.xml"}]}`: "|fine||[]|[r.xml]|map[]|map[n:1.5 tests_passed:true]|25 tests",
	} {
		r := ParseOutput([]byte(output), unmasked)
		if got := fmt.Sprintf("%s|%s|%s|%v|%v|%v|%v|%v", r.Reason, r.Summary, r.FailedStep, r.Hints, r.Named, r.Details, r.Signals, r.Tests); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestJSONLogLinesAreNotDecoded(t *testing.T) {
	const lines = 1000
	output := []byte(strings.Repeat(`{"level": "info", "status": 200}`+"\n", lines) + `{"status": "failed"}`)
	var report Report
	if allocations := testing.AllocsPerRun(1, func() { report = ParseOutput(output, unmasked) }); allocations > 2*lines || report.Outcome != verdict.Failed {
		t.Errorf("got %q after %.0f allocations", report.Outcome, allocations)
	}
}

func FuzzNoEarlierOutputHidesAFailure(f *testing.F) {
	for _, seed := range []string{`{"status": "success", "hints": [1, {}], "signals": {"a": [1e999]}}`, "{\"a\": [\n", "{'status'\r{", `{"a": "`, "\xff\xfe{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, output string) {
		if _, err := json.Marshal(ParseOutput([]byte(output), unmasked)); err != nil {
			t.Fatalf("it cannot be stored: %v", err)
		}
		if got := ParseOutput([]byte(output+"\n{\"status\": \"failed\"}\n"), unmasked); got.Outcome != verdict.Failed {
			t.Fatalf("got %q", got.Outcome)
		}
	})
}

func BenchmarkParseOutput(b *testing.B) {
	for name, unit := range map[string]string{"log": "compiling a module\n", "json lines": "{\"level\": \"info\"}\n", "requests": "{\"level\": \"info\", \"path\": \"/cart\", \"status\": 200}\n", "unclosed": "{\"a\":\n", "braces": "{\r", "keys": `{"`} {
		output := []byte(strings.Repeat(unit, MaxResultSize/len(unit)) + "\n" + `{"status": "success"}`)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				ParseOutput(output, unmasked)
			}
		})
	}
}
