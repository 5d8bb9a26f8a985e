package e2e

import (
	"strings"
	"testing"

	"actiond/internal/core/phrase"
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

func TestTheShellIsOfferedChecksJobsAndTheValuesOfFlags(t *testing.T) {
	repo := newMachine(t).repo("app", oneCheck("false"))
	job := jobOf(t, repo.check(fail), "unit")
	offers := func(words ...string) string {
		return repo.actiond(append([]string{"__complete"}, words...)...).exits(0).stdout
	}
	contains(t, offers("check", ""), "unit\n")
	contains(t, offers("check", "--profile", ""), "fast\nfull\n")
	contains(t, offers("log", ""), phrase.ShortID(job.ID)+"\t✗ failed unit")
	equal(t, offers("status", ""), ":4\n") // not even files
	equal(t, offers("diagnose", ""), ":0\n")
}
