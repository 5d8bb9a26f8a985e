package console

import (
	"cmp"
	"net/http"

	"actiond/internal/fix/turn"
	"actiond/internal/run/journal"
)

type answerEntry = journal.Entry[turn.Answer]

func (c *console) agents(r *http.Request) (page, error) {
	answers, at, err := listOf(r, turn.Answers(c.Engine.Host.Home))
	return page{title: "Agents", section: "/agents", refresh: journalRefresh, body: agentsPage(answers, at)}, err
}

func decisionState(decision turn.Decision) state {
	return cmp.Or(map[turn.Decision]state{
		turn.Warned:        {unsure, "Told of a failure"},
		turn.SentBack:      {bad, "Sent back"},
		turn.AskedAbout:    {bad, "Asked about tests"},
		turn.Passed:        {good, "Let go: passed"},
		turn.NoWorse:       {unsure, "Let go: no worse"},
		turn.TookBack:      {stopped, "Let go: undone"},
		turn.OutOfAttempts: {bad, "Let go: at the limit"},
	}[decision], state{unsure, "Let go: no verdict"})
}

func agentName(client string) string {
	return cmp.Or(map[string]string{
		"claude": "Claude Code", "codex": "Codex", "cursor": "Cursor", "gemini": "Gemini CLI", "opencode": "OpenCode",
	}[client], headline(client), "An agent")
}
