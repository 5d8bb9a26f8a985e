package logview

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"actiond/internal/core/logline"
	"actiond/internal/testing/testkit"
)

func logOf(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

func plain(line Line) string { return string(line.text()) }

func TestPagesOfAGrowingLogAreItsLines(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var text string
		var index Index
		for _, piece := range rapid.SliceOf(rapid.SampledFrom([]string{"\n", "half", "a\r\n", "1%\r2%", strings.Repeat("b\n", PageLines-1)})).Draw(t, "pieces") {
			text += piece
			if _, err := index.Outline(logOf(text)); err != nil {
				t.Fatal(err)
			}
		}
		var want, got []string
		for line := range strings.Lines(text) {
			want = append(want, logline.Clean(strings.TrimSuffix(line, "\n")))
		}
		for page := range len(want)/PageLines + 2 {
			lines, err := index.Page(logOf(text), page, "")
			if err != nil {
				t.Fatal(err)
			}
			for _, line := range lines {
				got = append(got, plain(line))
			}
		}
		if outline, _ := index.Outline(logOf(text)); outline.Lines != len(want) || !reflect.DeepEqual(got, want) {
			t.Fatalf("%d lines: %q, want %q", outline.Lines, got, want)
		}
	})
}

func TestTextsAreBoundedAndEndWithTheLog(t *testing.T) {
	log := logOf(strings.Repeat("a\n", MaxLines+5) + "\x1b[31mend")
	for _, c := range []struct{ first, last, want int }{
		{2, 1 << 30, MaxLines}, {MaxLines, 1 << 30, 7}, {PageLines, PageLines + 1, 2}, {3, 2, 0}, {-1, 5, 0},
	} {
		if texts, err := new(Index).Texts(log, c.first, c.last); err != nil || len(texts) != c.want {
			t.Errorf("%+v gives %d lines, %v", c, len(texts), err)
		}
	}
}

func TestAVeryLongLineIsOneShortenedLine(t *testing.T) {
	lines, err := new(Index).Page(logOf(strings.Repeat("x", 3*scanBuffer)+"\n"+strings.Repeat("\n", PageLines-1)+"next"), 1, "")
	if err != nil || len(lines) != 1 || plain(lines[0]) != "next" {
		t.Fatal(lines, err)
	}
	lines, _ = new(Index).Page(logOf(strings.Repeat("x", 3*scanBuffer)), 0, "")
	if len(lines) != 1 || len(plain(lines[0])) > 5000 {
		t.Fatalf("%d lines", len(lines))
	}
}

func TestAStepLastsUntilTheNextAndAGroupUntilItsEnd(t *testing.T) {
	outline, err := new(Index).Outline(logOf("::endgroup::\n##[group]one\nscript\n##[endgroup]\n::group::inner\n::endgroup::\n##[error]no\n##[group]two\n::group::open\n"))
	if want := []Fold{{2, 7, true}, {5, 6, false}, {8, 0, false}, {9, 0, false}}; err != nil || !reflect.DeepEqual(outline.Folds, want) {
		t.Fatal(outline, err)
	}
}

func TestStyle(t *testing.T) {
	for raw, want := range map[string]string{
		"\x1b[1;31mFAIL\x1b[0m x":            "[{FAIL bold fg1} { x }]",
		"\x1b[92;44ma\x1b[39mb\x1b[49mc":     "[{a fg2 bg4} {b bg4} {c }]",
		"\x1b[38;5;196ma\x1b[38;2;0;9;9;1mb": "[{a fg1} {b bold fg6}]",
		"\x1b[38;5ma\x1b[4:3mb":              "[{a } {b }]",
		"\x1b[31m1%\r\x1b[32m9%\r\x1b[K":     "[{9% fg2}]",
		"##[error]a\u202e\x1b]8;;x\ab":       "[{ab bold fg1}]",
	} {
		var spans []struct{ text, class string }
		for _, span := range Style([]byte(raw)) {
			spans = append(spans, struct{ text, class string }{span.Text, span.Class})
		}
		if got := fmt.Sprint(spans); got != want {
			t.Errorf("%q: got %s, want %s", raw, got, want)
		}
	}
}

func TestSearchSeesThroughColourAndCase(t *testing.T) {
	matches, err := Search(strings.NewReader("\x1b[31mÉr\x1b[0mror\n31m\n"+strings.Repeat("érror\n", MaxMatches)), "éRRor")
	if err != nil || matches.Count != MaxMatches+1 || len(matches.Lines) != MaxMatches || matches.Lines[1] != 3 {
		t.Fatal(matches.Count, err)
	}
}

func FuzzStyleLeavesNoControlCode(f *testing.F) {
	f.Add([]byte("\x1b[38;2;1;2;3ma\r\x1b[48;5;300mb\u202e"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if text := plain(Style(raw)); strings.ContainsAny(text, "\x00\a\b\r\x1b\u202e") {
			t.Fatalf("%q", text)
		}
	})
}

func BenchmarkAMillionLines(b *testing.B) {
	text := strings.Repeat("=== RUN   TestSomething/with_a_longer_case_name\n", 1_000_000)
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			_, _ = new(Index).Outline(logOf(text))
		}
	})
	b.Run("search", func(b *testing.B) {
		for b.Loop() {
			_, _ = Search(logOf(text), "needle")
		}
	})
}
