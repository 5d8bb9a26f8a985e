package fixer

import (
	"strings"

	"actiond/internal/logs/match"
)

// Answer is an agent's honest way out: a reason why it offers no fix. Nothing verifies it.
type Answer string

// The answers that the briefing offers.
const (
	TestOutdated Answer = "test_out_of_date"
	CannotFix    Answer = "cannot_fix"
)

// answerIn finds one in an agent's last words, also in Markdown's emphasis.
func answerIn(message string) (answer Answer, why string) {
	found := match.Groups("(?ms)^[ \t*_>#`-]*(TEST OUT OF DATE|CANNOT FIX)[*_`]*:[*_`]*(.*)", message)
	if found == nil {
		return "", ""
	}
	return map[string]Answer{"TEST OUT OF DATE": TestOutdated, "CANNOT FIX": CannotFix}[found[1]], strings.TrimSpace(found[2])
}

func (s Session) answerInWords() string {
	if s.answer == "" {
		return ""
	}
	claim := map[Answer]string{TestOutdated: "the test is out of date", CannotFix: "it cannot fix this"}[s.answer]
	return strings.TrimSuffix("the agent says that "+claim+": "+s.why, ": ")
}
