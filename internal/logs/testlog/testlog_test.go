package testlog

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/testrun"
)

func store(tb testing.TB, dir string, cases []testrun.Case) {
	tb.Helper()
	w := NewWriter(dir, func(text string) string { return strings.ReplaceAll(text, "secret", "***") })
	for _, c := range cases {
		w.Add(c)
	}
	if err := w.Close(); err != nil {
		tb.Fatal(err)
	}
}

func many(n int, outcome testrun.Outcome) (cases []testrun.Case) {
	for i := range n {
		name := testrun.Name{ID: fmt.Sprintf("tests/test_%d.py::test_adds[%d]", i/100, i), Unit: fmt.Sprintf("tests/test_%d.py", i/100)}
		cases = append(cases, testrun.Case{Name: name, Outcome: outcome, Duration: time.Duration(i * 7919), File: name.Unit, Line: i % 100})
	}
	return cases
}

func TestACutFileGivesTheCasesBeforeTheCut(t *testing.T) {
	dir, want := t.TempDir(), many(2000, testrun.Passed)
	store(t, dir, want)
	whole, _ := os.ReadFile(Path(dir))
	for size, last := 0, 0; size < len(whole)+500; size += 500 {
		if err := os.WriteFile(Path(dir), whole[:min(size, len(whole))], 0o600); err != nil {
			t.Fatal(err)
		}
		got := slices.Collect(Read(dir))
		if len(got) < last || !slices.Equal(got, want[:len(got)]) || size >= len(whole) && len(got) != len(want) {
			t.Fatalf("%d of %d bytes give %d cases", size, len(whole), len(got))
		}
		last = len(got)
	}
}

func TestTextIsMaskedBeforeItIsCutAndOnlyTheFirstFailuresKeepIt(t *testing.T) {
	dir, cases := t.TempDir(), many(maxExplained+1, testrun.Failed)
	for i := range cases {
		cases[i].Message, cases[i].Detail = strings.Repeat("secret", maxMessage), "a\n\x1b[1msec\x1b[0mret"
	}
	store(t, dir, cases)
	got := Failures(dir)
	if first := got[0]; strings.Contains(first.Message, "s") || len(first.Message) > 2*maxMessage || first.Detail != "a\n***" {
		t.Errorf("got %+v", first)
	}
	if last := got[maxExplained]; last.Message+last.Detail != "" {
		t.Errorf("got %+v", last)
	}
}

func TestAJobWithoutTestsLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	store(t, dir, nil)
	if files, _ := os.ReadDir(dir); len(files) > 0 || len(Outcomes(dir)) > 0 {
		t.Errorf("got %v", files)
	}
}

func BenchmarkStore50000(b *testing.B) {
	dir, cases := b.TempDir(), many(50_000, testrun.Passed)
	for b.Loop() {
		store(b, dir, cases)
	}
}
