package logview

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

func TestViews(t *testing.T) {
	const log = "one\r\n\x1b[31mtwo\x1b[0m\nthree\nfour\nfive\nsix\nseven"
	for _, c := range []struct {
		query Query
		want  string
		next  int
	}{
		{Query{Lines: 2}, "6: six\n7: seven\n", 0},
		{Query{Lines: 9, MaxBytes: 15}, "7: seven\n", 0},
		{Query{Lines: 6}, "2: two\n3: three\n4: four\n5: five\n6: six\n7: seven\n", 0},
		{Query{From: 2, Lines: 2}, "2: two\n3: three\n", 4},
		{Query{From: 99, Lines: 2}, "", 0},
		{Query{Search: "F", Lines: 9, Context: 1}, "3- three\n4: four\n5: five\n6- six\n", 0},
		{Query{Search: "31m", Lines: 9}, "", 0},
	} {
		view, err := Read(strings.NewReader(log), c.query)
		if err != nil || view.Log != c.want || view.NextFrom != c.next || view.TotalLines != 7 {
			t.Errorf("%+v gives %+v, %v", c.query, view, err)
		}
	}
}

func TestAMatchIsFoundAndShownEvenDeepInALongLine(t *testing.T) {
	filler := strings.Repeat("é", 2000)
	view, err := Read(strings.NewReader(filler+"needle"+filler), Query{Search: "needle", Lines: 1})
	if err != nil || !strings.Contains(view.Log, "needle") || len(view.Log) > 600 || !utf8.ValidString(view.Log) {
		t.Errorf("%q, %v", view.Log, err)
	}
	if matches, err := Search(strings.NewReader(filler+"needle"+filler), "needle"); err != nil || matches.Count != 1 {
		t.Errorf("%+v, %v", matches, err)
	}
}

func TestPagingShowsEveryMatchOnce(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var log, want, got string
		for i, word := range rapid.SliceOf(rapid.SampledFrom([]string{"hay", "hay", "pin"})).Draw(t, "lines") {
			if log += word + "\n"; word == "pin" {
				want += fmt.Sprintf("%d: pin\n", i+1)
			}
		}
		query := Query{Search: "pin", From: 1, Lines: rapid.IntRange(1, 5).Draw(t, "page"), Context: rapid.IntRange(0, 3).Draw(t, "context")}
		for query.From > 0 {
			view, err := Read(strings.NewReader(log), query)
			if err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(view.Log) {
				if strings.Contains(line, "pin") {
					got += line
				}
			}
			query.From = view.NextFrom
		}
		if got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	log := strings.Repeat("ok  an Ordinary line of a long build log, one of very many in it\n", 800_000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		if _, err := Read(strings.NewReader(log), Query{Search: "needle", Lines: 100, Context: 2}); err != nil {
			b.Fatal(err)
		}
	}
}
