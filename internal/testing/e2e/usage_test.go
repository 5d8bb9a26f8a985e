package e2e

import (
	"strings"
	"testing"
)

func TestMistakenCommandLinesExitWithTwoAndSayWhatFits(t *testing.T) {
	m := newMachine(t)
	for line, answer := range map[string]string{
		"help chek":                  `did you mean "check"?`,
		"completion bsh":             `did you mean "bash"?`,
		"hook instal":                `did you mean "install"?`,
		"status now":                 "`actiond status` takes no argument",
		"log one two":                "`actiond log [ID]`",
		"check --forse":              "did you mean --force?",
		"wait abcd --timeout 5":      "such as 90s",
		"list -n all":                "--limit takes a whole number",
		"cleanup --days 30 --all":    "any age",
		"log abcd --context 2":       "--search",
		"setup --mcp claude --force": "only registers",
	} {
		equal(t, m.actiond(strings.Fields(line)...).exits(2).says(answer).stdout, "")
	}
	m.actiond("--version").exits(0).says("actiond version ")
	m.actiond("help", "hook", "install").exits(0).says("--background")
}
