// Package usertext reads the small files that people write by hand.
package usertext

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns content as UTF-8 without a byte order mark.
func Decode(content []byte) ([]byte, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return decoded, err
}

// Suggest names the choice that word is a slip for, or else all choices.
func Suggest(word string, choices []string) string {
	best, bestDistance := "", len(word)/3+2
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(choices) == 0:
		return "there are none"
	}
	return "choose from " + strings.Join(choices, ", ")
}
