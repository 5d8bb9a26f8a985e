package doctor

import (
	"context"
	"errors"

	"actiond/internal/config"
	"actiond/internal/github"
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
