package doctor

import (
	"context"
	"time"

	"actiond/internal/door/agenthook"
	"actiond/internal/door/agentsetup"
	"actiond/internal/sys/build"
)

// agentHooks looks only at the clients whose hooks the user has asked for in this repository.
func (m Machine) agentHooks(context.Context) (findings []Finding) {
	for _, client := range agentsetup.Clients() {
		if consent := agenthook.ConsentFor(m.Home, client, m.Dir); consent.IsGiven() {
			findings = append(findings, m.hooksOf(client, consent.LastFired()))
		}
	}
	return findings
}

func (m Machine) hooksOf(client string, lastFired time.Time) Finding {
	hooks, err := agentsetup.HooksOf(client, build.Lasting(), m.Home, m.Env)
	if err == nil {
		err = hooks.Problem()
	}
	switch {
	case err != nil:
		return problem(Warn, "mend that, or run `actiond hook install --agent "+client+"` again", "the hooks for %s do not fire: %v", client, err)
	case !lastFired.IsZero():
		return ok("the hooks for %s last fired in this repository at %s", client, lastFired.Format(time.DateTime))
	case client == "codex":
		return problem(Warn, "start codex here, and trust them with /hooks", "the hooks for codex have not fired in this repository yet")
	}
	return problem(Warn, "start "+client+" here anew, trust the folder, and give it a prompt",
		"the hooks for %s have not fired in this repository yet", client)
}
