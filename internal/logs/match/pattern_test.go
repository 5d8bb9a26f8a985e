package match

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

func TestAPatternMatchesWhatItsRegexpMatches(t *testing.T) {
	atoms := rapid.SampledFrom([]string{
		"a", "a", "b", "B", "ab", " ", "é", ".", "^", "^", "$", "|", "|^", `\.`, `\t`, `\s`, `\b`, `\x61`, `\pL`, "[ab]", `[^\]a]`, "[]|]", "[[:alpha:]]", "(?i)", "(?m)", "{",
	})
	var pattern func(t *rapid.T, depth int) string
	pattern = func(t *rapid.T, depth int) (source string) {
		for range rapid.IntRange(0, 4).Draw(t, "atoms") {
			if depth < 2 && rapid.Bool().Draw(t, "group") {
				source += rapid.SampledFrom([]string{"(", "(?:", "(?i:", "(?P<name>"}).Draw(t, "opening") + pattern(t, depth+1) + ")"
			} else {
				source += atoms.Draw(t, "atom")
			}
			source += rapid.SampledFrom([]string{"", "", "", "", "?", "*", "+", "+?", "{0,2}", "{2}"}).Draw(t, "repetition")
		}
		return source
	}
	testkit.Property(t, func(t *rapid.T) {
		source := pattern(t, 0)
		re, err := regexp.Compile(source)
		if err != nil {
			return
		}
		for _, text := range rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune("aabAB .\t\néÉ]{")), 0, 6, -1), 30, 30).Draw(t, "texts") {
			if got := Lazy(source).Match([]byte(text)); got != re.MatchString(text) {
				t.Fatalf("%q on %q: got %v", source, text, got)
			}
		}
	})
}

func TestAPatternIsNotCompiledForTextThatLacksItsLiterals(t *testing.T) {
	outline, _ := outlineOf(`^(?:FAIL|ok)\t\S+ (?i:cached|skipped)?.*done$`)
	p := Pattern{outline: outline} // compiling would panic
	for _, text := range []string{"", " ok\tshop done", "ok\tshop done.", "FAIL shop done", strings.Repeat("ok", 99)} {
		if p.Match([]byte(text)) || p.Find([]byte(text)) != nil || p.Replace(text, "") != text {
			t.Errorf("%q matches", text)
		}
	}
}
