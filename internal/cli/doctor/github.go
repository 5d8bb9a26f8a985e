package doctor

import (
	"context"
	"errors"
	"strings"

	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/forge/github"
	"actiond/internal/sys/config"
)

// gitHub sends nothing: the user has not asked us to talk to GitHub.
func (m Machine) gitHub(ctx context.Context) []Finding {
	settings, _ := config.Load(m.configPath()) // a broken file has its own finding
	source, host, err := github.CredentialSource(ctx, github.Settings{Env: m.Env.List(), GHBin: settings.GHBin})
	if missing, is := errors.AsType[*github.Error](err); is {
		return []Finding{problem(Info, "to diagnose and watch GitHub Actions, "+missing.Remedy, "%s", missing.Cause)}
	} else if err != nil {
		return []Finding{problem(Warn, "correct that variable, or unset it", "%v", err)}
	}
	return []Finding{ok("%s is used for %s; it has not been tried", source, host)}
}

// healing asks the daemon, since the service's environment may not be this shell's.
func (m Machine) healing(ctx context.Context) (findings []Finding) {
	if m.daemonErr != nil {
		return nil
	}
	health, err := route.HealingHealth.Call(ctx, client.Existing(m.Home), nil)
	if err != nil {
		health.Problems = []string{err.Error()}
	}
	for _, trouble := range health.Problems {
		findings = append(findings, problem(Warn, "mend that, then `actiond stop` and start the service again", "healing: %s", trouble))
	}
	if health.OK && len(health.Repos) > 0 {
		findings = append(findings, ok("the service heals %s", strings.Join(health.Repos, ", ")))
	}
	return findings
}
