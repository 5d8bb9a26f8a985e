package doctor

import (
	"context"
	"strings"

	"actiond/internal/client"
)

// healing asks the daemon, since the service's environment may not be this shell's.
func (m Machine) healing(ctx context.Context) (findings []Finding) {
	if m.daemonErr != nil {
		return nil
	}
	health, err := client.Existing(m.Home).ChainHealth(ctx)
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
