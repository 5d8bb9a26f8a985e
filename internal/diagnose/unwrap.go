package diagnose

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"actiond/internal/core/logline"
	"actiond/internal/logs/match"
)

// pnpmPrefix holds a package's folder, which is a dot for the top, and its script.
const pnpmPrefix = `(\.|(?:[\w.-]+/)+[\w-]+) [a-z][\w:-]*:(?: |$)`

// wrapper returns the pattern of the prefix that a task runner may have put before a line, or "".
func wrapper(text []byte) string {
	start := text[:min(len(text), 64)]
	word, rest, _ := bytes.Cut(start, []byte(" "))
	switch {
	case len(word) > 1 && word[0] == '#' && word[1]-'0' <= 9: // BuildKit
		return `^#\d+ (?:\d+\.\d+(?: |$))?`
	case bytes.HasSuffix(word, []byte(":")) && bytes.Count(word, []byte(":")) > 1: // Turborepo
		return `^(?:@[\w.-]+/)?[a-z][\w.-]*:[a-z][\w:-]*:(?: |$)`
	case (string(word) == "." || bytes.IndexByte(word, '/') > 0) && bytes.IndexByte(word, ':') < 0 &&
		bytes.IndexByte(rest, ':') > 0 && !hasAnyPrefix(rest, "err", "fail", "warn"):
		return `^` + pnpmPrefix
	case len(word) > 0 && bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte("| ")): // Compose
		return `^[a-z][\w.-]*[-_]\d+ +\| `
	case hasAnyPrefix(bytes.TrimLeft(start, " "), "[j", "[exec", "[info", "[0", "[1", "[2"): // Ant, sbt, gulp, concurrently
		return `^ *\[(?:junit|javac|java|exec|info|\d\d:\d\d:\d\d|\d)\](?: |$)`
	}
	return ""
}

// unwrap strips the prefixes from a line, and reports the severity that they gave it.
func unwrap(text []byte) (body []byte, isError, isWarning bool) {
	body, isError = bytes.CutPrefix(text, []byte("##[error]"))
	// GitHub's pages show an annotation as "Error: ".
	if rest, ok := bytes.CutPrefix(body, []byte("Error: ")); ok {
		word, _, _ := bytes.Cut(rest, []byte(" "))
		if places := placesIn(word); len(word) == 0 || len(places) > 0 && places[0].line > 0 {
			body, isError = rest, true
		}
	}
	for pattern := wrapper(body); pattern != ""; pattern = wrapper(body) {
		prefix := match.Lazy(pattern).Find(body)
		if prefix == nil {
			break
		}
		body = body[len(prefix[0]):]
	}
	if len(body) == 0 || body[0] != '[' && body[0] != '#' {
		return body, isError, false
	}
	for _, tag := range []string{"[ERROR]", "[error]", "[FATAL]"} {
		if rest, ok := bytes.CutPrefix(body, []byte(tag)); ok {
			return bytes.TrimPrefix(rest, []byte(" ")), true, false
		}
	}
	return body, isError, bytes.HasPrefix(body, []byte("##[")) || bytes.HasPrefix(body, []byte("[WARN"))
}

// goEvent is a line of `go test -json`.
type goEvent struct {
	Action, Package, Test, Output string

	index int
}

func parseGoEvent(body []byte) (goEvent, bool) {
	if len(body) == 0 || body[0] != '{' || !bytes.Contains(body, []byte(`"Action":"`)) {
		return goEvent{}, false
	}
	var event goEvent
	ok := json.Unmarshal(body, &event) == nil
	event.Output = logline.Clean(event.Output)
	return event, ok
}

// regroup untangles the events of packages and tests that ran at once, so that they read as `go test -v`.
func (a *analysis) regroup(events []goEvent) {
	first := map[[2]string]int{} // where a package, or a test in it, first appears
	for _, e := range slices.Backward(events) {
		first[[2]string{e.Package, ""}], first[[2]string{e.Package, e.Test}] = e.index, e.index
	}
	type placed struct {
		pkg, test int
		line      line
	}
	sorted := make([]placed, len(events))
	for i, e := range events {
		sorted[i] = placed{first[[2]string{e.Package, ""}], len(a.lines), a.lines[e.index]}
		if e.Test != "" {
			sorted[i].test = first[[2]string{e.Package, e.Test}]
		}
	}
	slices.SortStableFunc(sorted, func(x, y placed) int { return cmp.Or(x.pkg-y.pkg, x.test-y.test) })
	for i, e := range events {
		a.lines[e.index] = sorted[i].line
	}
}
