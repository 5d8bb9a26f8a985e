package doctor

import (
	"cmp"
	"context"
	"strings"

	"actiond/internal/fix/agent"
	"actiond/internal/sys/config"
	"actiond/internal/sys/sandbox"
)

// agent says whether `actiond fix` could run, and how well it would be confined.
func (m Machine) agent(context.Context) (findings []Finding) {
	settings, _ := config.Load(m.configPath()) // the settings check reports a bad file
	if found, err := agent.Find(settings.Agent, m.Env); err != nil {
		cause, remedy, _ := strings.Cut(err.Error(), "; ")
		findings = append(findings, problem(Info, cmp.Or(remedy, "correct it"), "`actiond fix` has no agent: %s", cause))
	} else {
		findings = append(findings, ok("the agent is %s (%s), with %s", found.Name, found.Program, cmp.Or(found.Model, "the model that it chooses")))
	}
	switch box, err := sandbox.Detect(); {
	case err == nil:
		return append(findings, ok("agents are confined by %s, which does not prevent: %s", box.Method, strings.Join(box.Gaps, "; ")))
	case settings.Agent.AllowUnconfined:
		return append(findings, problem(Warn, err.Error(), "agents run with all your rights"))
	default:
		return append(findings, problem(Info, err.Error(), "no agent will run"))
	}
}
