package plugin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"actiond/internal/core/logline"
	"actiond/internal/core/testrun"
	"actiond/internal/core/verdict"
)

// ResultFile is where in its artifact folder a plugin may leave its result.
const ResultFile = "result.json"

// Limits of a result: of its JSON, and of what is stored with the job.
const (
	MaxResultSize = 4 << 20
	maxText       = 2000
	maxEntries    = 100
)

// Report is what a plugin says about its run. Its Outcome is empty when it says nothing.
type Report struct {
	verdict.Result
	Named []string // the artifacts that it lists
}

// ParseOutput finds the result in a plugin's stdout: the last JSON object that
// starts a line and has a status. mask is applied to all text that is kept.
func ParseOutput(output []byte, mask func(string) string) Report {
	output = bytes.TrimSpace(bytes.TrimPrefix(output, []byte("\ufeff")))
	var report Report
	// Decoding is slow, and nothing after the last mention of these can be a result.
	last := max(bytes.LastIndex(output, []byte("status")), bytes.LastIndex(output, []byte("decision")), 0)
	for start := 0; start <= last && start < len(output); {
		next := bytes.IndexByte(output[start:], '{')
		if next < 0 {
			return report
		}
		start += next
		startsLine := start == 0 || output[start-1] == '\n' || output[start-1] == '\r'
		inside := bytes.TrimLeft(output[start+1:], " \t\r\n")
		mayBeJSON := bytes.HasPrefix(inside, []byte(`"`)) || start == 0
		if !mayBeJSON && (!startsLine || !looksLikeResult(output[start:], 1)) {
			start++ // spares a decoder for each brace of printed code
			continue
		}
		if startsLine && start > 0 {
			if length := logLine(output[start:]); length > 0 {
				start += length
				continue
			}
		}
		object, length, err := nextObject(output[start:])
		switch {
		case err != nil && startsLine && looksLikeResult(output[start:], length):
			report = Report{Result: verdict.Errorf("its result is not valid JSON: %s", mask(err.Error()))}
		case err != nil || !isResult(object, start == 0 && length == len(output)):
		case startsLine:
			report = read(object, mask)
		case start+length == len(output) && report.Outcome == "", isIndented(output[:start]): // it may be quoted, so it cannot acquit
			report = Graver(report, read(object, mask))
		}
		start += length
	}
	return report
}

// logLine returns the length of text's first line if that is a whole JSON value
// and surely no result, and otherwise 0. It is far cheaper than decoding.
func logLine(text []byte) int {
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		text = text[:end]
	}
	if hasText(text, `"status"`) || hasText(text, `"decision"`) || !json.Valid(text) {
		return 0
	}
	return len(text)
}

// hasText reports whether the quoted key comes with a string, at any depth.
func hasText(line []byte, key string) bool {
	for found := true; found; {
		if _, line, found = bytes.Cut(line, []byte(key)); bytes.HasPrefix(bytes.TrimLeft(line, ": \t"), []byte(`"`)) {
			return true
		}
	}
	return false
}

func isIndented(before []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(before, " \t"), []byte("\n"))
}

// nextObject also tells how much it has read, so that no byte is read twice.
func nextObject(text []byte) (object map[string]any, length int, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	var raw json.RawMessage
	err = decoder.Decode(&raw)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, max(1, int(syntax.Offset)-1), err
	}
	if err != nil { // the text ended inside it, unless a result of its own begins on the last line
		return nil, cmp.Or(bytes.LastIndex(text, []byte("\n{"))+1, len(text)), err
	}
	err = json.Unmarshal(raw, &object)
	return object, len(raw), err
}

// looksLikeResult tells a damaged result, such as a printed Python dict, from other text with a brace.
func looksLikeResult(text []byte, parsed int) bool {
	for end := parsed; end < len(text); end++ {
		if text[end] == '{' && (text[end-1] == '\n' || text[end-1] == '\r') {
			text = text[:end] // the next candidate
		}
	}
	return slices.ContainsFunc([]string{`"status"`, `'status'`, `{status:`, ` status: `, `"decision"`}, func(key string) bool { return bytes.Contains(text, []byte(key)) })
}

