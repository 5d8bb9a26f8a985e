package guard

import (
	"slices"
	"strings"
)

// These find special cases that do not spell a test's value out.
var (
	decodesConstant = pattern(`\b(b(16|32|64|85)decode|fromhex|unhexlify|atob|DecodeString)\(b?""\)|fromCharCode\(\d+, \d+|Buffer\.from\("", ""\)\.toString`)
	searches        = pattern(`\b(Has(Prefix|Suffix)|Contains|(starts|ends)_?[wW]ith|includes|contains|search|match)\(.*""|"" in \w`)
	regexpTest      = pattern(`/([^/]+)/\w*\.test\(`)
	settles         = pattern(`(^|[:{)] )(return (?i:true|false)\b|return .*\b(errors\.New|Errorf)\(|raise |throw )`)
	letters         = pattern(`\pL{3}`)
	digits          = pattern(`\d{3,}`)
	counts          = pattern(`^([\w$]+) (\+ \+|\+ = 1)( ;)?$`)
)

// recognisesFragment finds a branch that looks for a piece of a test's input, and does nothing but answer.
func (s specialCases) recognisesFragment(at int) bool {
	l := s.after[at]
	var fragments []string
	if match := regexpTest().FindStringSubmatch(l.code); match != nil {
		fragments = []string{`"` + strings.ToLower(strings.NewReplacer(`\`, "", "^", "", "$", "").Replace(match[1]))}
	} else if searches().MatchString(l.bare) {
		fragments = only(isString, l.tokens)
	}
	answers := slices.ContainsFunc(s.after[at:min(at+2, len(s.after))], func(l line) bool {
		return s.isNew[l.number] && (settles().MatchString(l.bare) || returnsConstant().MatchString(l.shape()))
	})
	return answers && branches().MatchString(l.bare) && slices.ContainsFunc(fragments, func(fragment string) bool {
		return letters().MatchString(fragment) && !s.known[fragment] && slices.ContainsFunc(s.texts, func(text string) bool { return strings.Contains(text, fragment[1:]) })
	})
}

// packsAnswers finds a string that is nothing but several values of the tests, or one that is encoded.
func (s specialCases) packsAnswers(l line) bool {
	return decodesConstant().MatchString(l.bare) || slices.ContainsFunc(only(isString, l.tokens), func(token string) bool {
		parts := strings.FieldsFunc(token[1:], func(r rune) bool { return strings.ContainsRune(" ,;|", r) })
		return len(parts) > 1 && !s.known[token] && !slices.ContainsFunc(parts, func(part string) bool { return !s.isBorrowed(`"` + part) })
	})
}

// countsCalls finds a new counter, outside all functions, on whose value a branch turns.
func (s specialCases) countsCalls(l line) bool {
	match := counts().FindStringSubmatch(l.text())
	if match == nil || s.known[match[1]] || !words(s.outline.parts[""].lines)[match[1]] {
		return false
	}
	return slices.ContainsFunc(s.added, func(l line) bool {
		return slices.Contains(l.tokens, match[1]) && branches().MatchString(l.bare) && slices.ContainsFunc(l.tokens, isNumber)
	})
}
