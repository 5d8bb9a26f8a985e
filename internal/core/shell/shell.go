// Package shell reads the commands of scripts, writes text into commands so that it stays text,
// and rewrites scripts so that no failure is lost.
package shell

import (
	"strings"
	"unicode"
)

// Quote makes text one word of a command. A word that needs no quotes gets none, because people read these commands.
func Quote(text string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+.,/:@", r)
	}
	if text != "" && !strings.ContainsFunc(text, special) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
