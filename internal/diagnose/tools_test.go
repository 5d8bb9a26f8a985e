package diagnose

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"actiond/internal/core/finding"
	"actiond/internal/core/testrun"
	"actiond/internal/diagnose/rules"
	"actiond/internal/ecosystem/report"
	"actiond/internal/logs/match"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func analyze(tb testing.TB, log string, opts Options) finding.Explanation {
	tb.Helper()
	job, err := Analyze(strings.NewReader(log), opts)
	if err != nil {
		tb.Fatal(err)
	}
	return job
}

func cause(tb testing.TB, log string, opts Options) finding.Signature {
	tb.Helper()
	job := analyze(tb, log, opts)
	if len(job.Signatures) == 0 {
		tb.Fatalf("no failure found in:\n%.2000s", log)
	}
	return job.Signatures[0]
}

// recordedLogs returns the output of real tools, by name. testdata/record makes them.
func recordedLogs(tb testing.TB) (names []string, logs map[string]string) {
	tb.Helper()
	paths, _ := filepath.Glob("testdata/tools/*.log")
	if len(paths) == 0 {
		tb.Fatal("no recorded logs")
	}
	logs = map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".log")
		names, logs[name] = append(names, name), string(content)
	}
	return names, logs
}

func summarize(name string, job finding.Explanation) string {
	summary := name + "\n"
	for _, s := range job.Signatures {
		summary += fmt.Sprintf("  %s\n    %s/%s, log line %d of %v\n", s.Text, s.Category, s.Type, s.LogLine, s.Lines)
		for _, field := range [][2]string{{"at", s.Location()}, {"test", s.Test}, {"rerun", s.Rerun}} {
			if field[1] != "" {
				summary += fmt.Sprintf("    %s: %s\n", field[0], field[1])
			}
		}
	}
	return summary
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	wantLines := strings.Split(string(want), "\n")
	for i, line := range strings.Split(got, "\n") {
		if expected := wantLines[min(i, len(wantLines)-1)]; line != expected {
			t.Fatalf("%s:%d:\n got %s\nwant %s", path, i+1, line, expected)
		}
	}
}

func TestRealToolsGiveFileMessageTestAndRerun(t *testing.T) {
	names, logs := recordedLogs(t)
	var got strings.Builder
	for _, name := range names {
		job := analyze(t, logs[name], Options{Root: "/repo"})
		if quiet := strings.HasSuffix(name, "-pass") || strings.HasSuffix(name, "-sarif"); quiet != (len(job.Signatures) == 0) {
			t.Errorf("%s has %d signatures", name, len(job.Signatures))
		}
		got.WriteString(summarize(name, job))
	}
	golden(t, "testdata/tools.golden", got.String())
}

func TestRealReportsStandAloneAndMergeWithTheirLog(t *testing.T) {
	names, logs := recordedLogs(t)
	var got strings.Builder
	for _, name := range names {
		report, err := os.ReadFile("testdata/tools/" + name + ".report")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		with := func(log string) finding.Explanation {
			return analyze(t, log, Options{Root: "/repo", Failed: true, Cases: failedIn(string(report))})
		}
		alone, merged := with(""), with(logs[name])
		if len(alone.Signatures) != len(merged.Signatures) {
			t.Errorf("%s%s", summarize(name, alone), summarize("with its log", merged))
		}
		got.WriteString(summarize(name, alone))
	}
	golden(t, "testdata/reports.golden", got.String())
}

func TestEveryRuleFindsItsExample(t *testing.T) {
	var got strings.Builder
	for _, rule := range rules.All() {
		opts := Options{Root: "/repo", Failed: true}
		a := newAnalysis(opts)
		if err := a.read(strings.NewReader(rule.Example)); err != nil {
			t.Fatal(err)
		}
		if first := a.failures()[0]; first.rule == nil {
			t.Errorf("no rule finds the example of %q", rule.Name)
		} else if first.rule != rule {
			t.Errorf("%q finds the example of %q", first.rule.Name, rule.Name)
		}
		got.WriteString(summarize(rule.Name, analyze(t, rule.Example, opts)))
	}
	golden(t, "testdata/examples.golden", got.String())
}

