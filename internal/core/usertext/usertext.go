// Package usertext reads the small files that people write by hand.
package usertext

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns content as UTF-8 without a byte order mark.
func Decode(content []byte) ([]byte, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return decoded, err
}

// Nearest returns the choice that word is a slip for, or "".
func Nearest(word string, choices []string) string {
	best, bestDistance := "", utf8.RuneCountInString(word)/3+2
	for _, choice := range choices {
		if distance := slips(strings.ToLower(word), strings.ToLower(choice)); distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	return best
}

// slips is the edit distance, with two swapped letters as one edit.
func slips(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return distance
}

// Suggest names the choice that word is a slip for, or else all choices.
func Suggest(word string, choices []string) string {
	switch best := Nearest(word, choices); {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(choices) == 0:
		return "there are none"
	}
	return "choose from " + strings.Join(choices, ", ")
}

// Lookalike says what to do about the traces of pasting in a text that could not be read, or returns "".
func Lookalike(text string) string {
	switch {
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		return "remove the ``` lines around the text"
	case strings.ContainsRune(text, '\u00a0'):
		return "retype each no-break space (U+00A0) as a plain space"
	case strings.ContainsRune(text, '：'):
		return "retype each full-width colon (：) as a plain colon and a space"
	case strings.ContainsAny(text, "“”‘’"):
		return "retype the curly quotes as straight quotes"
	}
	return ""
}
