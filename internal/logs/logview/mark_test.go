package logview

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

func marks(line Line) (text string) {
	for _, span := range line {
		if span.Match {
			text += span.Text
		}
	}
	return text
}

func TestAPageMarksExactlyTheLinesThatASearchCounts(t *testing.T) {
	pieces := []string{
		"\n", "İ", "Ⱥ", "pi", "N", "PIN", "\x1b[31m", "##[group]", "\r", "\b", "\xff", strings.Repeat("é", 3000),
	}
	testkit.Property(t, func(t *rapid.T) {
		log := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "log"), "")
		wanted := rapid.SampledFrom([]string{"pin", "İp", "group", "ⱥ", "…"}).Draw(t, "wanted")
		matches, _ := Search(logOf(log), wanted)
		lines, _ := new(Index).Page(logOf(log), 0, wanted)
		for i, line := range lines {
			marked := strings.ToLower(marks(line))
			if (marked != "") != slices.Contains(matches.Lines, i+1) || !strings.HasPrefix(marked+strings.ToLower(wanted), strings.ToLower(wanted)) {
				t.Fatalf("line %d marks %q, and the search counts %v", i+1, marked, matches.Lines)
			}
			if len(line.text()) > 5000 || !utf8.Valid(line.text()) {
				t.Fatalf("line %d is %q", i+1, line.text())
			}
		}
	})
}

func TestAViewShowsAMatchBehindLettersThatShrinkInLowerCase(t *testing.T) {
	view, err := Read(strings.NewReader(strings.Repeat("İ", 1000)+"needle"), Query{Search: "needle", Lines: 1})
	if err != nil || !strings.Contains(view.Log, "needle") {
		t.Errorf("%q, %v", view.Log, err)
	}
}
