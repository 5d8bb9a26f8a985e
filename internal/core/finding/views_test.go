package finding

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

func jobSaying(text string) Explanation {
	s := Signature{ID: text, Text: text, Evidence: text + "\nmore", File: text, Test: text, Rerun: text, Hints: []string{text}, Category: Test}
	return Explanation{Name: text, FailedSteps: []string{text}, SuspectFiles: []string{text, text}, LogExcerpt: text, Signatures: []Signature{s, s}}
}

// live returns the parts of Markdown outside fences and code spans, by CommonMark's rules for them.
func live(markdown string) string {
	var out strings.Builder
	ticksOf := func(text string) int { return len(text) - len(strings.TrimLeft(text, "`")) }
	fence := 0
	for line := range strings.Lines(markdown) {
		bare := strings.TrimSpace(line)
		switch ticks := ticksOf(bare); {
		case fence > 0:
			if ticks >= fence && ticks == len(bare) {
				fence = 0
			}
			continue
		case ticks >= 3 && !strings.Contains(bare[ticks:], "`"):
			fence = ticks
			continue
		}
		for open := 0; line != ""; {
			ticks := ticksOf(line)
			switch {
			case open == 0 && ticks == 0:
				out.WriteByte(line[0])
			case open == 0:
				open = ticks
			case ticks == open:
				open = 0
			}
			if line = line[max(1, ticks):]; line == "" && open > 0 {
				out.WriteString("@ a span was left open")
			}
		}
	}
	return out.String()
}

var hostile = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{"`", "```", "\n", "\r", " ", "@team", "<img>", "[a](b)", "\x1b[2J", "\u202e", "~~~"}
	return strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
})

func TestLogTextIsNeverLiveMarkdown(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := hostile.Draw(t, "text")
		d := NewDiagnosis(jobSaying(text))
		d.Repo, d.RunID, d.RunURL, d.Conclusion = text, 1, text, text
		if card := d.Card(0); strings.ContainsAny(live(card), "@<[~") || strings.ContainsAny(card, "\x1b\r\u202e") {
			t.Fatalf("live text %q in:\n%s", live(card), card)
		}
	})
}

func TestLogTextCannotSteerTheTerminal(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var out strings.Builder
		if err := jobSaying(hostile.Draw(t, "text")).WriteTerminal(&out, false); err != nil || strings.ContainsAny(out.String(), "\x1b\r\u202e") {
			t.Fatalf("got %q, %v", out.String(), err)
		}
	})
}

func TestTheTerminalViewFitsOneScreen(t *testing.T) {
	job := jobSaying("no sum")
	job.Signatures[0].Evidence = strings.Repeat("a\nb\n", 100)
	job.Signatures = slices.Repeat(job.Signatures, 10)
	var out strings.Builder
	if err := job.WriteTerminal(&out, true); err != nil || strings.Count(out.String(), "\n") > 30 || !strings.Contains(out.String(), "and 15 more") {
		t.Errorf("got %s, %v", out.String(), err)
	}
}

func TestACardGivesUpDetailToFitItsBudget(t *testing.T) {
	d := NewDiagnosis(slices.Repeat([]Explanation{jobSaying(strings.Repeat("cause ", 20))}, 9)...)
	for budget := 1; budget < len(d.Card(0))+100; budget += 97 {
		card := d.Card(budget)
		if len(card) > budget || budget > 1500 && !strings.Contains(card, "**1.** `cause") || strings.Contains(live(card), "@") {
			t.Fatalf("for %d bytes:\n%s", budget, card)
		}
	}
}

func TestACardSaysHowOftenAFailureWasSeen(t *testing.T) {
	for count, want := range map[int]string{0: "- test · flaky · id", 1: "flaky · first time seen · id", 3: "flaky · seen 3× · id"} {
		job := jobSaying("no sum")
		job.Signatures[0].SeenCount, job.Signatures[0].Label = count, Flaky
		if card := NewDiagnosis(job).Card(0); !strings.Contains(card, want) {
			t.Errorf("no %q in:\n%s", want, card)
		}
	}
}

func TestEachJobsBestSuspectComesFirst(t *testing.T) {
	d := NewDiagnosis(Explanation{SuspectFiles: []string{"a", "b", "c"}}, Explanation{SuspectFiles: []string{"c", "d"}})
	if want := []string{"a", "c", "b", "d"}; !slices.Equal(d.SuspectFiles, want) {
		t.Errorf("got %q", d.SuspectFiles)
	}
}