func TestNoRuleLosesALineToItsLiterals(t *testing.T) {
	var lines []string
	for _, rule := range rules.All() {
		lines = append(lines, strings.Split(rule.Example, "\n")...)
	}
	for _, rule := range rules.All() {
		for _, source := range patternsOf(rule) {
			pattern := match.Lazy(source) // a broken one panics here, and not on a user's log
			for _, line := range lines {
				if source != "" && !pattern.Match([]byte(line)) && pattern.Regexp().MatchString(line) {
					t.Errorf("%s of %q misses %q", source, rule.Name, line)
				}
			}
		}
	}
}

func patternsOf(rule *rules.Rule) []string {
	return append([]string{rule.Head, rule.Unless, rule.After, rule.Before, rule.Next, rule.Within, rule.Until, rule.Through, rule.Above, rule.Redundant}, rule.Details...)
}

func eachLine(log, format string) string {
	var b strings.Builder
	for line := range strings.Lines(log) {
		b.WriteString(strings.Replace(format, "%s", strings.TrimSuffix(line, "\n"), 1) + "\n")
	}
	return b.String()
}

func utf16LE(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestLogsAsUsersSaveThemGiveTheSameSignatures(t *testing.T) {
	const stamp = "2026-01-02T03:04:05.1234567Z "
	variants := map[string]func(string) string{
		"CRLF":           func(log string) string { return eachLine(log, "%s\r") },
		"CR":             func(log string) string { return strings.ReplaceAll(log, "\n", "\r") },
		"CR, then LF":    func(log string) string { return strings.ReplaceAll(log, "\n", "\r") + "\n" },
		"padding":        func(log string) string { return eachLine(log, "%s   ") },
		"no-break space": func(log string) string { return strings.ReplaceAll(log, " ", "\u00a0") },
		"BOM":            func(log string) string { return "\ufeff" + log },
		"UTF-16":         func(log string) string { return utf16LE(eachLine(log, "%s\r")) },
		"colour":         func(log string) string { return eachLine(log, "\x1b[1;31m%s\x1b[0m") },
		"literal colour": func(log string) string { return eachLine(log, "^[[31m%s^[[0m") },
		"redraws":        func(log string) string { return strings.Repeat("fetching 42%\r", 5000) + "\x1b[K" + log },
		"no last LF":     func(log string) string { return strings.TrimSuffix(log, "\n") },
		"ts":             func(log string) string { return eachLine(log, "Jan 02 03:04:05 %s") },
		"Jenkins stamps": func(log string) string { return eachLine(log, "[2026-01-02T03:04:05.123Z] %s") },
		"GitHub stamps":  func(log string) string { return eachLine(log, stamp+"%s") },
		"gh run view":    func(log string) string { return eachLine(log, "build\tTest\t"+stamp+"%s") },
		"BuildKit":       func(log string) string { return eachLine(log, "#12 3.456 %s") },
		"Turborepo":      func(log string) string { return eachLine(log, "@shop/web:ci: %s") },
	}
	ids := func(log string) (ids string) {
		for _, s := range analyze(t, log, Options{Root: "/repo"}).Signatures {
			ids += s.ID + " " + s.Text + "\n"
		}
		return ids
	}
	names, logs := recordedLogs(t)
	for _, name := range names {
		log := strings.TrimLeft(logs[name], "\n") // a blank line does not hide a redrawn one
		for variant, change := range variants {
			if got, want := ids(change(log)), ids(log); got != want {
				t.Errorf("%s with %s:\n got %swant %s", name, variant, got, want)
			}
		}
	}
}

func failedIn(content string) (failed []testrun.Case) {
	_ = report.Read(strings.NewReader(content), func(c testrun.Case) {
		if c.Outcome == testrun.Failed {
			failed = append(failed, c)
		}
	})
	return failed
}
