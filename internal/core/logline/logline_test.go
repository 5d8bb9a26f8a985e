package logline

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

func TestCleanLeavesWhatATerminalShows(t *testing.T) {
	for raw, want := range map[string]string{
		"\x1b[1;31merror\x1b[0m: x\x1b(B":                    "error: x",
		"^[[31merror^[[0m, but a^[b] and ^[[:alpha:]]":       "error, but a^[b] and ^[[:alpha:]]",
		"\x1b]8;;http://x\x1b\\link\x1b]8;;\a.":              "link.",
		"10%\r50%\r\x1b[Kdone\r\x1b[K\r\nnext\r\n":           "done\nnext\n",
		"a\x00b\tc\u202e\ufeff\u009bd\x7f":                   "ab\tcd",
		"caf\xe9 é\b\b!":                                     "caf\ufffd!",
		"plain text that is longer than eight bytes ~ \x1b[": "plain text that is longer than eight bytes ~ ",
	} {
		if got := Clean(raw); got != want {
			t.Errorf("Clean(%q) = %q, want %q", raw, got, want)
		}
	}
}

func FuzzClean(f *testing.F) {
	f.Add("\x1b[31ma\rb\b\xff^[[0m\n\x1b]0;title")
	f.Fuzz(func(t *testing.T, raw string) {
		got := Clean(raw)
		if !utf8.ValidString(got) || strings.Count(got, "\n") != strings.Count(raw, "\n") || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && invisible(r) }) {
			t.Fatalf("Clean(%q) = %q", raw, got)
		}
		Red([]byte(raw))
		TrimStamp([]byte(got))
	})
}

func TestRedKnowsItsCodes(t *testing.T) {
	for raw, want := range map[string]bool{"\x1b[31mx": true, "a\x1b[0m\x1b[1;91;4mx": true, "\x1b[32m31m": false, "\x1b[131m": false, "\x1b[38;5;31m": false, "\x1b[31A": false, "\x1b": false} {
		if Red([]byte(raw)) != want {
			t.Errorf("Red(%q) is %v", raw, !want)
		}
	}
}

func TestTrimStampRemovesOnlyTimes(t *testing.T) {
	for _, stamp := range []string{"2026-01-02T03:04:05.1234567Z ", "[2026-01-02T03:04:05.123Z] ", "2026-01-02 03:04:05,1+01:00 ", "Jan  2 03:04:05 ", "03:04:05 ", "2026-01-02T03:04:05.123456Z 00O "} {
		if got := TrimStamp([]byte(stamp + "  text")); string(got) != "  text" {
			t.Errorf("after %q: got %q", stamp, got)
		}
	}
	for _, line := range []string{"03:04:05: text", "[03:04:05 text", "2026-01-02 was a Friday", "12:34  error  x"} {
		if got := TrimStamp([]byte(line)); string(got) != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestTheReaderKeepsEveryLineAndTheEndsOfLongOnes(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		var lines []string
		for _, length := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, endSize - 1, endSize, bufferSize/2 - 1, bufferSize / 2, 3 * bufferSize}), 0, 6).Draw(t, "lengths") {
			lines = append(lines, "<"+strings.Repeat("é", length)+">")
		}
		reader := NewReader(strings.NewReader(strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending"))))
		for _, want := range lines {
			line, err := reader.Next()
			head, tail, cut := strings.Cut(string(line), Cut)
			whole := string(line) == want || cut && tail != "" && strings.HasPrefix(want, head) && strings.HasSuffix(want, tail)
			if err != nil || !whole || !utf8.Valid(line) || len(line) > 2*endSize+len(Cut) {
				t.Fatalf("got %d bytes for %d: %v", len(line), len(want), err)
			}
		}
		if _, err := reader.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("got %v at the end", err)
		}
	})
}

func TestShortenCountsCharacters(t *testing.T) {
	if got := []string{Shorten("äöü", 3), Shorten("äöüß", 3), Shorten("ä", 0)}; !slices.Equal(got, []string{"äöü", "äö…", ""}) {
		t.Errorf("got %q", got)
	}
}

func TestACarriageReturnEndsALineOnlyInALogWithoutLineFeeds(t *testing.T) {
	for log, want := range map[string][]string{
		"a\r\rb\r":                              {"a", "", "b"},
		"a\rb\r\n":                              {"a", "b"},
		"\xff\xfea\x00\r\x00b\x00":              {"a", "b"},
		"1%\r2%\ra\nb\n":                        {"a", "b"},
		strings.Repeat("1%\r", 50_000) + "a\nb": {"a", "b"},
	} {
		var got []string
		reader := NewReader(strings.NewReader(log))
		for line, err := reader.Next(); err == nil; line, err = reader.Next() {
			got = append(got, Clean(string(line)))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%.20q: got %.20q, want %q", log, got, want)
		}
	}
}