// isResult passes over JSON log lines, whose "status" is often a number.
func isResult(object map[string]any, alone bool) bool {
	_, hasStatus := object["status"].(string)
	_, hasDecision := object["decision"].(string)
	return alone || hasStatus || hasDecision
}

func read(object map[string]any, mask func(string) string) Report {
	text := func(value any) string {
		plain, isText := value.(string)
		if !isText && value != nil {
			encoded, _ := json.Marshal(value) // it came from JSON
			plain = string(encoded)
		}
		return logline.Shorten(mask(plain), maxText)
	}
	var report Report
	summary, nested := object["summary"].(map[string]any)
	if report.Summary = text(summary["message"]); !nested {
		report.Summary = text(object["summary"])
	}
	report.Decision, report.FailedStep, report.Tests = text(object["decision"]), text(object["failed_step"]), testCounts(summary["counts"])
	for _, hint := range list(object["hints"]) {
		report.Hints = append(report.Hints, text(hint))
	}
	for _, artifact := range list(object["artifacts"]) {
		if described, ok := artifact.(map[string]any); ok {
			artifact = cmp.Or(text(described["path"]), text(described["name"]))
		}
		report.Named = append(report.Named, text(artifact))
	}
	report.Details = fields(object["details"], text, text)
	report.Signals = fields(object["signals"], text, func(value any) any {
		switch value.(type) {
		case bool, float64, nil:
			return value
		}
		return text(value)
	})
	status, complaint := text(object["status"]), text(object["error"])
	if _, isText := object["error"].(string); isText && complaint != "" {
		status = cmp.Or(status, "error")
	}
	report.Outcome, report.Reason = outcome(status, report.Decision, cmp.Or(complaint, report.Summary))
	if report.Outcome == verdict.Passed && report.Tests != nil && report.Tests.Failed > 0 && !strings.HasPrefix(strings.ToLower(status), "warn") {
		report.Outcome, report.Reason = verdict.Failed, "it counts failed tests, although it reported success"
	}
	return report
}

func outcome(status, decision, cause string) (verdict.Outcome, string) {
	if slices.Contains([]string{"deny", "rejected", "expired", "revoked", "error"}, strings.ToLower(decision)) {
		return verdict.Failed, cmp.Or(cause, "its decision is "+decision)
	}
	switch strings.ToLower(strings.TrimSpace(status)) {
	case "error", "failure", "failed", "fail":
		return verdict.Failed, cmp.Or(cause, "it reported "+status)
	case "skipped", "skip":
		return verdict.Skipped, cmp.Or(cause, "it had nothing to do")
	case "", "success", "succeeded", "successful", "ok", "pass", "passed", "done", "completed", "warning", "warn":
		return verdict.Passed, ""
	}
	return verdict.Error, fmt.Sprintf("its status %.80q is none of success, warning, skipped and failed", status)
}

func list(value any) []any {
	items, isList := value.([]any)
	if !isList && value != nil {
		return []any{value}
	}
	return items[:min(len(items), maxEntries)]
}

func fields[T any](value any, key func(any) string, convert func(any) T) map[string]T {
	object, _ := value.(map[string]any)
	if len(object) == 0 {
		return nil
	}
	converted, names := map[string]T{}, slices.Sorted(maps.Keys(object))
	for _, name := range names[:min(len(names), maxEntries)] {
		converted[key(name)] = convert(object[name])
	}
	return converted
}

func testCounts(value any) *testrun.Counts {
	counts, _ := value.(map[string]any)
	count := func(name string) int {
		const most = 1e9
		n, _ := counts[name].(float64)
		return int(min(max(n, 0), most))
	}
	tests := testrun.Counts{Run: count("tests_run"), Failed: count("tests_failed"), Skipped: count("tests_skipped")}
	if tests.Run == 0 {
		return nil
	}
	return &tests
}

// Graver returns the report that is further from a pass, or b when they are alike.
func Graver(a, b Report) Report {
	order := []verdict.Outcome{"", verdict.Passed, verdict.Skipped, verdict.Error, verdict.Failed}
	if slices.Index(order, a.Outcome) > slices.Index(order, b.Outcome) {
		return a
	}
	return b
}
