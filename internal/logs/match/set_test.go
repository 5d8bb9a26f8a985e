package match

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

func TestASetFindsWhatANaiveSearchFinds(t *testing.T) {
	// '@' and '`', and '[' and '{', differ in the same bit as upper and lower case.
	letters := rapid.SampledFrom([]rune("aAaAb @`[{✗"))
	testkit.Property(t, func(t *rapid.T) {
		literals := rapid.SliceOfN(rapid.StringOfN(letters, MinLength, 7, -1), 1, 20).Draw(t, "literals")
		text := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.StringOf(letters), rapid.SampledFrom(literals))).Draw(t, "text"), "")
		var want []Hit
		for start := range len(text) {
			for i, literal := range literals {
				if end := start + len(literal); end <= len(text) && strings.EqualFold(text[start:end], literal) {
					want = append(want, Hit{i, start})
				}
			}
		}
		got := New(literals).AppendHits(nil, []byte(text))
		slices.SortFunc(got, func(x, y Hit) int { return cmp.Or(x.Start-y.Start, x.Literal-y.Literal) })
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
