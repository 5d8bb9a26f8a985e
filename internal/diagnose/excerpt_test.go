package diagnose

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"actiond/internal/core/finding"
	"actiond/internal/core/logline"
	"actiond/internal/diagnose/rules"
	"actiond/internal/testing/testkit"
)

// checkExcerpt verifies the budget, and that each line is the log's line of that number or a true marker.
func checkExcerpt(job finding.Explanation, log []string, maxLines, maxChars int) error {
	if len(job.ExcerptLines) == 0 {
		if job.LogExcerpt != "" {
			return errors.New("text without lines")
		}
		return nil
	}
	shown := strings.Split(job.LogExcerpt, "\n")
	if chars := utf8.RuneCountInString(job.LogExcerpt); len(shown) > maxLines || chars > maxChars {
		return fmt.Errorf("%d lines and %d characters", len(shown), chars)
	}
	var want []string
	previous := 0
	for _, r := range append(job.ExcerptLines, finding.Range{len(log) + 1, len(log)}) {
		if r[0] > previous+1 {
			want = append(want, fmt.Sprintf("… (skipped %d lines) …", r[0]-previous-1))
		}
		want, previous = append(want, log[r[0]-1:r[1]]...), r[1]
	}
	if len(want) != len(shown) {
		return fmt.Errorf("%d lines for ranges of %d", len(shown), len(want))
	}
	for i, line := range shown {
		whole := strings.TrimRight(want[i], " \t")
		head, tail, cut := strings.Cut(line, logline.Cut)
		if line != whole && line != want[i] && (!cut || !strings.HasPrefix(whole, head) || !strings.HasSuffix(whole, tail)) {
			return fmt.Errorf("%q stands for %q", line, want[i])
		}
	}
	return nil
}

func TestTheExcerptKeepsItsBudgetAndMarksEveryGap(t *testing.T) {
	pieces := []string{"", "ordinary output", strings.Repeat("längere Zeile ", 50), "##[group]Run make\nmake\n##[endgroup]", strings.TrimSpace(exit1)}
	for _, rule := range rules.All() {
		pieces = append(append(pieces, rule.Example), strings.Split(rule.Example, "\n")...)
	}
	testkit.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 80).Draw(t, "pieces"), "\n")
		opts := Options{Failed: true, MaxLines: rapid.IntRange(1, 250).Draw(t, "lines"), MaxChars: rapid.IntRange(1, 8000).Draw(t, "chars")}
		job, err := Analyze(strings.NewReader(text+"\n"), opts)
		if err == nil {
			err = checkExcerpt(job, strings.Split(text, "\n"), opts.MaxLines, opts.MaxChars)
		}
		if err != nil {
			t.Fatal(err)
		}
		if first := job.Signatures[0].LogLine; opts.MaxLines >= 3 && opts.MaxChars >= 100 && first > 0 && !covers(job.ExcerptLines, first) {
			t.Fatalf("line %d is not in %v", first, job.ExcerptLines)
		}
	})
}

func covers(ranges []finding.Range, line int) bool {
	for _, r := range ranges {
		if r[0] <= line && line <= r[1] {
			return true
		}
	}
	return false
}

func FuzzAnalyze(f *testing.F) {
	_, logs := recordedLogs(f)
	for _, log := range logs {
		f.Add(log, "")
	}
	for _, rule := range rules.All() {
		f.Add(actionsStep("make", rule.Example+"\n"+exit1), rule.Example)
	}
	f.Fuzz(func(t *testing.T, log, baseline string) {
		job := analyze(t, log, Options{Failed: true, Baseline: strings.NewReader(baseline), MaxChars: 500})
		if len(job.Signatures) == 0 || utf8.RuneCountInString(job.LogExcerpt) > 500 {
			t.Fatalf("got %+v", job)
		}
		for _, s := range job.Signatures {
			text := s.Text + s.Evidence + s.Test + s.File + s.Rerun + job.LogExcerpt
			if s.Text == "" || s.LogLine > 0 && !covers(s.Lines, s.LogLine) || logline.Clean(text) != text && !strings.Contains(text, "^[") {
				t.Fatalf("got %#v", s)
			}
		}
		if _, err := json.Marshal(job); err != nil {
			t.Fatal(err)
		}
	})
}

func TestSpareRoomShowsTheScriptAndWhatAnEarlierStepSurvived(t *testing.T) {
	earlier := actionsStep("./fetch || true", "fatal: cannot reach the mirror\n"+strings.Repeat("carrying on\n", 250))
	job := analyze(t, actionsLog(earlier+actionsStep("./use", "sh: data: No such file\n"+exit1)), Options{})
	if !strings.Contains(job.LogExcerpt, "cannot reach the mirror") || !strings.Contains(job.LogExcerpt, "./use") || strings.Contains(job.Signatures[0].Text, "mirror") {
		t.Errorf("got %q with\n%s", job.Signatures[0].Text, job.LogExcerpt)
	}
}
